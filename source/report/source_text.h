#pragma once

#include <map>
#include <string>

#include "ir/context.h"

namespace spvshrink::report {

// The text of a module's source lines: as the module embeds it, or else from the file that it names. Only a file that
// is named like a shader's source is read, since the text ends up in reports.
class SourceText {
 public:
  explicit SourceText(const ir::Context& context);

  // Printable and trimmed. Empty if it is unknown.
  std::string line(const std::string& file, uint32_t number);

 private:
  void add(std::string file, std::string_view text);

  std::map<std::string, std::map<uint32_t, std::string>> files_;
};

}  // namespace spvshrink::report
