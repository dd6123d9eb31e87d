#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "support/result.h"

namespace spvshrink::oracle {

// A regular expression as `grep -E` takes it, plus \d. Unlike std::regex, it does not recurse on the text's length.
class OutputPattern {
 public:
  static Result<OutputPattern> compile(const std::string& expression);

  // Whether any line has a match. Any number of threads may call it.
  bool found_in(std::string_view output) const;

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace spvshrink::oracle
