#include "report/bucket_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "amber/case/named_files.h"
#include "amber/case/script_case.h"
#include "ir/text.h"
#include "report/markdown.h"
#include "report/pipeline/pipeline_text.h"
#include "report/report_folder.h"
#include "report/reproducer.h"
#include "report/text/changed_lines.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/replace_file.h"

namespace spvshrink::report {
namespace {

reduce::Reduction reduction_of(const Finding& finding) {
  return finding.outcome.reduction.value_or(reduce::Reduction{finding.input});
}

// Where the user has changed the shader, the script must run the new one that stands beside it.
std::string with_latest_files(std::string script, const io::OwnFiles& folder) {
  for (const std::string name : {kReducedFile, kAmberFile, kArchiveFile, kDataFile})
    if (const size_t at = script.find(kScriptsFolder + name); at != std::string::npos)
      script.replace(at + std::strlen(kScriptsFolder), name.size(), folder.latest(name));
  return script;
}

}  // namespace

Shrunk shrunk_of(const Finding& finding) {
  const auto& [source, input, outcome, lines, evidence, forms] = finding;
  const reduce::Reduction reduction = reduction_of(finding);
  Shrunk shrunk{
      .source = source,
      .instructions_before = input.instruction_count(),
      .instructions_after = reduction.result.instruction_count(),
      .reproduced = outcome.reduction && !outcome.result_is_flaky && evidence.reproduced,
      .minimal = reduction.ending == reduce::Ending::Minimal,
      .calls = reduction.statistics.calls,
      .seconds = reduction.statistics.seconds,
      .history = reduction.statistics.history,
      .versions = evidence.versions,
      .empty_shader_fails = outcome.accepts_empty_shader,
      .keeps_undef = outcome.keeps_undef,
      .invocation = evidence.invocation,
      .named_files = evidence.named_files,
      .title = report_title(evidence, lines, reduction.result),
      .source_lines = source_lines_text(lines),
      .script = evidence.amber_kind,
      .script_note = evidence.amber_note,
      .script_program = evidence.amber_kind == Shrunk::Script::Written ? evidence.amber_program : "",
      .is_wrong_result = evidence.is_wrong_result,
      .environment = outcome.environment,
      .has_glsl = forms.glsl_shows_failure,
      .needs_binary = forms.assembly == workflow::ReadableForms::Assembly::NeedsBinary,
      .obeys_environment = forms.is_valid,
      .is_archive = std::string_view(reduced_file(reduction.result)) == kArchiveFile,
      .needs = needs_text(reduction.needed),
      .broken_rule = reduction.result.is_module() ? "" : reduction.result.state->first_fault(reduction.result)};
  if (shrunk.history.empty() || shrunk.history.front().instructions != shrunk.instructions_before)
    shrunk.history.insert(shrunk.history.begin(), {0, 0, shrunk.instructions_before});
  return shrunk;
}

Status check_names_suit_report(const ir::Case& whole) {
  const amber::Source* script = amber::source_of(whole);
  if (script == nullptr) return {};
  for (const std::string& name : script->named_files())
    if (std::ranges::count(kBucketFiles, std::filesystem::path(name).lexically_normal().string()) > 0)
      return Error{"the script names the file '" + name + "', but a report has its own file of that name; rename it"};
  return amber::check_named_files(*script);
}

Status write_reduction(const io::OwnFiles& folder, const Finding& finding) {
  const Evidence& evidence = finding.evidence;
  const ir::Case result = reduction_of(finding).result;
  const ir::Words shader = largest_stage(result);
  const PipelineText pipeline = pipeline_text(result);
  const Result<std::string> archive = pipeline.state.empty() ? std::string() : result.file();
  if (!archive) return archive.error();
  const Result<std::string> assembly = ir::disassemble(shader, finding.forms.style());
  Status written = folder.write(kReducedFile, bytes_of(shader));
  if (written) written = assembly ? folder.write(kAssemblyFile, *assembly) : assembly.error();
  if (written) written = folder.write(kOutputFile, evidence.output);
  const auto write_or_remove = [&](const char* name, const std::string& bytes) {
    if (written && bytes.empty()) folder.remove(name);
    if (written && !bytes.empty()) written = folder.write(name, bytes);
  };
  write_or_remove(kGlslFile, finding.forms.glsl_shows_failure ? *finding.forms.glsl : "");
  write_or_remove(kWrittenFile, evidence.written);
  write_or_remove(kAmberFile, evidence.amber);
  write_or_remove(kDataFile, evidence.data);
  write_or_remove(kArchiveFile, *archive);
  write_or_remove(kStagesFile, pipeline.stages);
  write_or_remove(kStateFile, pipeline.state);
  write_or_remove(kListingFile, evidence.listing);
  for (size_t at = 0; at < kPictureFiles.size(); ++at) write_or_remove(kPictureFiles[at], evidence.pictures[at]);
  const auto write_named_file = [&](const std::string& name, const std::string& bytes) {
    return folder.write(name, bytes);
  };
  if (written) written = check_names_suit_report(result);
  if (written) written = amber::copy_named_files(result, write_named_file);
  return written ? folder.write(kScriptFile, with_latest_files(evidence.script, folder)) : written;
}

Status write_markdown(const io::OwnFiles& folder, const Bucket& bucket, std::string_view command) {
  const Result<std::string> assembly = read_file(folder.path(kAssemblyFile));
  if (!assembly) return assembly.error();
  const Result<std::string> output = read_file(folder.path(kOutputFile));
  if (!output) return output.error();
  const auto text_of = [&](const char* name) {
    Result<std::string> text = read_file(folder.path(name));
    return text ? *std::move(text) : "";
  };
  BucketContents contents{.assembly = *assembly,
                          .output = *output,
                          .glsl = bucket.shrunk->has_glsl ? text_of(kGlslFile) : "",
                          .written = text_of(kWrittenFile),
                          .script = text_of(kAmberFile),
                          .has_pictures = path_exists(folder.path(kPictureFiles[0])),
                          .stages = text_of(kStagesFile),
                          .state = text_of(kStateFile),
                          .listing = text_of(kListingFile)};
  if (!contents.written.empty() && bucket.shrunk->script != Shrunk::Script::WasInput)
    contents.changes = changed_lines(written_as_text({{"", text_of(kReducedFile)}}), contents.written);
  return folder.write(kMarkdownFile, bug_report_markdown(bucket, command, contents));
}

Status prepare_lone_report(const std::string& folder, const workflow::Events& events) {
  if (path_exists(folder) && !is_folder(folder)) return Error{folder + ": is a file, not a folder"};
  const io::OwnFiles files(folder);
  Status prepared = make_folders(folder);
  const auto has = [&](const char* name) { return path_exists(files.path(name)); };
  if (prepared && !files.has_record() && std::ranges::all_of(kReductionFiles, has))
    prepared = files.adopt(adoptable_files(files, ""));
  if (!prepared) return prepared;
  for (const std::string& note : files.notes()) events.on_note(note);
  // A source of that name stays, and ours goes beside it.
  for (const std::string_view name : kBucketFiles)
    if (name != kGlslFile && files.is_foreign(name.data()))
      return Error{fmt::format("{}: has '{}', which you made or changed; choose another folder", folder, name)};
  return check_writable(files.path(kMarkdownFile));
}

Status write_lone_report(const std::string& path, const Finding& finding) {
  const io::OwnFiles folder(path);
  if (Status written = write_reduction(folder, finding); !written) return written;
  Shrunk shrunk = shrunk_of(finding);
  shrunk.valid = shrunk.obeys_environment || shrunk.environment.empty() || !finding.input.is_module();
  const Evidence& evidence = finding.evidence;
  return write_markdown(folder, {evidence.signature, evidence.weak, {}, &shrunk}, evidence.command);
}

}  // namespace spvshrink::report
