#pragma once

#include <string>
#include <vector>

#include "testing/named_module.h"

namespace spvshrink::testing {

// One example from test/reduce/finders/FINDER.txt, which holds any number of these:
//
//   === title
//   ; take 0 2        optional: the numbers of the opportunities to apply; without it, all
//   ; leave NAME      optional: all but those at the instruction that defines %NAME
//   ; version 1.6     optional
//   ; invalid         optional: the input is invalid on purpose
//   the input, as `named_module` takes it
//   ---
//   the lines that the candidate loses (-) and gains (+)
struct FinderExample : NamedModule {
  std::string path;
  std::string finder;
  std::string title;
  std::string input;
  std::string expected;
  std::vector<size_t> taken;
  std::string left;
};

std::vector<FinderExample> finder_examples();

}  // namespace spvshrink::testing
