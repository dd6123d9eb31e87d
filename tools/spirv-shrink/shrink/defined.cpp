#include "shrink/defined.h"

#include <fmt/core.h>

#include <set>

#include "frame/print.h"
#include "ir/text.h"

namespace spvshrink::cli {
namespace {

namespace definedness = analysis::definedness;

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

}  // namespace

void keep_defined(reduce::Options& options, const definedness::Guard& guard, const ir::Context& input) {
  options.placeholders = transform::Placeholder::Zero;
  options.admit = [&guard](const ir::Context& candidate) { return guard.admits(candidate); };
  const definedness::Report report = guard.inspect(input);
  if (!report.complete) {
    print_warning(
        "the input is too large or unusual to check for undefined behaviour; only candidates that can be checked are "
        "tried");
  } else if (!report.findings.empty()) {
    print_note(
        fmt::format("Undefined behaviour cannot be ruled out in {} of the input. Each goes, or stays unchanged with "
                    "all that feeds it.",
                    counted(hazard_sites(report).size(), "place")));
  }
}

void report_remaining_hazards(const definedness::Guard& guard, ir::WordSpan result) {
  Result<ir::Module> module = ir::parse(result);
  if (!module) return;
  const ir::Context context(*std::move(module));
  const definedness::Report report = guard.inspect(context);
  if (!report.complete) return print_warning("the result could not be checked for undefined behaviour");
  if (report.findings.empty())
    return print_note("The analysis finds no undefined behaviour in the result, for any buffer contents.");

  print_warning("the result keeps these possible faults of the input; check that your data avoids them:");
  const HazardSites sites = hazard_sites(report);
  size_t shown = 0;
  for (const auto& [at, hazard] : sites) {
    if (shown++ == kMostHazardsShown) return print_note(fmt::format("  and {} more", sites.size() - kMostHazardsShown));
    print_note(fmt::format("  {} at {}", describe(hazard), site_text(context[ir::Index(at)])));
  }
}

}  // namespace spvshrink::cli
