#include "workflow/subjects/defined.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "ir/text.h"
#include "support/text.h"

namespace spvshrink::workflow {
namespace {

constexpr size_t kMostHazardsShown = 8;

using HazardSites = std::set<std::pair<uint32_t, definedness::Hazard>>;

HazardSites hazard_sites(const definedness::Report& report) {
  HazardSites sites;
  for (const definedness::Finding& finding : report.findings) sites.emplace(finding.at, finding.hazard);
  return sites;
}

// Such as "%12 = OpLoad %9".
std::string site_text(const ir::Instruction& instruction) {
  std::string text = instruction.result != ir::Id::None ? fmt::format("%{} = ", ir::raw(instruction.result)) : "";
  text += ir::opcode_name(instruction.opcode);
  for (const ir::Operand& operand : instruction.operands)
    if (operand.is_id() && text.size() < 60) text += fmt::format(" %{}", operand.word);
  return text;
}

bool has_floats(const ir::Context& context) {
  return std::ranges::any_of(context.module().instructions,
                             [](const ir::Instruction& type) { return type.is(ir::Op::OpTypeFloat); });
}

}  // namespace

void keep_defined(Task& task, const Guard& guard, size_t stage) {
  task.options.placeholders = transform::Placeholder::Zero;
  task.options.admit = [&guard, stage, others = std::move(task.options.admit)](const ir::Context& candidate,
                                                                               size_t edited) {
    return (!others || others(candidate, edited)) && (edited != stage || guard.admits(candidate));
  };
}

void keep_frame(Task& task, const Guard& guard) {
  task.options.placeholders = transform::Placeholder::Zero;
  task.options.admit = [&guard, others = std::move(task.options.admit)](const ir::Context& candidate, size_t edited) {
    return (!others || others(candidate, edited)) && guard.keeps_frame(candidate);
  };
}

void announce_hazards(const Events& events, const Guard& guard, const ir::Context& input) {
  const definedness::Report report = guard.inspect(input);
  if (!report.complete) {
    events.on_warning(
        "the input is too large or unusual to check for undefined behaviour; only candidates that can be checked are "
        "tried");
  } else if (!report.findings.empty()) {
    events.on_note(
        fmt::format("Undefined behaviour cannot be ruled out in {} of the input. The search may remove such a "
                    "place, but never changes what it depends on.",
                    counted(hazard_sites(report).size(), "place")));
  }
}

std::string report_remaining_hazards(const Events& events, const Guard& guard, ir::WordSpan result, bool ran_clean) {
  Result<ir::Module> module = ir::parse(result);
  if (!module) return "";
  const ir::Context context(*std::move(module));
  const definedness::Report report = guard.inspect(context);
  std::string lines;
  const auto say = [&](const std::function<void(std::string_view)>& event, const std::string& line) {
    event(line);
    return lines += line + "\n";
  };
  if (!report.complete) return say(events.on_warning, "the result could not be checked for undefined behaviour");
  if (report.findings.empty())
    return say(events.on_note,
               fmt::format("The analysis finds no undefined behaviour in the result, for any buffer contents{}.",
                           has_floats(context) ? " that lead to no NaN" : ""));

  if (ran_clean) {
    say(events.on_note, "The result runs clean on the reference. On other data it may meet these faults:");
  } else {
    say(events.on_warning, "the result keeps these possible faults of the input; check that your data avoids them:");
  }
  const HazardSites sites = hazard_sites(report);
  size_t shown = 0;
  for (const auto& [at, hazard] : sites) {
    if (shown++ == kMostHazardsShown)
      return say(events.on_note, fmt::format("  and {} more", sites.size() - kMostHazardsShown));
    say(events.on_note, fmt::format("  {} at {}", describe(hazard), site_text(context[ir::Index(at)])));
  }
  return lines;
}

}  // namespace spvshrink::workflow
