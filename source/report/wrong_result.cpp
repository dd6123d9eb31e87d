#include "report/wrong_result.h"

#include <fmt/format.h>

#include <algorithm>

#include "exec/compare.h"
#include "exec/failure_note.h"
#include "oracle/command/shell_text.h"
#include "oracle/reproduction.h"
#include "oracle/stage_name.h"
#include "report/data/data_file.h"
#include "report/mismatch_text.h"
#include "report/picture.h"
#include "report/report_folder.h"
#include "report/reproducer.h"
#include "report/trigger.h"
#include "support/files.h"
#include "support/foreign_text.h"
#include "support/paths.h"
#include "support/text.h"

namespace spvshrink::report {
namespace {

using workflow::MismatchFinding;
using Second = oracle::Blame::Second;

// If nobody is to blame, the two sides.
std::string culprits_in(const MismatchFinding& finding) {
  const oracle::Blame& blame = finding.verdict.blame;
  std::string tool = finding.settings.command ? tool_names(finding.settings.command->commands()) : "";
  if (blame.or_glslang) tool += " or glslang";
  if (finding.misstep && !finding.misstep->pass.empty()) tool += " " + on_one_line(finding.misstep->pass);
  std::string first = driver_name(finding.first_device);
  std::string second = driver_name(finding.second_device);
  if (second == first && !finding.settings.other_variables.empty())
    second += on_one_line(fmt::format(" with {}", fmt::join(finding.settings.other_variables, " ")));
  if (!blame.any()) return first + " and " + second + (tool.empty() ? "" : " after " + tool);
  if (blame.second == Second::Right) return first;
  if (blame.second == Second::Command) second = tool;
  if (blame.second == Second::CommandOrDevice) second = tool + " or " + second;
  return blame.first && second != first ? first + " and " + second : second;
}

// The start of the signature, and what the title says of the culprits.
std::pair<const char*, const char*> kind_of(const oracle::MismatchVerdict& verdict) {
  if (verdict.kind == oracle::MismatchVerdict::Kind::UndefinedOutput)
    return {"undefined result", " adds undefined behaviour to"};
  if (verdict.kind == oracle::MismatchVerdict::Kind::EndlessOutput) return {"wrong result", " adds an endless loop to"};
  if (verdict.blame.any()) return {"wrong result", " gives a wrong result for"};
  return {"different results", " disagree on"};
}

std::string place_of(const exec::Difference& difference) {
  if (difference.pixel) return fmt::format("{}, in pixel ({})", difference.place, fmt::join(*difference.pixel, ", "));
  return (is_digit(difference.place.front()) ? "set:binding " : "") + difference.place;
}

// "49" for "0x42440000 (49)", whatever follows that.
std::string_view plain_value(std::string_view value) {
  return value.starts_with("0x") && contains(value, " (") ? before(after(value, "("), ")") : value;
}

// It also says which values are right, if the reference could not.
std::string expected_and_got(const MismatchFinding& finding, Evidence& evidence) {
  std::string text = judgement(finding);
  if (finding.verdict.blame.second == Second::Command)
    text += (finding.verdict.blame.or_glslang ? "; the command is " : ", ") +
            tool_names(finding.settings.command->commands());
  text += "\n";
  const Result<exec::WrongResult>& least = finding.on_least_data;
  const std::optional<exec::Difference> difference =
      least ? exec::locate_difference(least->right, least->wrong, least->tolerance) : std::nullopt;
  if (!difference) return text + explanation(finding.verdict) + ".\n";
  if (finding.verdict.blame.any())
    evidence.message =
        fmt::format("expected {}, got {}", plain_value(difference->first), plain_value(difference->second));
  if (!finding.verdict.blame.any())
    text +=
        "What is expected here is only what " +
        (finding.first_is_wrong() ? finding.second_device + " gives.\n" : "the shader gives without the command.\n");
  return text + fmt::format("\n{}\n  expected: {}\n  got:      {}\n", place_of(*difference), difference->first,
                            difference->second);
}

void add_pictures(const MismatchFinding& finding, Evidence& evidence) {
  const oracle::Blame& blame = finding.verdict.blame;
  if (!finding.drawn || (blame.first && blame.second != Second::Right)) return;
  std::optional<Picture> expected = picture_of(finding.drawn->front());
  std::optional<Picture> got = picture_of(finding.drawn->back());
  if (!expected || !got || expected->rgba == got->rgba) return;
  if (finding.first_is_wrong()) std::swap(expected, got);
  const std::array pictures = {*expected, *got, difference_of(*expected, *got)};
  for (size_t at = 0; at < pictures.size(); ++at)
    if (Result<std::string> png = png_of(pictures[at])) evidence.pictures[at] = *std::move(png);
}

// Whether flags and a file of data can give the shader all that it had.
bool stands_alone(const oracle::MismatchSettings& settings) {
  return settings.shader().spec.empty() && !settings.job.inputs.draw && settings.job.stages.size() == 1;
}

// Nothing unless these few flags give the run all that it had.
std::optional<std::string> seeded_flags(const oracle::MismatchSettings& settings) {
  const exec::Inputs& inputs = settings.job.inputs;
  if (!inputs.buffers.empty() || !inputs.spec.empty() || inputs.push || settings.has_found_data ||
      !stands_alone(settings))
    return std::nullopt;
  std::string features;
  for (const std::string& feature : inputs.features) features += " --feature=" + oracle::shell_quoted(feature);
  return fmt::format("--entry={} --seed={} --groups={} --size={} --subgroup-size={}{}",
                     oracle::shell_quoted(settings.shader().entry), inputs.seed, fmt::join(inputs.groups, ","),
                     fmt::join(inputs.size, "x"), inputs.subgroup_size, features);
}

// With which the reduced shader is compared again, on just its own data. Nothing if that takes the Amber script, or
// cannot be done. `folder` is shell text for where the file of data is.
std::optional<std::string> flags_for_recheck(const oracle::MismatchSettings& settings, const Evidence& evidence,
                                             const std::string& folder) {
  if (const std::optional<std::string> seeded = seeded_flags(settings)) return *seeded + " --data-steps=0";
  if (!evidence.amber.empty() || !stands_alone(settings)) return std::nullopt;
  return fmt::format("--entry={} --subgroup-size={} --data={}{}", oracle::shell_quoted(settings.shader().entry),
                     settings.job.inputs.subgroup_size, folder, kDataFile);
}

// Where the bug is gone, the shader may leave nothing to compare.
std::string finds_agreement(const std::string& failure_note) {
  return fmt::format("grep -qsx -e {} -e '{}' {}", kind_name(Failure::Kind::NotInteresting),
                     workflow::kSomethingToCompare, failure_note);
}

// Shell text that turns the Amber script into one that runs what the command was given.
std::string script_filter(const MismatchFinding& finding, ir::WordSpan reduced) {
  if (!finding.on_least_data->transformed) return "cat";
  return fmt::format("sed 's/^  ATTACH {}/  ATTACH original/'",
                     oracle::stage_name(reduced, finding.settings.shader().entry));
}

std::vector<std::string> of_wrong_side(const MismatchFinding& finding, std::vector<std::string> variables) {
  if (!finding.first_is_wrong()) std::ranges::copy(finding.settings.other_variables, std::back_inserter(variables));
  return variables;
}

// What the reference alone has found, it can find again on a machine whose driver cannot run the shader.
const std::string& sides_for(const MismatchFinding& finding, const Recheck& recheck) {
  return finding.method == oracle::Plan::Method::OnReference ? recheck.sides_on_reference : recheck.sides;
}

// For a reader who has only the Markdown. `mismatch` itself succeeds where the bug is, and a step must fail there.
std::string comparing_steps(const MismatchFinding& finding, const Evidence& evidence, ir::WordSpan reduced,
                            const Recheck& recheck) {
  const std::optional<std::string> flags = flags_for_recheck(finding.settings, evidence, "");
  std::string steps =
      "# The rest needs spirv-shrink, the program that wrote this report. It compares the results, and the last\n"
      "# line succeeds only if they agree, in which case spirv-shrink finds \"no mismatch\".\n";
  if (flags && !evidence.data.empty()) steps += fmt::format("# It needs the file {} of this report.\n", kDataFile);
  std::string input = kReducedFile + (flags ? " " + *flags : "");
  if (!flags && evidence.amber.empty()) {
    steps += "# It also needs the reporter's data.\n";
  } else if (!flags) {
    input = "original.amber";
    steps += fmt::format("# It needs the script above as {0}.\n{1} <{0} >{2}\n", kAmberFile,
                         script_filter(finding, reduced), input);
  }
  return steps + fmt::format(
                     "rm -f verdict.txt\n{}=verdict.txt {}spirv-shrink mismatch {} -o /dev/null --step-limit=0 {}\n"
                     "{} || false",
                     kFailureNoteVariable, driver_settings(recheck.variables), input, sides_for(finding, recheck),
                     finds_agreement("verdict.txt"));
}

std::string recheck_script(const MismatchFinding& finding, const Evidence& evidence, ir::WordSpan reduced,
                           const Recheck& recheck) {
  const std::optional<std::string> flags = flags_for_recheck(finding.settings, evidence, "\"$scratch\"/");
  std::string script = fmt::format(
      "#!/bin/sh\n# Expected: {}\n# Compares the results again. Exits with 2 if they differ, and with 0 if they "
      "agree.\n",
      evidence.signature);
  if (!flags && evidence.amber.empty())
    return script + "echo 'The data that the shader needs is not in this folder.' >&2\nexit 3\n";
  const char* name = flags ? kReducedFile : kAmberFile;
  script += fmt::format(
      "scratch=$(mktemp -d) || exit 1\ntrap 'rm -rf \"$scratch\"' EXIT\n"
      "{} <\"{}{}\" >\"$scratch/{}\" || exit 1\n",
      flags ? "cat" : script_filter(finding, reduced), kScriptsFolder, name, name);
  if (flags && !evidence.data.empty())
    script += fmt::format("cat <\"{0}{1}\" >\"$scratch/{1}\" || exit 1\n", kScriptsFolder, kDataFile);
  script += fmt::format("cd {} 2>/dev/null\n", oracle::shell_quoted(absolute_path(".")));
  return script +
         fmt::format(
             "{}=\"$scratch/failure\" {} mismatch \"$scratch/{}\" -o /dev/null --step-limit=0 {}{} 2>&1 && exit 2\n"
             "{} || exit 1\n",
             kFailureNoteVariable, recheck.program, name, flags ? *flags + " " : "", sides_for(finding, recheck),
             finds_agreement("\"$scratch/failure\""));
}

}  // namespace

Result<amber::WrittenScript> script_of(const MismatchFinding& finding, const std::vector<std::string>& variables) {
  if (finding.verdict.kind != oracle::MismatchVerdict::Kind::OtherValue)
    return Error{
        "what the command makes has undefined behaviour or an endless loop, so no result of it can be expected"};
  const Result<exec::WrongResult>& least = finding.on_least_data;
  if (!least) return least.error();
  return amber::script_that_checks(*least, judgement(finding), driver_settings(of_wrong_side(finding, variables)));
}

Evidence wrong_result_evidence(const MismatchFinding& finding, const reduce::Reduction& reduction,
                               const Recheck& recheck) {
  const std::string culprits = culprits_in(finding);
  const auto [kind, predicate] = kind_of(finding.verdict);
  const Result<ir::Module> module = ir::parse(reduction.result.words());
  const bool is_minimal = module && reduction.ending == reduce::Ending::Minimal;
  const TellingOperations left = is_minimal ? telling_operations(*module) : TellingOperations();
  const std::optional<workflow::Misstep>& misstep = finding.misstep;
  const TellingOperations blamed =
      misstep && is_minimal ? first_changed_operation(misstep->before, misstep->after).value_or(left) : left;
  Evidence evidence{.signature = fmt::format("{}: {}: {}", kind, culprits, blamed.text.value_or("too large to tell")),
                    .weak = blamed.is_weak,
                    .is_wrong_result = true,
                    .headline = culprits + predicate,
                    .trigger = left.text.value_or(
                        "a shader of " + counted(ir::count_instructions(reduction.result.words()), "instruction"))};
  evidence.output = expected_and_got(finding, evidence) + "\n" + finding.hazards;
  add_pictures(finding, evidence);

  evidence.amber_program = settings_for_amber(of_wrong_side(finding, recheck.variables));
  add_written_script(evidence, script_of(finding, recheck.variables));
  if (!seeded_flags(finding.settings) && !finding.settings.job.inputs.draw &&
      (finding.settings.has_found_data || evidence.amber.empty())) {
    exec::Job job = finding.settings.job;
    job.stages.front().words = reduction.result.words();
    evidence.data = data_file_text(job);
  }
  evidence.script = recheck_script(finding, evidence, reduction.result.words(), recheck);

  const Result<exec::WrongResult>& least = finding.on_least_data;
  if (!finding.source.empty()) {
    evidence.written = written_as_text({{"", finding.source}});
  } else if (least && least->transformed) {
    evidence.written = written_as_text({{"", std::string(bytes_of(least->transformed->words))}});
  }
  if (finding.settings.command && !finding.first_is_wrong()) {
    oracle::ToolSettings tool{*finding.settings.command};
    tool.runner.entry = finding.settings.shader().entry;
    evidence.invocation = oracle::typed_reproduction(tool, kReducedFile, reduction.result);
    evidence.named_files = named_files(tool.runner);
  }
  // The script holds the command's output, so it would go on failing once the command is mended.
  if (!finding.first_is_wrong() && finding.verdict.blame.includes_command()) evidence.amber_program.clear();
  if (evidence.amber.empty() || evidence.amber_program.empty())
    evidence.invocation += (evidence.invocation.empty() ? "" : "\n") +
                           comparing_steps(finding, evidence, reduction.result.words(), recheck);
  return evidence;
}

std::string device_list(std::vector<std::string> descriptions) {
  std::erase(descriptions, "");
  descriptions.erase(std::unique(descriptions.begin(), descriptions.end()), descriptions.end());
  return fmt::format("{}", fmt::join(descriptions, " against "));
}

}  // namespace spvshrink::report
