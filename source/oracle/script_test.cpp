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
  const std::string start = settings_.file_prefix.value_or(folder->file("temp_")) + std::to_string(getpid()) + "_";
  std::string path;
  do {
    path = start + std::to_string(runs_++) + extension_of(settings_.packaging);
  } while (path_exists(path));

  Command command = command_.with_paths(path);
  command.limits = settings_.limits;
  command.merge_output = true;
  if (settings_.own_tmpdir) command.environment.emplace(command.environment.begin(), "TMPDIR", folder->path());

  link_companions(folder->file(""), settings_.packaging);
  const Status written = write_candidate(path, words, settings_.packaging);
  Result<ProcessResult> result = written ? run_process(command, cancel) : written.error();
  unlink(path.c_str());
  return result;
}

}  // namespace spvshrink::oracle
