#pragma once

#include <optional>
#include <string>
#include <vector>

#include "amber/writer/writer.h"
#include "report/evidence.h"
#include "shrink/pipeline_flags.h"
#include "shrink/search_flags.h"
#include "workflow/workflow.h"

namespace spvshrink::cli {

// What a subcommand's result is.
enum class Makes : uint8_t {
  SameFormat,
  SameFormatOrScript,  // A module becomes an Amber script if OUT is named so.
  ModuleOfAnyInput,    // The same, and of a script or an archive it takes one shader.
};

// The command line of a subcommand that shrinks one input: IN -o OUT [options] -- COMMAND.
struct ShrinkFlags {
  std::string in;
  ArchiveChoice archive;
  std::string out;
  std::vector<std::string> partners;  // These two count only where IN `becomes_pipeline`.
  exec::Inputs inputs;                // Its features and specialization.
  std::vector<std::string> command;   // May be empty: the subcommand checks.
  std::optional<unsigned> target_function;
  std::string stats_json;
  std::string report;
  SearchFlags search;
  Makes makes = Makes::SameFormat;
  std::string best_so_far;    // OUT, or a file beside it if the result is to get another format.
  std::string needed_binary;  // Beside an OUT whose assembly does not show the failure.

  std::string subcommand;  // With the program's name. It and the rest are for the command that resumes.
  std::vector<std::string> arguments;
  bool command_named_input = false;
};

// Whether IN is a module that is shrunk as a whole pipeline, in the format of OUT.
bool becomes_pipeline(const ShrinkFlags& flags);

void add_shrink_flags(Flags& flags, ShrinkFlags& shrink);

// For a subcommand that gives `run_task` evidence.
void add_report_flag(Flags& flags, ShrinkFlags& shrink);

// Loads and validates IN, and checks the outputs against the ledger, which must have the subcommand's other files.
// Signals are caught from here on.
Result<workflow::Task> prepare_task(ShrinkFlags& flags, Session& session);

// Makes a module that was shrunk into an Amber script.
using ScriptWriter = std::function<Result<amber::WrittenScript>(ir::WordSpan result)>;

// For --report, once the subject has concluded.
using EvidenceSource = std::function<std::optional<report::Evidence>(const reduce::Reduction&)>;

// Runs the workflow while it keeps OUT and the user up to date, and gives the exit status.
Result<int> run_task(workflow::Task& task, workflow::Subject& subject, ShrinkFlags& flags,
                     const EvidenceSource& gather_evidence = {}, const ScriptWriter& write_script = {});

// Prints it, and gives the exit status.
int explain_rejection(const workflow::Rejection& rejection, const std::string& in);

}  // namespace spvshrink::cli
