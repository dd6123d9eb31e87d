#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spvshrink::report::html {

struct Listing {
  std::string markup;
  // What the assembly calls them, in order, such as "%main".
  std::vector<std::string> function_names;
  std::vector<std::string> block_names;
};

// Highlights SPIR-V assembly. Of a very long module, the markup has only the start.
Listing highlight(std::string_view assembly);

}  // namespace spvshrink::report::html
