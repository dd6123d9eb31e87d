#pragma once

#include <optional>
#include <string>

#include "frame/flags.h"
#include "io/input.h"
#include "workflow/workflow.h"

namespace spvshrink::cli {

// How every subcommand reads and checks its input.
struct InputFlags {
  // Nothing under --no-validate.
  std::optional<ir::ValidatorOptions> validation() const {
    return no_validate ? std::nullopt : std::optional(validator);
  }

  io::SourceOptions source;  // --stage, --entry, -I, -D
  ir::ValidatorOptions validator;
  bool no_validate = false;
};

// Declares the flags, in sections of their own, but no operand.
void add_input_flags(Flags& flags, InputFlags& input);

// Declares a required -o.
void add_output_flag(Flags& flags, std::string& path);

using workflow::Input;

// Reads a module in any format and validates it, unless told not to. Any number of threads may call it.
Result<Input> load_input(const std::string& path, const InputFlags& flags);

}  // namespace spvshrink::cli
