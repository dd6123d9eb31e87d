#include <fmt/core.h>
#include <unistd.h>

#include "failure/tool_flags.h"
#include "oracle/command/output_text.h"
#include "report/report_folder.h"
#include "subcommands.h"
#include "triage/triage.h"

namespace spvshrink::cli {
namespace {

struct TriageRequest {
  triage::Settings settings;
  std::vector<std::string> command;
  ToolFlags tool;
  SearchFlags search;
  bool merge = false;
};

Status read_shard(const std::string& text, report::Shard& shard) {
  const bool numbers = read_value(std::string(oracle::before(text, "/")), shard.index) &&
                       read_value(std::string(oracle::after(text, "/")), shard.count);
  if (numbers && shard.index >= 1 && shard.index <= shard.count) return {};
  return Error{"'" + text + "' is not K/N with K from 1 to N"};
}

Status check_triage_request(const TriageRequest& request) {
  if (request.settings.places.empty()) return Error{"DIR is missing"};
  if (request.settings.report.empty()) return Error{"-o REPORT is missing"};
  if (!request.merge) return check_tool_flags(request.tool, request.command, request.search);
  return request.settings.shard.count > 1 ? Error{"--merge takes all shards, so it takes no --shard"} : Status();
}

void declare_triage_request(Flags& flags, TriageRequest& request) {
  triage::Settings& settings = request.settings;
  flags.describe(
      "DIR... -o REPORT [options] (-- COMMAND [ARG...] | --vulkan | --merge)",
      "Runs COMMAND on every shader below DIR, buckets the failures by signature and shrinks the smallest of\n"
      "each bucket. A rerun does only what is new. Here --timeout defaults to 20 seconds for an input, and\n"
      "--step-limit and --max-time are for each bucket.");
  flags.add_operand_list(settings.places);
  flags.add_command(request.command);
  flags.add("-o,--output", "REPORT", settings.report, "The folder for index.html, report.json and the buckets");
  flags.add_custom(
      "--max-size", "SIZE", [&settings](const std::string& text) { return read_byte_size(text, settings.max_bytes); },
      "Skip larger files: MiB, or such as 500K (default: 64)");
  flags.add_custom(
      "--shard", "K/N", [&settings](const std::string& text) { return read_shard(text, settings.shard); },
      "Take only the Kth of N parts of the inputs, counting from 1");
  flags.add_switch("--merge", request.merge, "Each DIR is a shard's report: join them, running nothing");
  add_tool_flags(flags, request.tool);
  add_search_flags(flags, request.search, "all cores");
  flags.add_check([&request] { return check_triage_request(request); });
}

// A terminal gets one line that is redrawn, and a log a line now and then.
void show_triage_progress(triage::Settings& settings, const Session& session) {
  const bool terminal = isatty(STDERR_FILENO) != 0;
  settings.on_input = [&session, terminal, shown_at = 0.0, shown = false](size_t done, size_t total) mutable {
    if (done < total && session.seconds() - shown_at < (terminal ? 0.1 : 10)) return;
    shown_at = session.seconds();
    print_note(fmt::format("{}Ran {} of {} in {:.1f} s", terminal && std::exchange(shown, true) ? "\033[A\033[K" : "",
                           done, counted(total, "new input"), shown_at));
  };
  settings.on_bucket = [](const report::Bucket& bucket) {
    print_note(fmt::format("Shrank {} -> {}: {}", bucket.shrunk->instructions_before,
                           counted(bucket.shrunk->instructions_after, "instruction"), bucket.signature));
    if (bucket.shrunk->empty_shader_fails)
      print_warning("the command fails in the same way on an empty shader; does it look at its input?");
  };
  settings.on_note = [](const std::string& note) { print_note(note); };
}

Result<report::Findings> triage_inputs(TriageRequest& request, Session& session) {
  apply_vulkan_rules(request.tool, request.search);
  Result<reduce::Options> search = search_options(request.search, session);
  if (!search) return search.error();
  Result<ChosenTool> chosen = choose_tool(request.tool, request.command, request.search, session);
  if (!chosen) return chosen.error();

  triage::Settings& settings = request.settings;
  settings.search = *std::move(search);
  settings.search.jobs = chosen->jobs;
  settings.tool = chosen->settings;
  settings.tool.files = oracle::files_of(settings.tool);  // Once, since the report may grow among them.
  settings.driver = chosen->driver;
  settings.write_script = chosen->write_script;
  settings.scripts = request.search.input.for_scripts(session);
  settings.command = chosen->text;
  settings.no_undef = request.search.no_undef;
  settings.repetition = request.search.repetition;
  settings.source = request.search.input.source;
  settings.skip_invalid = request.tool.vulkan;  // A driver may do anything with an invalid module.
  show_triage_progress(settings, session);
  return triage::run_triage(settings);
}

void print_triage_summary(const report::Findings& findings, const std::string& report) {
  using Kind = report::Outcome::Kind;
  const std::vector<report::Bucket> buckets = report::buckets_of(findings);
  print_note(fmt::format("{}: {} passed, {} skipped, {} failed in {}", counted(findings.inputs.size(), "input"),
                         count_inputs(findings, Kind::Passed), count_inputs(findings, Kind::Skipped),
                         count_inputs(findings, Kind::Failed), counted(buckets.size(), "bucket")));
  for (const report::Bucket& bucket : buckets)
    print_note(fmt::format("{:7}  {}{}", bucket.inputs.size(), bucket.signature, bucket.weak ? " (weak)" : ""));
  for (const report::Bucket& bucket : buckets) {
    if (bucket.same_trigger.empty() || bucket.same_trigger.front() < bucket.signature) continue;
    print_note("These ended at the same trigger, and may be one bug:\n         " + bucket.signature);
    for (const std::string& other : bucket.same_trigger) print_note("         " + other);
  }
  if (!findings.complete) print_note("Stopped early. The same command goes on from here.");
  print_note(fmt::format("Report: {}{}{}", report, report.ends_with('/') ? "" : "/", report::kPageFile));
}

}  // namespace

Result<int> triage_command(Flags& flags, Session& session) {
  TriageRequest request;
  declare_triage_request(flags, request);
  if (const std::optional<int> status = flags.parse()) return *status;
  const Result<report::Findings> findings =
      request.merge ? triage::merge_reports(request.settings.places, request.settings.report)
                    : triage_inputs(request, session);
  if (!findings) return findings.error();
  print_triage_summary(*findings, request.settings.report);
  return kExitDone;
}

}  // namespace spvshrink::cli
