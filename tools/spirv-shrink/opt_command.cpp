#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "frame/input_flags.h"
#include "frame/stock_process.h"
#include "io/output.h"
#include "io/text_encoding.h"
#include "ir/text.h"
#include "opt/pass_manager.h"
#include "opt/stock_passes.h"
#include "oracle/stage_name.h"
#include "output/glsl_process.h"
#include "output/text_results.h"
#include "plugin/catalog.h"
#include "subcommands.h"
#include "support/files.h"
#include "workflow/subjects/case_files.h"

namespace spvshrink::cli {
namespace {

struct OptRequest {
  std::string in;
  std::string out;
  InputFlags input;
  std::vector<std::string> pass_flags;
  bool explain = false;
  bool preserve_bindings = false;
  bool preserve_interface = false;
  bool preserve_spec_constants = false;
  bool validate_after_all = false;
  bool print_all = false;
  bool time_report = false;
};

std::string pass_overview(const std::vector<opt::Pass>& passes) {
  std::string text = "Passes:\n";
  const auto add_line = [&](const std::string& flag, std::string_view summary) {
    text += flag.size() < 32 ? fmt::format("  {:<32}{}\n", flag, summary)
                             : fmt::format("  {}\n{:34}{}\n", flag, "", summary);
  };
  for (const opt::Pass& pass : passes) add_line("--" + pass.name + pass.value_syntax, pass.summary);
  add_line("-O, -Os, any other --PASS", "spirv-opt's, run in a child process");
  add_line(std::string(opt::PassManager::kStockPrefix) + "PASS", "spirv-opt's, even where one of ours has that name");
  add_line("-Oconfig=FILE", "The flags in FILE, in which # starts a comment");
  return text;
}

// An option of the same name would hide a plugin's pass.
Status check_no_pass_is_hidden(const Flags& flags, const std::vector<opt::Pass>& passes) {
  for (const opt::Pass& pass : passes)
    if (flags.declares("--" + pass.name))
      return Error{pass.origin + ": the pass name " + pass.name + " is taken by an option"};
  return {};
}

Status expand_config_files(std::vector<std::string>& arguments, FileLedger& files) {
  constexpr std::string_view kConfig = "-Oconfig=";
  std::vector<std::string> expanded;
  for (const std::string& argument : arguments) {
    if (!argument.starts_with(kConfig)) {
      expanded.push_back(argument);
      continue;
    }
    const std::string path = argument.substr(kConfig.size());
    files.reads(path);
    const Result<std::string> bytes = read_file(path, io::kMaxInputBytes);
    if (!bytes) return bytes.error();
    const Result<std::string> text = io::decode_text(*bytes);
    if (!text) return Error{path + ": not a list of flags"};
    std::istringstream words(*text);
    for (std::string word; words >> word;) {
      if (word.starts_with(kConfig)) return Error{path + ": -Oconfig may not stand in a configuration file"};
      if (word.starts_with('#')) {
        std::getline(words, word);
      } else {
        expanded.push_back(word);
      }
    }
  }
  arguments = std::move(expanded);
  return {};
}

void declare_opt_request(Flags& flags, OptRequest& request) {
  flags.describe("IN -o OUT [options] --PASS...", "Runs meaning-preserving passes in the order given.");
  flags.add_operand("IN", request.in);
  add_output_flag(flags, request.out);
  flags.reword("-o,--output", "The result: a binary, assembly (.spvasm), new GLSL (.frag, ...), or - for stdout");
  flags.add_switch("--explain", request.explain, "Say why each loop, phi, call or variable was or was not changed");
  flags.section("As in spirv-opt");
  flags.add_switch(opt::kPreserveBindings, request.preserve_bindings, "Keep resources that nothing uses");
  flags.add_switch(opt::kPreserveInterface, request.preserve_interface, "Keep inputs and outputs that nothing uses");
  flags.add_switch(opt::kPreserveSpecConstants, request.preserve_spec_constants,
                   "Keep specialization constants that nothing uses");
  flags.add_switch("--skip-validation", request.input.no_validate, "The same as --no-validate");
  flags.add_switch("--validate-after-all", request.validate_after_all, "Validate after every pass, within -O too");
  flags.add_switch("--print-all", request.print_all, "Print the module before each pass and after the last");
  flags.add_switch("--time-report", request.time_report, "Print the time of each step");
  const auto read_bound = [&request](const std::string& text) -> Status {
    constexpr uint32_t kLeastBound = 0x3FFFFF;
    uint32_t& bound = request.input.validator.max_id_bound;
    if (Status read = read_value(text, bound); !read) return read;
    return bound < kLeastBound ? Error{fmt::format("must be at least {}", kLeastBound)} : Status();
  };
  flags.add_custom("--max-id-bound", "N", read_bound, "Allow ids below N");
  add_input_flags(flags, request.input);
  flags.add_unknown(request.pass_flags);
}

Status add_passes(opt::PassManager& passes, OptRequest& request) {
  std::vector<std::string> flags = request.pass_flags;
  if (request.preserve_bindings) flags.emplace_back(opt::kPreserveBindings);
  if (request.preserve_interface) flags.emplace_back(opt::kPreserveInterface);
  if (request.preserve_spec_constants) flags.emplace_back(opt::kPreserveSpecConstants);
  request.input.validator.before_hlsl_legalization |= std::ranges::count(flags, "--legalize-hlsl") > 0;
  return passes.add(flags);
}

opt::PassManager::StockRunner stock_runner(const OptRequest& request, Session& session) {
  return [&](ir::WordSpan words, const std::vector<std::string>& stock_flags) {
    const ir::ValidatorOptions& rules = request.input.validator;
    std::vector<std::string> flags;
    if (rules.max_id_bound != 0) flags.push_back(fmt::format("--max-id-bound={}", rules.max_id_bound));
    if (request.validate_after_all) {
      flags.emplace_back("--validate-after-all");
      std::ranges::copy(ir::switches_in(rules), std::back_inserter(flags));
    }
    flags.insert(flags.end(), stock_flags.begin(), stock_flags.end());
    std::string listing;
    Result<ir::Words> result = run_stock_passes_in_child(words, flags, rules.target_env, {}, session.stop_token(),
                                                         request.print_all ? &listing : nullptr);
    // More passes may follow.
    if (!listing.empty()) print_note(listing.substr(0, listing.rfind("\n; IR after last pass")));
    return result;
  };
}

void print_listing(const std::string& heading, const ir::Module& module) {
  const Result<std::string> text = ir::disassemble(ir::serialize(module), {.friendly_names = true, .indent = false});
  print_note("; IR " + heading + "\n" + (text ? *text : "; " + text.error().message));
}

Status run_passes(const opt::PassManager& passes, LoadedModule& input, const OptRequest& request, Session& session) {
  opt::PassManager::Options options{input.admission ? std::optional(input.admission->rules) : std::nullopt};
  if (!input.admission && request.validate_after_all)
    options.validation = InputFlags{.validator = request.input.validator}.validation(session);
  options.run_stock = stock_runner(request, session);
  if (request.explain) options.explain = print_note;
  Stopwatch step;
  options.before_step = [&](const std::string& flags, bool is_stock, const ir::Module& module) {
    if (request.print_all && !is_stock) print_listing("before pass " + flags.substr(2), module);
    step = {};
  };
  if (request.time_report)
    options.after_step = [&](const std::string& flags) {
      print_note(fmt::format("{:9.3f} s  {}", step.seconds(), flags));
    };
  Status ran = passes.run(input.module, options);
  if (ran && request.print_all) print_listing("after last pass", input.module);
  return ran;
}

Result<int> write_as_glsl(const OptRequest& request, ir::WordSpan result, const std::string& binary, Session& session) {
  const io::SourceOptions& source = request.input.source;
  const Result<workflow::Glsl> glsl = glsl_writer(source.entry)(result, source.target_env, session.stop_token());
  if (glsl && !glsl->compiled) print_warning(request.out + ": " + glsl->compiled.error().message + "; use " + binary);
  return write_glsl(request.out, glsl ? Result<std::string>(glsl->text) : glsl.error(), binary,
                    oracle::stage_name(result, source.entry));
}

std::string size_of_module(ir::WordSpan words) {
  return counted(ir::count_instructions(words), "instruction") + " (" + counted(words.size_bytes(), "byte") + ")";
}

}  // namespace

Result<int> opt_command(Flags& flags, Session& session) {
  OptRequest request;
  declare_opt_request(flags, request);
  flags.add_footer(pass_overview(session.catalog().passes()));
  std::optional<opt::PassManager> passes;
  flags.add_check([&] { return check_no_pass_is_hidden(flags, session.catalog().passes()); });
  flags.add_check([&] { return add_passes(passes.emplace(session.catalog().passes()), request); });
  if (const Status expanded = expand_config_files(flags.arguments(), session.files()); !expanded)
    return expanded.error();
  if (const std::optional<int> status = flags.parse()) return *status;

  session.files().writes(request.out, "OUT");
  const bool becomes_glsl = io::is_new_glsl_path(request.out);
  const std::string module_path = becomes_glsl ? io::free_path_beside(request.out, ".spv") : request.out;
  Status writable = session.files().check();
  if (writable) writable = check_result_path(module_path, ir::Case());
  if (!writable) return writable.error();
  Result<LoadedModule> input = load_module(request.in, request.input, session);
  if (!input) return input.error();
  if (const Status ran = run_passes(*passes, *input, request, session); !ran)
    return Error{io::input_name(request.in) + ": " + ran.error().message};
  if (session.stop_signal() != 0) return kExitError;
  const ir::Words result = ir::serialize(input->module);
  if (const Status written = workflow::write_case(module_path, ir::Case(result), {.friendly_names = true}); !written)
    return written.error();
  if (isatty(STDERR_FILENO) != 0) print_note(size_of_module(input->words) + " -> " + size_of_module(result));
  return becomes_glsl ? write_as_glsl(request, result, module_path, session) : kExitDone;
}

}  // namespace spvshrink::cli
