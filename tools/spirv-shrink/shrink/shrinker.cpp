#include "shrink/shrinker.h"

#include <algorithm>

#include "io/output.h"
#include "shrink/progress_display.h"
#include "shrink/run_report.h"
#include "shrink/test_checks.h"
#include "support/deadline.h"
#include "support/files.h"

namespace spvshrink::cli {
namespace {

bool defines_function(const ir::Module& module, ir::Id id) {
  return std::any_of(module.instructions.begin(), module.instructions.end(), [&](const ir::Instruction& instruction) {
    return instruction.is(ir::Op::OpFunction) && instruction.result == id;
  });
}

Status check_outputs(const ShrinkFlags& flags) {
  if (Status writable = io::check_output(flags.out); !writable || flags.stats_json.empty()) return writable;
  for (const std::string& module : {flags.in, flags.out})
    if (is_same_file(flags.stats_json, module))
      return Error{flags.stats_json + ": --stats-json would overwrite a module"};
  return io::check_output(flags.stats_json);
}

}  // namespace

void add_shrink_flags(Flags& flags, ShrinkFlags& shrink, const std::string& default_jobs) {
  flags.add_operand("IN", shrink.in);
  flags.add_command(shrink.command);
  add_output_flag(flags, shrink.out);
  flags.add("--stats-json", "FILE", shrink.stats_json, "Write sizes, calls and times as JSON");
  add_search_flags(flags, shrink.search, default_jobs);
  flags.section("The search");
  flags.add("--target-function", "ID", shrink.target_function, "Change only the body of the function with this id");
  flags.section("Options");
}

Result<Shrinker> Shrinker::prepare(const ShrinkFlags& flags, Session& session) {
  if (const Status writable = check_outputs(flags); !writable) return writable.error();
  Result<Input> input = load_input(flags.in, flags.search.input);
  if (!input) return input.error();
  Result<reduce::Options> options = search_options(flags.search, session);
  if (!options) return options.error();
  // As in spirv-reduce, 0 means all functions.
  options->target_function = ir::Id{flags.target_function.value_or(0)};
  if (options->target_function != ir::Id::None && !defines_function(input->module, options->target_function))
    return Error{io::input_name(flags.in) + ": --target-function: no function has the id " +
                 std::to_string(ir::raw(options->target_function))};
  return Shrinker(flags, session, *std::move(input), *std::move(options));
}

Result<reduce::Reduction> Shrinker::run(const reduce::Test& test, FirstRun first_run) {
  const std::string& out = flags_->out;
  const bool replaceable = io::is_replaceable(out);
  if (replaceable) {
    if (const Status saved = io::write_module(out, input_.words); !saved) return saved.error();
    options_.on_improvement = [&out](ir::WordSpan best) { return io::write_module(out, best); };
  }

  const reduce::Test judge = oracle::repeated(test, flags_->search.repetition);
  const Deadline deadline(options_.stop, time_left());
  TestChecks checks(judge, options_, first_run.seconds);
  if (const Status checked = checks.before_search(input_.words, deadline.token()); !checked) return checked.error();

  Result<reduce::Reduction> reduction = search(checks.search_test());
  if (!reduction) return reduction;
  if (const Status saved = replaceable ? Status() : io::write_module(out, reduction->words); !saved)
    return saved.error();

  size_t calls_left = options_.step_limit.value_or(SIZE_MAX);
  calls_left -= std::min(calls_left, reduction->statistics.calls);
  if (reduction->ending == reduce::Ending::TimeLimit) calls_left = std::min<size_t>(calls_left, 1);
  if (reduction->words == input_.words) calls_left = 0;
  if (const Status checked = checks.after_search(reduction->words, calls_left); !checked) return checked.error();

  const RunReport report{input_, *reduction, options_.jobs, first_run.calls + checks.calls(), session_->seconds()};
  print_summary(report, out);
  if (!flags_->stats_json.empty())
    if (const Status saved = write_statistics(report, flags_->stats_json); !saved) return saved.error();
  return reduction;
}

std::optional<std::chrono::duration<double>> Shrinker::time_left() const {
  if (!options_.max_time) return std::nullopt;
  return std::chrono::duration<double>(std::max(0.0, options_.max_time->count() - session_->seconds()));
}

Result<reduce::Reduction> Shrinker::search(const reduce::Test& test) {
  ProgressDisplay display(input_.module.instructions.size());
  reduce::Options options = options_;
  options.max_time = time_left();
  // The step limit covers the check of the result, so the search leaves a call for it.
  if (options.step_limit > size_t{1}) --*options.step_limit;
  options.on_progress = [&display](const reduce::Progress& progress) { display.update(progress); };
  return reduce::reduce(std::move(input_.module), test, options);
}

}  // namespace spvshrink::cli
