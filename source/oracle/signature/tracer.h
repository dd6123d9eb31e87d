#pragma once

#include "oracle/signature/unwind.h"
#include "support/process.h"

namespace spvshrink::oracle {

struct TracedResult {
  ProcessResult process;
  Stack stack;  // Of the first process to crash: the command, or one that it started.
};

// `run_process` under ptrace. Where tracing is not allowed, the command runs all the same and the stack is empty.
Result<TracedResult> run_traced(Command command, Unwinder& unwinder, const std::stop_token& cancel = {});

}  // namespace spvshrink::oracle
