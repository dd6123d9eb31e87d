#pragma once

#include <random>
#include <stdexcept>

#include "reduce/search/candidate.h"

namespace spvshrink::testing {

inline reduce::Finder finder_named(const std::string& name) {
  for (const reduce::Finder& finder : reduce::builtin_finders())
    if (finder.name == name) return finder;
  throw std::runtime_error("no finder is named " + name);
}

// The candidate made of the opportunities whose number `chosen` accepts.
inline ir::Module apply_chosen(const ir::Context& context, const reduce::Opportunities& opportunities,
                               const std::function<bool(size_t)>& chosen,
                               transform::Placeholder placeholders = transform::Placeholder::Undef,
                               reduce::Sweep sweep = reduce::Sweep::Full) {
  reduce::Draft draft(context, placeholders);
  for (size_t number = 0; number < opportunities.size(); ++number)
    if (chosen(number)) opportunities[number].apply(draft);
  return reduce::build_candidate(draft, sweep, [](uint32_t) { return false; });
}

// The same for a random subset of at least one, from nearly none to nearly all.
inline ir::Module apply_random(const ir::Context& context, const reduce::Opportunities& opportunities,
                               std::mt19937& random) {
  const size_t certain = random() % opportunities.size();
  const auto percent = random() % 3 == 0 ? 2 : random() % 100;
  const auto placeholders = random() % 4 == 0 ? transform::Placeholder::Zero : transform::Placeholder::Undef;
  const auto sweep = random() % 4 == 0 ? reduce::Sweep::OnlyNew : reduce::Sweep::Full;
  return apply_chosen(
      context, opportunities, [&](size_t number) { return number == certain || random() % 100 < percent; },
      placeholders, sweep);
}

}  // namespace spvshrink::testing
