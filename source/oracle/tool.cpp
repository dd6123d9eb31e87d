#include "oracle/tool.h"

#include <filesystem>

#include "io/assembly.h"
#include "io/input.h"
#include "oracle/signature/output_sieve.h"
#include "oracle/signature/tracer.h"
#include "oracle/stage_name.h"
#include "support/files.h"
#include "support/foreign_text.h"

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

// Our own complaint, as of a missing entry point, must not be filed against a driver's compiler.
bool never_reached_driver(const ProcessResult& process, const CommandLine& line) {
  return is_device_command(line) && std::ranges::count(line.words, "--compile-only") > 0 &&
         process.ending == ProcessResult::Ending::Exited && process.code == 1 &&
         contains(process.err, "spirv-shrink: error: ") && !contains(process.err, " failed with ");
}

ToolRun::Verdict verdict_of(const ProcessResult& process, const CommandLine& line, bool is_last, bool hang_is_failure) {
  using Verdict = ToolRun::Verdict;
  if (process.ending == ProcessResult::Ending::Cancelled) return Verdict::Cancelled;
  if (process.ending == ProcessResult::Ending::TimedOut)
    return hang_is_failure && is_last ? Verdict::Failed : Verdict::TimedOut;
  // To other programs this status means something else. Behind a wrapper script, ours is known by its message.
  if (process.ending == ProcessResult::Ending::Exited && process.code == kDeviceUnsupportedStatus &&
      (is_device_command(line) || contains(process.err, "spirv-shrink: ")))
    return Verdict::Unsupported;
  if (never_reached_driver(process, line)) return Verdict::Unsupported;
  return process.succeeded() ? Verdict::Passed : is_last ? Verdict::Failed : Verdict::FailedEarly;
}

// Nothing for a file that is missing, empty or in another language. A damaged binary is given as it is.
std::optional<Result<ir::Words>> read_written_module(const std::string& path) {
  const Result<std::string> bytes = is_stream(path) ? Error{} : read_file(path, io::kMaxInputBytes);
  if (!bytes) return std::nullopt;
  ir::Words words = words_of(*bytes);
  if (!words.empty() && ir::is_magic_number(words[0])) {
    if (bytes->size() != bytes_of(words).size()) return Error{"its size is not a whole number of words"};
    return words;
  }
  if (const std::string text = io::without_colors(*bytes); io::looks_like_assembly(text))
    return io::read_assembly(text, "");
  return std::nullopt;
}

void judge_written_module(ToolRun& run, const std::string& path, const ir::ValidatorOptions& rules,
                          const std::stop_token& cancel) {
  const std::optional<Result<ir::Words>> words = read_written_module(path);
  if (!words) {
    run.verdict = ToolRun::Verdict::NoModule;
    return;
  }
  const ir::Validation valid = *words ? ir::validate(**words, rules, cancel) : words->error();
  if (valid) return;
  if (valid.decided) {
    run.verdict = ToolRun::Verdict::Failed;
    run.signature = signature_of_invalid_output(valid.error().message);
  } else {
    run.verdict = cancel.stop_requested() ? ToolRun::Verdict::Cancelled : ToolRun::Verdict::Unjudged;
  }
  run.process.err += (valid.decided ? "invalid output: " : "on the output, ") + valid.error().message + "\n";
}

// By what follows the name that "@out" stands for, as in "@out.hlsl".
std::map<std::string, std::string> read_written_files(const std::string& folder, const std::string& output) {
  constexpr size_t kMostBytes = size_t{256} << 10;
  std::map<std::string, std::string> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string& path = entry.path().native();
    if (!path.starts_with(output) || !entry.is_regular_file(ignored)) continue;
    if (Result<std::string> bytes = read_file(path, kMostBytes)) files[path.substr(output.size())] = *std::move(bytes);
  }
  return files;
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

NamedFiles files_of(const ToolSettings& settings) {
  if (settings.files) return *settings.files;
  return settings.in_our_folder ? NamedFiles{{}, settings.commands} : find_named_files(settings.commands);
}

std::string own_files_prefix(const ScratchLayout& layout) {
  std::string prefix;
  while (layout.entries.contains(layout.working_folder + prefix + kShaderFile) ||
         layout.entries.contains(layout.working_folder + prefix + kOutputModuleFile))
    prefix += '_';
  return prefix;
}

Tool::Tool(ToolSettings settings, NamedFiles files)
    : settings_(std::move(settings)),
      commands_(std::move(files.commands)),
      own_prefix_(own_files_prefix(files.layout)),
      scratch_folders_(std::move(files.layout)) {}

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
  Result<ScratchPool::Scratch> scratch = scratch_folders_.take();
  if (!scratch) return scratch.error();
  Result<ToolRun> run = run_in(scratch->folder, words, traced, cancel);
  scratch_folders_.give_back(*std::move(scratch));
  return run;
}

Result<ToolRun> Tool::run_in(const TempFolder& scratch, ir::WordSpan words, bool traced,
                             const std::stop_token& cancel) {
  const std::string inside = scratch.file(scratch_folders_.layout().working_folder);
  const std::string folder = inside.substr(0, inside.size() - 1);
  const std::string shader = inside + own_prefix_ + shader_file(settings_);
  const std::string output = inside + own_prefix_ + kOutputModuleFile;
  const std::string stage = count_markers(commands_, kStageMarker) > 0 ? stage_name(words, settings_.entry) : "";
  if (const Status written = write_candidate(shader, words, settings_.packaging); !written) return written.error();
  link_companions(inside, settings_.packaging);

  ToolRun run;
  for (const CommandLine& line : commands_) {
    const bool is_last = &line == &commands_.back();
    Command command = line.with_paths(shader, output, stage);
    command.limits = settings_.limits;
    command.sieve = signature_sieve(settings_.watched);
    command.environment.emplace(command.environment.begin(), "TMPDIR", folder);
    if (!settings_.in_our_folder) {
      command.folder = folder;
      command.environment.emplace_back("PWD", folder);
    }
    Result<TracedResult> result =
        traced && is_last ? run_traced(command, unwinder_, cancel) : run_untraced(command, cancel);
    if (!result) return result.error();
    result->process.seconds += run.process.seconds;
    const ToolRun::Verdict verdict = verdict_of(result->process, line, is_last, settings_.hang_is_failure);
    run = {verdict, {}, std::move(result->stack), std::move(result->process)};
    if (verdict != ToolRun::Verdict::Passed) break;
  }

  for (std::string* stream : {&run.process.out, &run.process.err})
    *stream = without(without(*stream, inside + own_prefix_), inside);
  if (run.verdict == ToolRun::Verdict::Failed || run.verdict == ToolRun::Verdict::FailedEarly)
    run.signature = signature_of(failure_of(run));
  if (run.verdict == ToolRun::Verdict::Passed && settings_.checks_output())
    judge_written_module(run, output, *settings_.output_rules, cancel);
  if (run.verdict == ToolRun::Verdict::Failed && (commands_.size() > 1 || run.wrote_invalid_module()))
    run.written = read_written_files(folder, output);
  return run;
}

}  // namespace spvshrink::oracle
