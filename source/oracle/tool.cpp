#include "oracle/tool.h"

#include <unistd.h>

#include "oracle/command/output_text.h"
#include "oracle/signature/tracer.h"
#include "support/files.h"

namespace spvshrink::oracle {
namespace {

constexpr int kDeviceUnsupportedStatus = 3;

// Tracing slows every run a little, and learning the stack afterwards costs a whole run. Past this share it pays.
constexpr size_t kRunsPerCrashWorthTracing = 16;

std::string without(std::string_view text, std::string_view part) {
  std::string rest;
  for (; contains(text, part); text = after(text, part)) rest += before(text, part);
  return rest += text;
}

ToolRun::Verdict verdict_of(const ProcessResult& process, const ToolSettings& settings) {
  using Verdict = ToolRun::Verdict;
  if (process.ending == ProcessResult::Ending::Cancelled) return Verdict::Cancelled;
  if (process.ending == ProcessResult::Ending::TimedOut)
    return settings.hang_is_failure ? Verdict::Failed : Verdict::TimedOut;
  // To other programs this status means something else. Behind a wrapper script, ours is known by its message.
  if (process.ending == ProcessResult::Ending::Exited && process.code == kDeviceUnsupportedStatus &&
      (is_device_command(settings.command) || contains(process.err, "spirv-shrink: ")))
    return Verdict::Unsupported;
  return process.succeeded() ? Verdict::Passed : Verdict::Failed;
}

Failure failure_of(const ToolRun& run) {
  const Failure::Kind kind = run.process.ending == ProcessResult::Ending::Exited     ? Failure::Kind::Exit
                             : run.process.ending == ProcessResult::Ending::Signaled ? Failure::Kind::Signal
                                                                                     : Failure::Kind::Hang;
  return {kind, run.process.code, run.process.err, run.process.out, run.stack};
}

Result<TracedResult> run_untraced(const Command& command, const std::stop_token& cancel) {
  Result<ProcessResult> process = run_process(command, cancel);
  if (!process) return process.error();
  return TracedResult{*std::move(process)};
}

}  // namespace

bool is_device_command(const CommandLine& line) {
  for (size_t at = 1; at < line.words.size(); ++at)
    if (line.words[at] == "run" && last_part(line.words[at - 1], '/') == "spirv-shrink") return true;
  return false;
}

Result<ToolRun> Tool::run(ir::WordSpan words, const std::stop_token& cancel) {
  const bool traced = silent_crashes_ * kRunsPerCrashWorthTracing > runs_++;
  Result<ToolRun> first = run_once(words, traced, cancel);
  if (!first || first->verdict != ToolRun::Verdict::Failed) return first;
  // LeakSanitizer and debuggers need ptrace for themselves, and say so.
  if (traced && contains(first->process.err, "ptrace")) return run_once(words, false, cancel);
  if (!first->signature.needs_stack) return first;
  ++silent_crashes_;
  if (traced) return first;

  Result<ToolRun> second = run_once(words, true, cancel);
  const bool crashed_again = second && second->signature.needs_stack;
  return crashed_again || cancel.stop_requested() ? std::move(second) : std::move(first);
}

Result<ToolRun> Tool::run_once(ir::WordSpan words, bool traced, const std::stop_token& cancel) {
  Result<TempFolder> scratch = scratch_folders_.take();
  if (!scratch) return scratch.error();
  const std::string shader = scratch->file("shader.spv");
  if (const Status written = write_file(shader, bytes_of(words)); !written) return written.error();

  Command command = settings_.command.with_paths(shader);
  command.limits = settings_.limits;
  command.environment.emplace(command.environment.begin(), "TMPDIR", scratch->path());
  if (!settings_.in_our_folder) {
    command.folder = scratch->path();
    command.environment.emplace_back("PWD", scratch->path());
  }
  Result<TracedResult> result = traced ? run_traced(command, unwinder_, cancel) : run_untraced(command, cancel);
  if (!result) return result.error();

  ToolRun run{verdict_of(result->process, settings_), {}, std::move(result->stack), std::move(result->process)};
  for (std::string* stream : {&run.process.out, &run.process.err}) *stream = without(*stream, scratch->file(""));
  if (run.verdict == ToolRun::Verdict::Failed) run.signature = signature_of(failure_of(run));
  if (unlink(shader.c_str()) == 0) scratch_folders_.give_back(*std::move(scratch));
  return run;
}

}  // namespace spvshrink::oracle
