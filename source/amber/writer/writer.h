#pragma once

#include "exec/executor.h"

// Scripts that show a driver's bug with nothing but Amber. An error says why Amber cannot express the job.
namespace spvshrink::amber {

struct WrittenScript {
  std::string text;
  std::vector<std::string> caveats;  // Where Amber falls short of the job. They are comments in the text too.
  std::string program;               // Amber with its flags. The script's path comes next.
};

// With `compile_only`, the script has the pipelines that a device would build, and runs them on no vertices and no
// workgroups, which is how Amber is made to build one. Otherwise it has the job's data, and does its work.
// `headline` becomes a comment.
Result<WrittenScript> script_that_runs(const exec::Job& job, std::string_view headline);

// `script_that_runs` for some job, of which it is given the shader.
using ScriptMaker = std::function<Result<WrittenScript>(ir::WordSpan shader, std::string_view headline)>;

// A result, and what it should have been. Both started from the same contents.
struct WrongResult {
  exec::Job job;
  // Takes the place of the job's first stage on the wrong side. The stage itself is then there to be attached instead.
  std::optional<exec::Stage> transformed;
  exec::Outcome right;
  exec::Outcome wrong;
  double tolerance = 0;  // As for `exec::first_difference`.
};

// Its EXPECTs hold for any result that agrees with the right one, and fail for the wrong one.
Result<WrittenScript> script_that_checks(const WrongResult& result, std::string_view headline);

// Runs both sides, and then takes away all the data that they can differ without. Buffers and images are made smaller
// only if the right side is the reference, since nothing else would notice an access beyond their ends.
// The outcomes of `result` are replaced. It is an error if they do not differ.
Result<WrongResult> with_least_data(WrongResult result, exec::Executor& right_side, exec::Executor& wrong_side,
                                    const std::stop_token& stop);

}  // namespace spvshrink::amber
