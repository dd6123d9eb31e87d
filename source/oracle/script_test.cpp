#include "oracle/script_test.h"

#include <unistd.h>

#include <algorithm>

#include "support/files.h"
#include "support/temp_folder.h"

namespace spvshrink::oracle {

double default_timeout(double first_run_seconds) { return std::max(3.0, 10 * first_run_seconds); }

Result<ProcessResult> ScriptTest::run(ir::WordSpan words, const std::stop_token& cancel) {
  // Names are never reused, so that what a script leaves at "$1.out" cannot pass for the next candidate's.
  const Result<TempFolder> folder = TempFolder::create();
  if (!folder) return folder.error();
  const std::string name = std::to_string(getpid()) + "_" + std::to_string(runs_++) + ".spv";
  const std::string path = settings_.file_prefix.empty() ? folder->file("temp_" + name) : settings_.file_prefix + name;

  Command command = command_.with_paths(path);
  command.limits = settings_.limits;
  command.merge_output = true;
  if (settings_.own_tmpdir) command.environment.emplace(command.environment.begin(), "TMPDIR", folder->path());

  const Status written = write_file(path, bytes_of(words));
  Result<ProcessResult> result = written ? run_process(command, cancel) : written.error();
  unlink(path.c_str());
  if (result && result->ending == ProcessResult::Ending::TimedOut) ++timeouts_;
  return result;
}

reduce::Test ScriptTest::as_test() {
  return [this](const reduce::Trial& trial) -> Result<bool> {
    const Result<ProcessResult> result = run(trial.words, trial.cancel);
    if (!result) return result.error();
    return result->succeeded();
  };
}

}  // namespace spvshrink::oracle
