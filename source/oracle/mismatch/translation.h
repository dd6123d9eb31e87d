#pragma once

#include "io/input.h"
#include "oracle/runner.h"
#include "reduce/search/reducer.h"

namespace spvshrink::oracle {

// What a command made of a candidate.
struct Translation {
  enum class Ending : uint8_t { Module, Failed, TimedOut, NothingWritten, Unreadable };

  Ending ending = Ending::Module;
  ir::Module module;
  std::string reason;             // Why there is no module.
  std::string output;             // What the command printed.
  bool is_compiled_here = false;  // The command wrote source text,
  std::string source;             // which is this.
};

// An error means that the command can run on no candidate. Threads may call it at once.
using Translator = std::function<Result<Translation>(const reduce::Trial&)>;

// Runs the commands. The last @out that they write counts, in any input format.
Translator translator_for(Runner runner, ProcessLimits limits, std::string entry, io::SourceCompiler compiler);

}  // namespace spvshrink::oracle
