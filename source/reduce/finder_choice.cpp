#include "reduce/finder_choice.h"

#include <algorithm>

namespace spvshrink::reduce {

Status choose_finders(std::vector<Finder>& finders, std::vector<ir::CaseFinder>& case_finders,
                      const std::vector<std::string>& choices) {
  bool only_exclusions = true;
  for (const std::string& choice : choices) {
    const std::string name = choice.substr(choice.starts_with('-') ? 1 : 0);
    only_exclusions &= name != choice;
    const auto has_name = [&](const auto& finder) { return finder.name == name; };
    if (std::ranges::none_of(finders, has_name) && std::ranges::none_of(case_finders, has_name))
      return Error{"there is no finder '" + name + "' (see spirv-shrink list)"};
  }
  const auto is_left_out = [&](const auto& finder) {
    const std::string name(finder.name);
    const bool is_chosen = only_exclusions || std::ranges::count(choices, name) > 0;
    return !is_chosen || std::ranges::count(choices, "-" + name) > 0;
  };
  std::erase_if(finders, is_left_out);
  std::erase_if(case_finders, is_left_out);
  return {};
}

}  // namespace spvshrink::reduce
