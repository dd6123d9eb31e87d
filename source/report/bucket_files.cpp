#include "report/bucket_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/output.h"
#include "report/markdown.h"
#include "report/report_folder.h"
#include "support/files.h"

namespace spvshrink::report {
namespace {

reduce::Reduction reduction_of(const Finding& finding) {
  return finding.outcome.reduction.value_or(reduce::Reduction{finding.input});
}

}  // namespace

Shrunk shrunk_of(const Finding& finding) {
  const auto& [source, input, outcome, lines, evidence] = finding;
  const reduce::Reduction reduction = reduction_of(finding);
  Shrunk shrunk{.source = source,
                .instructions_before = ir::count_instructions(input),
                .instructions_after = ir::count_instructions(reduction.words),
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
                .title = report_title(evidence, lines, reduction.words),
                .source_lines = source_lines_text(lines),
                .script = evidence.amber_kind,
                .script_note = evidence.amber_note,
                .script_program = evidence.amber_kind == Shrunk::Script::Written ? evidence.amber_program : "",
                .is_wrong_result = evidence.is_wrong_result};
  if (shrunk.history.empty() || shrunk.history.front().instructions != shrunk.instructions_before)
    shrunk.history.insert(shrunk.history.begin(), {0, 0, shrunk.instructions_before});
  return shrunk;
}

Status write_reduction(const std::string& folder, const Finding& finding) {
  const Evidence& evidence = finding.evidence;
  const ir::Words shader = evidence.largest_shader.empty() ? reduction_of(finding).words : evidence.largest_shader;
  Status written = write_bucket_file(folder, kReducedFile, bytes_of(shader));
  if (written) written = io::write_module(folder + "/" + kAssemblyFile, shader);
  if (written) written = write_bucket_file(folder, kOutputFile, evidence.output);
  if (written) written = write_bucket_file(folder, kScriptFile, evidence.script);
  const auto write_or_remove = [&](const char* name, const std::string& bytes) {
    if (written && bytes.empty()) std::remove((folder + "/" + name).c_str());
    if (written && !bytes.empty()) written = write_bucket_file(folder, name, bytes);
  };
  write_or_remove(kWrittenFile, evidence.written);
  write_or_remove(kAmberFile, evidence.amber);
  for (size_t at = 0; at < kPictureFiles.size(); ++at) write_or_remove(kPictureFiles[at], evidence.pictures[at]);
  return written;
}

Status write_markdown(const std::string& folder, const Bucket& bucket, std::string_view command) {
  const Result<std::string> assembly = read_file(folder + "/" + kAssemblyFile);
  if (!assembly) return assembly.error();
  const Result<std::string> output = read_file(folder + "/" + kOutputFile);
  if (!output) return output.error();
  const Result<std::string> written = read_file(folder + "/" + kWrittenFile);
  const Result<std::string> script = read_file(folder + "/" + kAmberFile);
  return write_bucket_file(folder, kMarkdownFile,
                           bug_report_markdown(bucket, command,
                                               {*assembly, *output, written ? *written : "", script ? *script : "",
                                                path_exists(folder + "/" + kPictureFiles[0])}));
}

Status prepare_lone_report(const std::string& folder) {
  if (path_exists(folder) && !is_folder(folder)) return Error{folder + ": is a file, not a folder"};
  if (Status made = make_folders(folder); !made) return made;
  const auto has = [&](const char* name) { return path_exists(folder + "/" + name); };
  if (!std::ranges::all_of(kReductionFiles, has))
    for (const char* name : kBucketFiles)
      if (has(name)) return Error{fmt::format("{}: has '{}' but is no report; choose another folder", folder, name)};
  return check_writable(folder + "/" + kMarkdownFile);
}

Status write_lone_report(const std::string& folder, const Finding& finding) {
  if (Status written = write_reduction(folder, finding); !written) return written;
  const Shrunk shrunk = shrunk_of(finding);
  const Evidence& evidence = finding.evidence;
  return write_markdown(folder, {evidence.signature, evidence.weak, {}, &shrunk}, evidence.command);
}

}  // namespace spvshrink::report
