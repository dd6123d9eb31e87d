#include "shrink/shrinker.h"
#include "subcommands.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::cli {

Result<int> reduce_command(Flags& flags, Session& session) {
  ShrinkFlags shrink;
  workflow::ScriptSettings settings;
  flags.describe("IN -o OUT [options] -- TEST [ARG...]",
                 "Shrinks a SPIR-V module while TEST exits with 0. The candidate's path replaces @@, or goes last.\n"
                 "IN is a binary, assembly, hex words, GLSL, HLSL or an Amber script, or - for stdin. OUT is always\n"
                 "the best so far.");
  add_shrink_flags(flags, shrink, "1");
  flags.add("--temp-file-prefix", "PREFIX", settings.test.file_prefix,
            "Start candidates' paths with this; may be empty");
  flags.add_switch("--defined", settings.defined,
                   "Add no undefined behaviour, for a test that looks at the shader's results");
  flags.add_check([&] { return shrink.command.empty() ? Error{"TEST is missing"} : Status(); });
  if (const std::optional<int> status = flags.parse()) return *status;

  Result<workflow::Task> task = prepare_task(shrink, session);
  if (!task) return task.error();
  Result<oracle::CommandLine> command = oracle::CommandLine::parse(shrink.command);
  if (!command) return Error{"cannot run the test: " + command.error().message};
  settings.command = *std::move(command);
  settings.test.limits = shrink.search.limits;
  settings.test.own_tmpdir = shrink.search.jobs.has_value();
  settings.entry = shrink.search.input.source.entry;
  const auto make_subject = [&](workflow::Task& part, const std::optional<oracle::Packaging>& packaging) {
    settings.test.packaging = packaging;
    return workflow::script_subject(part, settings, shrink.search.repetition);
  };
  return run_task(*task, make_subject, shrink);
}

}  // namespace spvshrink::cli
