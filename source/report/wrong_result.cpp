#include "report/wrong_result.h"

#include <fmt/format.h>

#include <algorithm>

#include "exec/compare.h"
#include "oracle/command/shell_text.h"
#include "oracle/reproduction.h"
#include "oracle/stage_name.h"
#include "report/picture.h"
#include "report/report_folder.h"
#include "report/trigger.h"
#include "support/files.h"
#include "support/foreign_text.h"
#include "support/text.h"

namespace spvshrink::report {
namespace {

using workflow::MismatchFinding;
using Second = oracle::Blame::Second;

// If nobody is to blame, the two sides.
std::string culprits_in(const MismatchFinding& finding, const Recheck& recheck) {
  const oracle::Blame& blame = finding.verdict.blame;
  const std::string tool = finding.settings.command ? tool_names(*finding.settings.command) : "";
  std::string first = driver_name(finding.first_device);
  std::string second = driver_name(finding.second_device);
  if (second == first && !recheck.against_variables.empty())
    second += on_one_line(fmt::format(" with {}", fmt::join(recheck.against_variables, " ")));
  if (!blame.any()) return first + " and " + second + (tool.empty() ? "" : " after " + tool);
  if (blame.second == Second::Right) return first;
  if (blame.second == Second::Command) second = tool;
  if (blame.second == Second::CommandOrDevice) second = tool + " or " + second;
  return blame.first && second != first ? first + " and " + second : second;
}

// The start of the signature, and what the title says of the culprits.
std::pair<const char*, const char*> kind_of(const oracle::MismatchVerdict& verdict) {
  if (verdict.is_undefined_output) return {"undefined result", " adds undefined behaviour to"};
  if (verdict.blame.any()) return {"wrong result", " gives a wrong result for"};
  return {"different results", " disagree on"};
}

std::string place_of(const exec::Difference& difference) {
  if (difference.pixel) return fmt::format("{}, in pixel ({})", difference.place, fmt::join(*difference.pixel, ", "));
  return (is_digit(difference.place.front()) ? "set:binding " : "") + difference.place;
}

// It also says which values are right, if the reference could not.
std::string expected_and_got(const MismatchFinding& finding, Evidence& evidence) {
  std::string text = finding.judgement;
  if (finding.verdict.blame.second == Second::Command) text += ", " + tool_names(*finding.settings.command);
  text += "\n";
  const Result<amber::WrongResult>& least = finding.on_least_data;
  const std::optional<exec::Difference> difference =
      least ? exec::locate_difference(least->right, least->wrong, least->tolerance) : std::nullopt;
  if (!difference) return text + finding.verdict.explanation + ".\n";
  if (finding.verdict.blame.any())
    evidence.message = fmt::format("expected {}, got {}", difference->first, difference->second);
  if (!finding.verdict.blame.any())
    text += "What is expected here is only what " +
            (finding.first_is_wrong ? finding.second_device + " gives.\n" : "the shader gives without the command.\n");
  return text + fmt::format("\n{}\n  expected: {}\n  got:      {}\n", place_of(*difference), difference->first,
                            difference->second);
}

void add_pictures(const MismatchFinding& finding, Evidence& evidence) {
  const oracle::Blame& blame = finding.verdict.blame;
  if (!finding.drawn || (blame.first && blame.second != Second::Right)) return;
  std::optional<Picture> expected = picture_of(finding.drawn->first);
  std::optional<Picture> got = picture_of(finding.drawn->second);
  if (!expected || !got || expected->rgba == got->rgba) return;
  if (finding.first_is_wrong) std::swap(expected, got);
  const std::array pictures = {*expected, *got, difference_of(*expected, *got)};
  for (size_t at = 0; at < pictures.size(); ++at)
    if (Result<std::string> png = png_of(pictures[at])) evidence.pictures[at] = *std::move(png);
}

// Nothing unless these few flags give the run all that it had.
std::optional<std::string> seeded_flags(const oracle::MismatchTest::Settings& settings) {
  const exec::Inputs& inputs = settings.inputs;
  if (!inputs.buffers.empty() || !inputs.spec.empty() || !settings.spec.empty() || inputs.push || inputs.draw ||
      !settings.partners.empty())
    return std::nullopt;
  return fmt::format("--entry={} --seed={} --groups={} --size={} --subgroup-size={}",
                     oracle::shell_quoted(settings.entry), inputs.seed, fmt::join(inputs.groups, ","),
                     fmt::join(inputs.size, "x"), inputs.subgroup_size);
}

// Data that is not seeded is in the Amber script alone.
std::string recheck_script(const MismatchFinding& finding, const Evidence& evidence, ir::WordSpan reduced,
                           const Recheck& recheck) {
  const std::optional<std::string> flags = seeded_flags(finding.settings);
  std::string script = fmt::format(
      "#!/bin/sh\n# Expected: {}\n# Compares the results again. Exits with 2 if they differ, and with 0 if they "
      "agree.\n",
      evidence.signature);
  if (!flags && evidence.amber.empty())
    return script + "echo 'The data that the shader needs is not in this folder.' >&2\nexit 3\n";
  const char* name = flags ? kReducedFile : kAmberFile;
  const bool holds_output = !flags && finding.on_least_data->transformed;
  script += fmt::format(
      "scratch=$(mktemp -d) || exit 1\ntrap 'rm -rf \"$scratch\"' EXIT\n"
      "{} <\"$(dirname -- \"$0\")/{}\" >\"$scratch/{}\" || exit 1\n",
      holds_output
          ? fmt::format("sed 's/^  ATTACH {}/  ATTACH original/'", oracle::stage_name(reduced, finding.settings.entry))
          : "cat",
      name, name);
  script += fmt::format("cd {} 2>/dev/null\n", oracle::shell_quoted(absolute_path(".")));
  return script + fmt::format(
                      "{} mismatch \"$scratch/{}\" -o /dev/null --step-limit=0 {}{} >\"$scratch/said\" 2>&1\n"
                      "status=$?\ncat \"$scratch/said\"\n[ $status -ne 0 ] || exit 2\n"
                      "grep -q ': no mismatch: ' \"$scratch/said\"\n",
                      recheck.program, name, flags ? *flags + " " : "", recheck.sides);
}

}  // namespace

Evidence wrong_result_evidence(const MismatchFinding& finding, const reduce::Reduction& reduction,
                               const Recheck& recheck) {
  const std::string culprits = culprits_in(finding, recheck);
  const auto [kind, predicate] = kind_of(finding.verdict);
  const Result<ir::Module> module = ir::parse(reduction.words);
  const TellingOperations left =
      module && reduction.ending == reduce::Ending::Minimal ? telling_operations(*module) : TellingOperations();
  Evidence evidence{
      .signature = fmt::format("{}: {}: {}", kind, culprits, left.text.value_or("too large to tell")),
      .weak = left.is_weak,
      .is_wrong_result = true,
      .headline = culprits + predicate,
      .trigger = left.text.value_or("a shader of " + counted(ir::count_instructions(reduction.words), "instruction"))};
  evidence.output = expected_and_got(finding, evidence) + "\n" + finding.hazards;
  add_pictures(finding, evidence);

  std::vector<std::string> variables = recheck.variables;
  if (!finding.first_is_wrong) std::ranges::copy(recheck.against_variables, std::back_inserter(variables));
  evidence.amber_program = driver_settings(variables);
  add_written_script(evidence, workflow::script_of(finding));
  evidence.script = recheck_script(finding, evidence, reduction.words, recheck);

  const Result<amber::WrongResult>& least = finding.on_least_data;
  if (least && least->transformed)
    evidence.written = written_as_text({{"", std::string(bytes_of(least->transformed->words))}});
  if (finding.settings.command && !finding.first_is_wrong) {
    const oracle::ToolSettings tool{.commands = {*finding.settings.command}, .entry = finding.settings.entry};
    evidence.invocation = oracle::typed_reproduction(tool, kReducedFile, reduction.words);
    evidence.named_files = named_files(tool);
  }
  if (evidence.amber.empty()) {
    const std::optional<std::string> flags = seeded_flags(finding.settings);
    evidence.invocation += fmt::format(
        "{}# This compares the results{}.\n{}spirv-shrink mismatch {} -o /dev/null --step-limit=0 {}{}",
        evidence.invocation.empty() ? "" : "\n", flags ? ", on seeded data" : ". It also needs the reporter's data",
        driver_settings(recheck.variables), kReducedFile, flags ? *flags + " " : "", recheck.sides);
  }
  return evidence;
}

std::string device_list(std::vector<std::string> descriptions) {
  std::erase(descriptions, "");
  descriptions.erase(std::unique(descriptions.begin(), descriptions.end()), descriptions.end());
  return fmt::format("{}", fmt::join(descriptions, " against "));
}

}  // namespace spvshrink::report
