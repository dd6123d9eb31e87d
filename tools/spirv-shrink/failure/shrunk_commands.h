#pragma once

#include "shrink/shrinker.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::cli {

void add_shrink_args_flag(Flags& flags, bool& given);

// For --shrink-args: prints what is left of `given`'s commands, as a line that runs on OUT. `flags` must outlive it.
workflow::ShrunkCommandsEvent shrunk_commands_printer(const ShrinkFlags& flags, oracle::ToolSettings given);

}  // namespace spvshrink::cli
