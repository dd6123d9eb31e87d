#pragma once

#include <optional>
#include <string>
#include <vector>

#include "amber/writer/writer.h"
#include "report/evidence.h"
#include "shrink/search_flags.h"
#include "workflow/subjects/amber_script.h"

namespace spvshrink::cli {

// The command line of a subcommand that shrinks one module: IN -o OUT [options] -- COMMAND.
struct ShrinkFlags {
  std::string in;
  std::string out;
  std::vector<std::string> command;  // May be empty: the subcommand checks.
  std::optional<unsigned> target_function;
  std::string stats_json;
  std::string report;
  SearchFlags search;
  // What the subcommand reads and writes besides, so that no output replaces an input.
  std::vector<std::string> other_inputs;
  std::vector<std::string> other_outputs;
  std::string subcommand;  // With the program's name. It and the rest are for the command that resumes.
  std::vector<std::string> arguments;
  bool command_named_input = false;
};

// `default_jobs` is for --help, such as "all cores".
void add_shrink_flags(Flags& flags, ShrinkFlags& shrink, const std::string& default_jobs);

// For a subcommand that gives `run_task` evidence.
void add_report_flag(Flags& flags, ShrinkFlags& shrink);

// Loads and validates IN, which may be an Amber script, and checks that the outputs can be written. Signals are caught
// from here on.
Result<workflow::Task> prepare_task(const ShrinkFlags& flags, Session& session);

// For a command that was pasted as it failed, and so names IN. It says so.
void put_candidate_for_input(oracle::Chain& commands, ShrinkFlags& flags);

// Makes a module that was shrunk into an Amber script.
using ScriptWriter = std::function<Result<amber::WrittenScript>(ir::WordSpan result)>;

// For --report, once the subject has concluded.
using EvidenceSource = std::function<std::optional<report::Evidence>(const reduce::Reduction&)>;

// Runs the workflow while it keeps OUT and the user up to date, and gives the exit status. Without a writer, OUT can be
// named like a script only if the input is one.
Result<int> run_task(workflow::Task& task, const workflow::SubjectMaker& make_subject, const ShrinkFlags& flags,
                     const EvidenceSource& gather_evidence = {}, const ScriptWriter& write_script = {});

// Prints it, and gives the exit status.
int explain_refusal(const workflow::Refusal& refusal, const std::string& in);

}  // namespace spvshrink::cli
