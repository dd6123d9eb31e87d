#pragma once

#include <functional>

#include "amber/writer/writer.h"
#include "oracle/repeat.h"
#include "oracle/tool.h"
#include "report/findings.h"
#include "report/wrong_result.h"
#include "workflow/subjects/case_files.h"
#include "workflow/subjects/readable_forms.h"

namespace spvshrink::triage {

// A triage is there to fill a report, and speaks in its terms.
using namespace report;

constexpr double kDefaultTimeout = 20;
constexpr uint64_t kDefaultMaxBytes = uint64_t{64} << 20;

// Our `run` on one side's device, to find how its driver fails.
struct DriverTool {
  oracle::ToolSettings tool;
  std::string device;
  amber::ScriptMaker write_script;
  std::optional<exec::Job> job;  // What it executes, unless it only compiles.
};

// For a triage of wrong results.
struct Comparing {
  oracle::MismatchSettings test;  // For any input, so without an entry point.
  Recheck recheck;
  std::function<Recheck(const oracle::Chain&)> recheck_with;  // For commands that were shrunk.
  std::vector<DriverTool> drivers;
  // A quicker test, on kept devices or on none. Only if it shows a mismatch does the input get to `test`.
  std::optional<oracle::MismatchSettings> screening;
};

struct FuzzProgress {
  size_t shaders = 0;  // Of all runs.
  double per_second = 0;
  size_t buckets = 0;
  double seconds_without_news = 0;  // Since the last new bucket, or the start.
  bool is_last = false;
};

// For a triage of generated shaders.
struct Fuzzing {
  uint64_t seed = 0;
  std::optional<uint64_t> count;                      // Of all runs and shards together.
  std::optional<std::chrono::duration<double>> time;  // For this run, with its reductions.
  std::vector<exec::ExecutorFactory> devices;         // The shaders use only what all of them support.
  uint64_t data_steps_of_mutants = 0;                 // A real shader needs a search for data.
  std::function<void(const FuzzProgress&)> on_progress;
};

struct Settings {
  // For one run on an input.
  double timeout() const { return tool.runner.limits.seconds.value_or(usual_timeout); }
  oracle::ToolSettings timed_tool() const {
    oracle::ToolSettings timed = tool;
    timed.runner.limits.seconds = timeout();
    return timed;
  }

  std::vector<std::string> places;  // Folders or files.
  std::string report;
  Shard shard;

  oracle::ToolSettings tool;
  double usual_timeout = kDefaultTimeout;  // If the tool has no time limit.
  std::vector<std::string> passes;         // What @passes is drawn from, if the command has it.
  std::optional<exec::Job> executed_job;   // If the tool executes shaders: one with undefined behaviour proves nothing.
  std::string command;                     // As the user would type it, with @@ for the shader.
  std::string driver;                      // The device and its driver's version, if the command uses one.
  uint64_t driver_build = 0;               // It changes when the driver is built anew.
  amber::ScriptMaker write_script;         // With it, each bucket gets an Amber script.
  workflow::GlslWriter write_glsl;         // With it, a bucket gets GLSL if that shows the failure too.
  oracle::Repetition repetition;
  std::optional<Comparing> comparing;  // With it, `tool` may have no command.
  std::optional<Fuzzing> fuzzing;      // With it, `places` are optional, and have shaders to mutate.

  workflow::ReadOptions reading{.max_bytes = kDefaultMaxBytes};
  bool skip_invalid = false;  // Otherwise the validator only helps to choose what is shrunk.

  bool environment_is_ours = false;  // The user named none, so a recorded pipeline is held to what it obeys.
  // `jobs` and `stop` are for the whole triage; the limits are for each reduction.
  reduce::Options search;
  // These three are as in `workflow::Task`.
  bool smallest = false;
  bool no_undef = false;
  ir::ValidatorOptions rules_for_faults;
  bool shrinks_commands = false;  // In turn with each bucket's shader.

  // Optional. They run on any thread, one at a time.
  std::function<void(size_t done, size_t total)> on_input;  // Counts only what is new.
  std::function<void(const Bucket&)> on_bucket;
  std::function<void(const std::string&)> on_note;
  std::function<void(const std::string&)> on_warning;
};

// Runs the command on every input that the report does not know yet, shrinks each new bucket, and writes the report.
// If asked to stop, it writes what it has, and the findings are not `complete`.
Result<Findings> run_triage(const Settings& settings);

// Joins the reports of all shards of one triage. It runs no command, and needs neither the tool nor the inputs.
Result<Findings> merge_reports(const std::vector<std::string>& shards, const std::string& report);

}  // namespace spvshrink::triage
