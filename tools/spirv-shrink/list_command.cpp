#include <fmt/core.h>

#include "plugin/catalog.h"
#include "subcommands.h"

namespace spvshrink::cli {
namespace {

std::string list_line(std::string_view kind, std::string_view name, std::string_view summary) {
  return fmt::format("{:<7}{:<30} {}\n", kind, name, summary);
}

}  // namespace

Result<int> list_command(Flags& flags, Session& session) {
  flags.describe(
      "[options]",
      "Lists the finders and the edits of a pipeline, which --finders chooses from, and the passes of `opt`.");
  if (const std::optional<int> status = flags.parse()) return *status;

  std::string text;
  for (const reduce::Finder& finder : session.catalog().finders())
    text += list_line("finder", finder.name, finder.summary);
  for (const ir::CaseFinder& finder : ir::kCaseFinders) text += list_line("edit", finder.name, finder.summary);
  for (const opt::Pass& pass : session.catalog().passes())
    text += list_line("pass", "--" + pass.name + pass.value_syntax, pass.summary);
  if (const Status printed = print_result(text); !printed) return printed.error();
  return kExitDone;
}

}  // namespace spvshrink::cli
