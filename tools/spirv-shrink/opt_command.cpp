#include <fmt/core.h>

#include "frame/input_flags.h"
#include "frame/stock_process.h"
#include "io/output.h"
#include "opt/pass_manager.h"
#include "plugin/catalog.h"
#include "subcommands.h"

namespace spvshrink::cli {
namespace {

std::string pass_overview(const std::vector<opt::Pass>& passes) {
  std::string text = "Passes:\n";
  const auto add_line = [&](const std::string& flag, std::string_view summary) {
    text += flag.size() < 32 ? fmt::format("  {:<32}{}\n", flag, summary)
                             : fmt::format("  {}\n{:34}{}\n", flag, "", summary);
  };
  for (const opt::Pass& pass : passes) add_line("--" + pass.name + pass.value_syntax, pass.summary);
  add_line("-O, -Os, any other --PASS", "spirv-opt's, run in a child process");
  add_line(std::string(opt::PassManager::kStockPrefix) + "PASS", "spirv-opt's, even where one of ours has that name");
  return text;
}

// An option of the same name would hide a plugin's pass.
Status check_no_pass_is_hidden(const Flags& flags, const std::vector<opt::Pass>& passes) {
  for (const opt::Pass& pass : passes)
    if (flags.declares("--" + pass.name))
      return Error{pass.origin + ": the pass name " + pass.name + " is taken by an option"};
  return {};
}

}  // namespace

Result<int> opt_command(Flags& flags, Session& session) {
  std::string in;
  std::string out;
  bool explain = false;
  InputFlags input_flags;
  std::vector<std::string> pass_flags;
  flags.describe("IN -o OUT [options] --PASS...", "Runs meaning-preserving passes in the order given.");
  flags.add_operand("IN", in);
  add_output_flag(flags, out);
  flags.add_switch("--explain", explain, "Say why each loop, phi, call or variable was or was not changed");
  flags.add_switch("--skip-validation", input_flags.no_validate, "The same as --no-validate");
  add_input_flags(flags, input_flags);
  flags.add_unknown(pass_flags);
  flags.add_footer(pass_overview(session.catalog().passes()));
  std::optional<opt::PassManager> passes;
  flags.add_check([&] { return check_no_pass_is_hidden(flags, session.catalog().passes()); });
  flags.add_check([&] { return passes.emplace(session.catalog().passes()).add(pass_flags); });
  if (const std::optional<int> status = flags.parse()) return *status;

  if (const Status writable = check_module_output(out); !writable) return writable.error();
  Result<Input> input = load_input(in, input_flags, session);
  if (!input) return input.error();

  opt::PassManager::Options options{input->admission ? std::optional(input->admission->rules) : std::nullopt};
  options.run_stock = [&](ir::WordSpan words, const std::vector<std::string>& stock_flags) {
    return run_stock_passes_in_child(words, stock_flags, input_flags.validator.target_env, {}, session.stop_token());
  };
  if (explain) options.explain = print_note;
  if (const Status ran = passes->run(input->module, options); !ran)
    return Error{io::input_name(in) + ": " + ran.error().message};
  if (session.stop_signal() != 0) return kExitError;
  if (const Status written = io::write_module(out, ir::serialize(input->module)); !written) return written.error();
  return kExitDone;
}

}  // namespace spvshrink::cli
