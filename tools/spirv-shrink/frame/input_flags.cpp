#include "frame/input_flags.h"

#include "frame/print.h"
#include "io/output.h"
#include "workflow/subjects/case_files.h"

namespace spvshrink::cli {

ir::ValidatorOptions InputFlags::rules(Session& session) const {
  ir::ValidatorOptions given = validator;
  given.workers = &session.validators();
  return given;
}

std::optional<ir::ValidatorOptions> InputFlags::validation(Session& session) const {
  return no_validate ? std::nullopt : std::optional(rules(session));
}

io::SourceOptions InputFlags::for_sources(const Session& session) const {
  io::SourceOptions options = source;
  options.compiler = session.compiler();
  return options;
}

std::vector<std::string> InputFlags::validation_words() const {
  std::vector<std::string> words = ir::switches_in(validator);
  if (no_validate) words.insert(words.begin(), "--no-validate");
  return words;
}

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
                   "Whose rules apply, such as vulkan1.1 (default for shrinking: the strictest that the input obeys)");
  flags.add_switch("--no-validate", input.no_validate,
                   "Take an invalid input. Shrinking adds no other validation error, unless --smallest");
  flags.add_check([&input] {
    input.source.carries_misfits = input.no_validate;
    return Status();
  });
  for (const ir::ValidatorSwitch& rule : ir::kValidatorSwitches)
    flags.add_switch(rule.flag, input.validator.*rule.member, rule.summary);
  flags.section("Options");
}

void add_output_flag(Flags& flags, std::string& path) {
  flags.add("-o,--output", "OUT", path,
            "The result: a binary, assembly (.spvasm), new GLSL (.frag, ...), .amber, .foz, or - for stdout");
  flags.add_check([&path] { return path.empty() ? Error{"-o OUT is missing"} : Status(); });
}

Status check_result_path(const std::string& path, const ir::Case& result) {
  Status writable = workflow::check_case_output(path, result);
  if (const std::optional<std::string> warning = io::misleading_name(path); writable && warning)
    print_warning(*warning);
  return writable;
}

Status add_side_output(const std::string& path, const std::string& flag, Session& session) {
  if (path.empty()) return {};
  session.files().writes(path, flag);
  if (Status spared = session.files().check(); !spared) return spared;
  return amber::is_script(path) ? Error{path + ": is an Amber script, which " + flag + " never replaces"}
                                : io::check_output(path);
}

Result<std::optional<ir::Admission>> admit(const ir::Case& input, const std::string& path, const InputFlags& flags,
                                           Session& session) {
  if (flags.no_validate) return std::optional<ir::Admission>();
  Result<ir::Admission> admitted = workflow::admit_stages(input, *flags.validation(session));
  if (!admitted)
    return Error{io::input_name(path) + ": " + admitted.error().message + " (--no-validate takes it as it is)"};
  if (admitted->excused)
    print_warning(io::input_name(path) +
                  ": its debug instructions are invalid, so only the rest is validated: " + *admitted->excused);
  return std::optional(*std::move(admitted));
}

Result<LoadedModule> load_module(const std::string& path, const InputFlags& flags, Session& session) {
  Result<ir::Module> module = io::read_module(path, flags.for_sources(session));
  if (!module) return module.error();
  ir::Case input(ir::serialize(*module));
  Result<std::optional<ir::Admission>> admission = admit(input, path, flags, session);
  if (!admission) return admission.error();
  return LoadedModule{*std::move(module), std::move(input.stages.front().words), *std::move(admission)};
}

}  // namespace spvshrink::cli
