#pragma once

#include <optional>
#include <string>

#include "amber/shaders.h"
#include "frame/flags.h"
#include "frame/session.h"
#include "io/input.h"
#include "workflow/workflow.h"

namespace spvshrink::cli {

// How every subcommand reads and checks its input.
struct InputFlags {
  // Nothing under --no-validate.
  std::optional<ir::ValidatorOptions> validation(Session& session) const;
  // The switches that were given for it, to pass on.
  std::vector<std::string> validation_words() const;
  amber::CompileOptions for_scripts(Session& session) const {
    return {source.target_env, !no_validate, &session.validators()};
  }

  io::SourceOptions source;  // --stage, --entry, -I, -D
  ir::ValidatorOptions validator;
  bool no_validate = false;
};

// Declares the flags, in sections of their own, but no operand.
void add_input_flags(Flags& flags, InputFlags& input);

// Declares a required -o.
void add_output_flag(Flags& flags, std::string& path);

// Refuses what cannot or must not be written, and warns of a misleading name.
Status check_module_output(const std::string& path);

// Refuses an output that is one of these files.
Status check_spares_inputs(const std::string& output, const std::vector<std::string>& inputs);

// The paths of the files that a script reads.
std::vector<std::string> files_named_in(const amber::Source& script);

using workflow::Input;

// Reads a module in any format and validates it, unless told not to. Any number of threads may call it.
Result<Input> load_input(const std::string& path, const InputFlags& flags, Session& session);

}  // namespace spvshrink::cli
