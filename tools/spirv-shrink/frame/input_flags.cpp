#include "frame/input_flags.h"

#include "support/stopwatch.h"

namespace spvshrink::cli {

void add_input_flags(Flags& flags, InputFlags& input) {
  flags.section("GLSL and HLSL input");
  flags.add("--stage", "STAGE", input.source.stage, "vert, frag, comp and so on (default: from the file's extension)");
  flags.add("--entry", "NAME", input.source.entry, "The entry point");
  flags.add("-I", "DIR", input.source.include_folders, "Look for #include files here");
  flags.add("-D", "NAME[=VALUE]", input.source.defines, "Define a macro");

  flags.section("Validation");
  const auto read_environment = [&input](const std::string& name) -> Status {
    if (!ir::is_target_env(name)) return Error{"'" + name + "' is not an environment such as vulkan1.1 or spv1.5"};
    input.source.target_env = input.validator.target_env = name;
    return {};
  };
  flags.add_custom("--target-env", "ENV", read_environment,
                   "Whose rules apply, such as vulkan1.1 (default: universal)");
  flags.add_switch("--no-validate", input.no_validate, "Never call the validator; take anything that parses");
  for (const ir::ValidatorSwitch& rule : ir::kValidatorSwitches)
    flags.add_switch(rule.flag, input.validator.*rule.member, rule.summary);
  flags.section("Options");
}

void add_output_flag(Flags& flags, std::string& path) {
  flags.add("-o,--output", "OUT", path, "The result: a binary, assembly if it ends in .spvasm, or - for stdout");
  flags.add_check([&path] { return path.empty() ? Error{"-o OUT is missing"} : Status(); });
}

Result<Input> load_input(const std::string& path, const InputFlags& flags) {
  Result<ir::Module> module = io::read_module(path, flags.source);
  if (!module) return module.error();
  Input input{*std::move(module)};
  input.words = ir::serialize(input.module);
  if (flags.no_validate) return input;

  const Stopwatch stopwatch;
  if (const Status valid = ir::validate(input.words, flags.validator); !valid)
    return Error{io::input_name(path) + ": invalid module: " + valid.error().message +
                 " (--no-validate takes it as it is)"};
  input.validator_seconds = stopwatch.seconds();
  return input;
}

}  // namespace spvshrink::cli
