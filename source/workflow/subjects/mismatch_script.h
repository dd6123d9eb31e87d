#pragma once

#include "amber/shaders.h"
#include "oracle/mismatch/mismatch_test.h"
#include "workflow/workflow.h"

namespace spvshrink::workflow {

// For a task whose input is a script. It finds the first RUN that shows a mismatch, makes the shader that is to
// blame the task's input, and gives the settings its other stage and its data. The script's EXPECTs play no
// part.
Result<std::optional<Refusal>> take_first_mismatch(Task& task, oracle::MismatchTest::Settings& settings,
                                                   const amber::CompileOptions& options);

}  // namespace spvshrink::workflow
