#include "frame/input_flags.h"
#include "report/deps/loop_report.h"
#include "report/deps/report_builder.h"
#include "subcommands.h"

namespace spvshrink::cli {
namespace {

using report::DepsReport;

struct DepsFlags {
  std::string path;
  std::string format = "text";
  std::string direction;
  std::string check;
  bool loops = false;
  report::DepsQuery query;
  InputFlags input;
};

void add_deps_choice(Flags& flags, std::string name, const std::string& choices, std::string& value, std::string help,
                     const char* if_changed = nullptr) {
  const auto read = [choices, &value, if_changed](const std::string& text) -> Status {
    if (text.find('|') != std::string::npos || ("|" + choices + "|").find("|" + text + "|") == std::string::npos)
      return Error{"expected " + choices};
    if (if_changed != nullptr && !value.empty() && value != text) return Error{if_changed};
    value = text;
    return {};
  };
  flags.add_custom(std::move(name), choices, read, std::move(help));
}

void add_deps_flags(Flags& flags, DepsFlags& deps) {
  flags.describe("IN [options]", "Prints what depends on what: through values, memory, calls and control.");
  flags.add_operand("IN", deps.path);
  add_deps_choice(flags, "--format", "text|json|dot", deps.format, "How to print it (default: text)");
  flags.add("--slice", "ID|NAME|FILE:LINE", deps.query.slices, "Only what this depends on; may be repeated");
  add_deps_choice(flags, "--direction", "backward|forward|both", deps.direction,
                  "Of the slice; forward is what depends on it (default: backward)");
  add_deps_choice(flags, "--check", "timing|barriers", deps.check,
                  "Exit 2 if a texture value reaches a condition or an address, or a barrier is in divergent code",
                  "a run makes only one check");
  flags.add_switch("--uniformity", deps.query.uniformity, "Mark values and branches as uniform or divergent");
  flags.add_switch("--loops", deps.loops, "Show each loop's induction variables and memory dependences instead");
  add_input_flags(flags, deps.input);
  flags.add_check([&deps]() -> Status {
    if (deps.loops &&
        (!deps.check.empty() || !deps.query.slices.empty() || deps.query.uniformity || deps.format == "dot"))
      return Error{"--loops goes only with --format text or json"};
    if (!deps.direction.empty() && deps.query.slices.empty()) return Error{"--direction needs --slice"};
    if (!deps.check.empty() && !deps.query.slices.empty()) return Error{"--check and --slice exclude each other"};
    return {};
  });
}

std::string formatted_deps(const DepsReport& report, const std::string& format) {
  if (format == "json") return deps_as_json(report);
  return format == "dot" ? deps_as_dot(report) : deps_as_text(report);
}

}  // namespace

Result<int> deps_command(Flags& flags, Session& session) {
  DepsFlags deps;
  add_deps_flags(flags, deps);
  if (const std::optional<int> status = flags.parse()) return *status;
  deps.query.backward = deps.direction != "forward";
  deps.query.forward = deps.direction == "forward" || deps.direction == "both";

  deps.input.source.keep_lines = true;
  Result<LoadedModule> input = load_module(deps.path, deps.input, session);
  if (!input) return input.error();
  const ir::Context context(std::move(input->module));
  if (deps.loops) {
    const Status printed = print_result(
        (deps.format == "json" ? report::loops_as_json : report::loops_as_text)(report::loop_reports(context)));
    return printed ? Result<int>(kExitDone) : printed.error();
  }
  const auto check = deps.check == "timing" ? report::timing_report : report::barrier_report;
  const Result<DepsReport> report =
      deps.check.empty() ? report::graph_report(context, deps.query) : check(context, deps.query.uniformity);
  if (!report) return Error{deps.path + ": " + report.error().message};
  if (const Status printed = print_result(formatted_deps(*report, deps.format)); !printed) return printed.error();
  return report->findings && !report->findings->empty() ? kExitFound : kExitDone;
}

}  // namespace spvshrink::cli
