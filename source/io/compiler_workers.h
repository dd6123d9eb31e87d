#pragma once

#include "io/input.h"
#include "support/worker.h"

// glslang crashes on some malformed text. In a child process that costs one input, and not a whole triage.
namespace spvshrink::io {

// `command` must call `serve_compiler`. A compilation is given up once `interrupted` says so.
SourceCompiler compiler_in_workers(Command command, std::function<bool()> interrupted);

// A worker's side: answers requests on the socket until it is closed.
void serve_compiler(int socket);

}  // namespace spvshrink::io
