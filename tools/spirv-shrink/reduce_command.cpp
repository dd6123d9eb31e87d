#include "shrink/shrinker.h"
#include "subcommands.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::cli {

Result<int> reduce_command(Flags& flags, Session& session) {
  ShrinkFlags shrink;
  workflow::ScriptSettings settings;
  std::optional<std::string> file_prefix;
  flags.describe("IN -o OUT [options] -- TEST [ARG...]",
                 "Shrinks a SPIR-V module while TEST exits with 0. The candidate's path replaces @@, or goes last.\n"
                 "IN is a binary, assembly, hex words, GLSL, HLSL, an Amber script or a Fossilize archive, or - for\n"
                 "stdin. OUT is always the best so far.");
  add_shrink_flags(flags, shrink);
  flags.add("--temp-file-prefix", "PREFIX", file_prefix, "Start candidates' paths with this; may be empty");
  flags.add_switch("--defined", settings.defined,
                   "Add no undefined behaviour, for a test that looks at the shader's results");
  flags.add("--with", "FILE", shrink.partners,
            "Shrink another stage from FILE with it; OUT and the candidates are .foz or .amber");
  flags.add_check([&]() -> Status {
    if (!shrink.partners.empty() && !becomes_pipeline(shrink))
      return Error{"--with needs a module for IN, and an OUT that is .foz or .amber"};
    return shrink.command.empty() ? Error{"TEST is missing"} : Status();
  });
  if (const std::optional<int> status = flags.parse()) return *status;

  Result<oracle::CommandLine> command = oracle::CommandLine::parse(shrink.command);
  if (!command) return Error{"cannot run the test: " + command.error().message};
  session.files().runs({*command});
  Result<workflow::Task> task = prepare_task(shrink, session);
  if (!task) return task.error();
  settings.test = oracle::Runner({*std::move(command)}, oracle::Runner::Place::AsScript);
  settings.test.limits = shrink.search.limits;
  settings.test.own_tmpdir = shrink.search.jobs.has_value();
  settings.test.file_prefix = file_prefix;
  settings.entry = shrink.search.input.source.entry;
  return run_task(*task, *workflow::script_subject(*task, settings, shrink.search.repetition), shrink);
}

}  // namespace spvshrink::cli
