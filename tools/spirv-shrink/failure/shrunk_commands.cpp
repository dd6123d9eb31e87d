#include "failure/shrunk_commands.h"

#include <fmt/core.h>

#include <algorithm>

#include "frame/print.h"
#include "io/output.h"
#include "oracle/command/shell_words.h"
#include "oracle/reproduction.h"
#include "support/paths.h"

namespace spvshrink::cli {
namespace {

size_t count_arguments(const oracle::Chain& commands) {
  size_t count = 0;
  for (const oracle::CommandLine& line : commands) {
    const size_t in_first = line.first_is_shell_text ? oracle::split_shell_words(line.words[0]).words.size() : 1;
    count += line.words.size() + std::max<size_t>(in_first, 1) - 2;
  }
  return count;
}

std::string file_that_fails(const ShrinkFlags& flags) {
  if (!flags.needed_binary.empty()) return flags.needed_binary;
  return io::is_assembly_path(flags.best_so_far) ? flags.out : flags.best_so_far;
}

}  // namespace

void add_shrink_args_flag(Flags& flags, bool& given) {
  flags.add_switch("--shrink-args", given,
                   "Also drop the command's needless flags and passes, in turn with the module");
}

workflow::ShrunkCommandsEvent shrunk_commands_printer(const ShrinkFlags& flags, oracle::ToolSettings given) {
  return [&flags, given = std::move(given)](const oracle::Chain& least, const ir::Case& result) -> Status {
    oracle::ToolSettings tool = given;
    tool.runner = given.runner.with_commands(least);
    // A script around the shader is no file that the command takes.
    const bool in_file = io::is_replaceable(flags.out) && !(result.is_module() && has_extension(flags.out, ".amber"));
    const std::string name = in_file ? file_that_fails(flags) : oracle::kShaderStem + result.extension();
    const size_t needed = count_arguments(least);
    const size_t had = count_arguments(given.commands());
    // -O may have become several passes.
    const std::string comparison = needed < had ? fmt::format(" (the command had {})", had) : "";
    print_note(fmt::format("The failure needs {}{}{}:", counted(needed, "argument"), comparison,
                           in_file ? "" : ", with the result saved as " + name));
    const std::string text = oracle::typed_reproduction(tool, name, result);
    if (in_file && (flags.stats_json.empty() || io::is_replaceable(flags.stats_json))) return print_result(text + "\n");
    print_note(text);
    return {};
  };
}

}  // namespace spvshrink::cli
