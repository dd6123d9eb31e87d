#include "oracle/mismatch/translation.h"

#include "exec/pipeline/vulkan_form.h"
#include "io/hex_words.h"
#include "io/input.h"
#include "oracle/stage_name.h"
#include "support/files.h"
#include "support/foreign_text.h"

namespace spvshrink::oracle {

Translator translator_for(Runner runner, ProcessLimits limits, std::string entry, io::SourceCompiler compiler) {
  runner.limits = limits;
  runner.entry = std::move(entry);
  return [runner = std::move(runner),
          compiler = std::move(compiler)](const reduce::Trial& trial) -> Result<Translation> {
    using Ending = Translation::Ending;
    const Result<Run> run = runner.run(trial.candidate, trial.cancel);
    if (!run) return Error{"cannot run the command: " + run.error().message};
    const ProcessResult& process = run->process;
    const auto none = [&](Ending ending, std::string reason) {
      return Translation{.ending = ending, .reason = std::move(reason), .output = process.out + process.err};
    };
    if (!process.succeeded())
      return none(process.ending == ProcessResult::Ending::TimedOut ? Ending::TimedOut : Ending::Failed,
                  (run->step == 0 ? "the command " : "a --then ") + describe_ending(process) +
                      ", and `spirv-shrink crash` keeps that");
    const Result<std::string> bytes = read_file(run->last_output, io::kMaxInputBytes);
    if (!bytes) return none(Ending::NothingWritten, "the command wrote nothing to @out");
    // It takes parsing the candidate, and few commands need it.
    const std::string stage = io::may_be_source(*bytes) ? stage_name(trial.candidate.words(), runner.entry) : "";
    const std::string name = "@out" + std::string(after(last_part(run->last_output, '/'), kOutputModuleFile));
    Result<ir::Module> module = io::decode_module(*bytes, name, {.stage = stage, .compiler = compiler});
    // The translation of a module for OpenGL is often for OpenGL too.
    if (!module && !stage.empty() &&
        exec::in_vulkan_form(ir::Context(*ir::parse(trial.candidate.words())), exec::Unbound::Leave))
      if (Result<ir::Module> other =
              io::decode_module(*bytes, name, {.stage = stage, .target_env = "opengl4.5", .compiler = compiler}))
        module = std::move(other);
    if (!module) return none(Ending::Unreadable, module.error().message);
    const bool is_source = io::may_be_source(*bytes) && !io::looks_like_hex_words(*bytes);
    return Translation{.module = *std::move(module), .is_compiled_here = is_source, .source = is_source ? *bytes : ""};
  };
}

}  // namespace spvshrink::oracle
