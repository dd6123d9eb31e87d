#include "exec/vulkan/statistics.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <set>

#include "support/foreign_text.h"
#include "support/text.h"

namespace spvshrink::exec::vulkan {
namespace {

// One for each bound that it meets. The error is for a figure that it lacks.
Result<std::vector<std::string>> clauses_met(std::span<const StatisticBound> bounds, const Executable& executable) {
  std::vector<std::string> met;
  for (const StatisticBound& bound : bounds) {
    const Result<std::optional<std::string>> clause = bound.met_by(executable);
    if (!clause) return clause.error();
    if (*clause) met.push_back(**clause);
  }
  return met;
}

}  // namespace

Result<StatisticBound> StatisticBound::parse(const std::string& text) {
  const Error malformed{"expected a name, one of < <= > >=, and a number, such as 'VGPRs>64', not '" + text + "'"};
  const size_t mark = text.find_last_of("<>");
  if (mark == std::string::npos) return malformed;
  StatisticBound bound;
  bound.name_ = trimmed(text.substr(0, mark));
  bound.is_upper_ = text[mark] == '<';
  bound.includes_bound_ = text[mark + 1] == '=';
  const std::string_view number = trimmed(std::string_view(text).substr(mark + (bound.includes_bound_ ? 2 : 1)));
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), bound.bound_);
  const bool is_number = error == std::errc() && end == number.data() + number.size() && std::isfinite(bound.bound_);
  return is_number && !bound.name_.empty() ? Result<StatisticBound>(bound) : malformed;
}

Result<std::optional<std::string>> StatisticBound::met_by(const Executable& executable) const {
  std::set<std::string> others;
  for (const auto& [name, text, value] : executable.statistics) {
    others.insert(name);
    if (in_lower_case(name) != in_lower_case(name_)) continue;
    const bool is_met = value == bound_ ? includes_bound_ : (value < bound_) == is_upper_;
    const char* relation = includes_bound_ ? (is_upper_ ? "at most" : "at least") : (is_upper_ ? "below" : "above");
    return is_met ? std::optional(fmt::format("{} is {}, which is {} {}", name, text, relation, bound_)) : std::nullopt;
  }
  return Error{fmt::format("the driver has no statistic '{}'; it has {}", name_, fmt::join(others, ", "))};
}

Result<std::optional<std::string>> stage_past(std::span<const StatisticBound> bounds,
                                              std::span<const Executable> executables) {
  const Executable* last = nullptr;
  std::optional<std::string> sentence;
  std::vector<Error> lacks;
  for (const Executable& executable : executables) {
    const Result<std::vector<std::string>> met = clauses_met(bounds, executable);
    if (!met) lacks.push_back(met.error());
    const bool meets_all = met && !bounds.empty() && met->size() == bounds.size();
    if (!meets_all || (last != nullptr && last->stages > executable.stages)) continue;
    last = &executable;
    sentence = fmt::format("in the driver's {}, {}", executable.name, fmt::join(*met, ", and "));
  }
  // Some figures belong to one kind of stage, so only one that all lack is an error.
  if (!lacks.empty() && lacks.size() == executables.size()) return lacks.back();
  return sentence;
}

std::string statistics_text(std::span<const Executable> executables) {
  std::string text;
  for (const Executable& executable : executables) {
    text += executable.name + "\n";
    for (const Executable::Statistic& each : executable.statistics)
      text += fmt::format("  {}: {}\n", each.name, each.text);
  }
  return printable(text);
}

std::string listings_text(std::span<const Executable> executables) {
  std::string text;
  for (const Executable& executable : executables)
    for (const auto& [name, listing] : executable.listings)
      text += fmt::format("==> {}: {} <==\n{}\n\n", executable.name, name, trimmed(listing));
  return printable(text);
}

}  // namespace spvshrink::exec::vulkan
