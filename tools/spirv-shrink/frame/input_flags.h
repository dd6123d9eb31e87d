#pragma once

#include <optional>
#include <string>

#include "amber/shaders.h"
#include "frame/flags.h"
#include "frame/session.h"
#include "io/input.h"
#include "ir/case.h"

namespace spvshrink::cli {

// How every subcommand reads and checks its input.
struct InputFlags {
  ir::ValidatorOptions rules(Session& session) const;
  // The same, but nothing under --no-validate.
  std::optional<ir::ValidatorOptions> validation(Session& session) const;
  // The switches that were given for it, to pass on.
  std::vector<std::string> validation_words() const;
  amber::CompileOptions for_scripts(Session& session) const {
    return {source.target_env, !no_validate, &session.validators(), session.compiler()};
  }
  io::SourceOptions for_sources(const Session& session) const;

  io::SourceOptions source;  // --stage, --entry, -I, -D
  ir::ValidatorOptions validator;
  bool no_validate = false;
};

// Declares the flags, in sections of their own, but no operand.
void add_input_flags(Flags& flags, InputFlags& input);

// Declares a required -o.
void add_output_flag(Flags& flags, std::string& path);

// Refuses what cannot or must not be written, and warns of a misleading name.
Status check_result_path(const std::string& path, const ir::Case& result);

// Refuses the same for a picture or statistics, which are also entered in the ledger. `path` may be empty.
Status add_side_output(const std::string& path, const std::string& flag, Session& session);

// Validates it unless told not to, and warns of what it excuses.
Result<std::optional<ir::Admission>> admit(const ir::Case& input, const std::string& path, const InputFlags& flags,
                                           Session& session);

struct LoadedModule {
  ir::Module module;
  ir::Words words;
  std::optional<ir::Admission> admission;
};

// Reads a module in any format, and admits it.
Result<LoadedModule> load_module(const std::string& path, const InputFlags& flags, Session& session);

}  // namespace spvshrink::cli
