#include "reduce/finder_choice.h"

#include <algorithm>

namespace spvshrink::reduce {

Status choose_finders(std::vector<Finder>& finders, const std::vector<std::string>& choices) {
  bool only_exclusions = true;
  for (const std::string& choice : choices) {
    const std::string name = choice.substr(choice.starts_with('-') ? 1 : 0);
    only_exclusions &= name != choice;
    if (std::none_of(finders.begin(), finders.end(), [&](const Finder& finder) { return finder.name == name; }))
      return Error{"there is no finder '" + name + "' (see spirv-shrink list)"};
  }
  const auto chosen = [&](const std::string& choice) { return std::count(choices.begin(), choices.end(), choice) > 0; };
  std::erase_if(finders, [&](const Finder& finder) {
    return chosen("-" + finder.name) || !(only_exclusions || chosen(finder.name));
  });
  return {};
}

}  // namespace spvshrink::reduce
