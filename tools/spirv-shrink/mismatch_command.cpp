#include <fmt/core.h>

#include <algorithm>

#include "device/run_flags.h"
#include "device/worker.h"
#include "oracle/mismatch_test.h"
#include "oracle/script_test.h"
#include "reflect/entry_points.h"
#include "shrink/defined.h"
#include "shrink/shrinker.h"
#include "subcommands.h"
#include "transform/one_invocation.h"
#include "transform/zero_variables.h"

namespace spvshrink::cli {
namespace {

using analysis::definedness::Guard;
using oracle::MismatchTest;

struct MismatchRequest {
  ShrinkFlags shrink;
  RunFlags run;
  std::vector<std::string> against;
  double tolerance = 1e-4;
};

void declare_mismatch_request(Flags& flags, MismatchRequest& request) {
  flags.describe(
      "IN -o OUT [options] -- COMMAND @@ @out",
      "Shrinks a compute shader while it and what COMMAND makes of it give different results, or while two\n"
      "drivers disagree on it. No undefined behaviour is added. COMMAND may write @out in any input format.");
  flags.add("--against", "DEVICE|NAME=VALUE", request.against,
            "Run the second side on this device, or with this environment variable; COMMAND is then optional");
  flags.add("--tolerance", "X", request.tolerance,
            "Floats agree within X, relative to the larger or to 1 (default: 1e-4)");
  add_run_flags(flags, request.run);
  add_shrink_flags(flags, request.shrink, "1");
  flags.add_check([&request]() -> Status {
    const std::vector<std::string>& words = request.shrink.command;
    if (words.empty()) return request.against.empty() ? Error{"give a COMMAND, or --against"} : Status();
    const auto has_output = [](const std::string& word) { return word.find("@out") != std::string::npos; };
    return std::any_of(words.begin(), words.end(), has_output) ? Status() : Error{"COMMAND needs @out for its output"};
  });
}

Result<MismatchTest::Settings> mismatch_settings(const MismatchRequest& request, const ir::Context& input) {
  const SearchFlags& search = request.shrink.search;
  MismatchTest::Settings settings{
      .device = device_worker(request.run.device, {}),
      .inputs = request.run.inputs,
      .limits = {search.limits.seconds.value_or(oracle::kFirstRunTimeout), search.limits.memory_bytes},
      .tolerance = request.tolerance};
  const Result<ir::Index> entry = reflect::select_entry_point(input, search.input.source.entry);
  const Status fits = entry ? check_run_flags(settings.inputs, input) : entry.error();
  if (!fits) return Error{io::input_name(request.shrink.in) + ": " + fits.error().message};
  settings.entry = ir::EntryPoint(input[*entry]).name();
  settings.inputs.validate = !search.input.no_validate;

  if (!request.shrink.command.empty()) {
    Result<oracle::CommandLine> command = oracle::CommandLine::parse(request.shrink.command);
    if (!command) return Error{"cannot run the command: " + command.error().message};
    settings.command = *std::move(command);
  }
  std::string selector = request.run.device;
  Environment environment;
  for (const std::string& other : request.against) {
    const size_t equals = other.find('=');
    if (equals == std::string::npos) selector = other;
    if (equals != std::string::npos) environment.emplace_back(other.substr(0, equals), other.substr(equals + 1));
  }
  if (!request.against.empty()) settings.other_device = device_worker(selector, environment);
  return settings;
}

// The device refuses what is not valid for Vulkan anyway, but the finders do better if the validator tells them.
void validate_for_vulkan(reduce::Options& options, ir::WordSpan input) {
  if (!options.validation || !options.validation->target_env.empty()) return;
  ir::ValidatorOptions rules = *options.validation;
  rules.target_env = "vulkan1.3";
  if (!ir::validate(input, rules)) rules.scalar_block_layout = true;
  if (ir::validate(input, rules)) options.validation = rules;
}

// Takes a mismatch from the first run to the report.
class MismatchRun {
 public:
  MismatchRun(const MismatchRequest& request, Session& session, Shrinker& shrinker, MismatchTest::Settings settings)
      : request_(request), session_(session), shrinker_(shrinker), test_(std::move(settings)) {}

  Result<int> run(const ir::Context& input) {
    Result<int> confirmed = confirm();
    if (!confirmed || *confirmed != kExitDone) return confirmed;
    validate_for_vulkan(shrinker_.options(), shrinker_.input().words);
    if (const Status tried = try_one_workgroup(); !tried) return tried.error();

    const exec::Inputs& inputs = test_.settings().inputs;
    Result<analysis::definedness::Launch> launch = oracle::launch_for(input, inputs);
    if (!launch) return launch.error();
    const Guard guard(input, test_.settings().entry, *std::move(launch));
    // With one invocation nothing can race, so addresses need not stay distinct.
    for (const auto edit : {transform::keep_one_invocation, transform::zero_aggregates})
      if (const Status tried = try_first(edit, guard); !tried) return tried.error();
    keep_defined(shrinker_.options(), guard, ir::Context(shrinker_.input().module));

    const Result<reduce::Reduction> reduction = shrinker_.run(test_.as_test(), cost_);
    if (!reduction) return reduction.error();
    const Result<MismatchTest::Verdict> last =
        session_.stop_signal() == 0 ? compare(reduction->words) : MismatchTest::Verdict();
    if (last && last->differs) print_note("In the result, " + last->explanation + ".");
    report_remaining_hazards(guard, reduction->words);
    return kExitDone;
  }

 private:
  Result<MismatchTest::Verdict> compare(ir::WordSpan words) {
    ++cost_.calls;
    return test_.compare({words, 0, session_.stop_token()});
  }

  // Checks that the input shows a mismatch, and that this is not just an unsteady shader.
  Result<int> confirm() {
    const ir::Words& words = shrinker_.input().words;
    const std::string name = io::input_name(request_.shrink.in);
    MismatchTest::Verdict verdict;
    const auto run_once = [&](const reduce::Trial& trial) -> Result<bool> {
      const Stopwatch stopwatch;
      const Result<MismatchTest::Verdict> latest = compare(trial.words);
      if (!latest) return latest.error();
      cost_.seconds = std::max(cost_.seconds, stopwatch.seconds());
      if (!verdict.differs) verdict = *latest;
      return latest->differs;
    };
    const Result<bool> differs =
        oracle::repeated(run_once, request_.shrink.search.repetition)({words, 0, session_.stop_token()});
    if (!differs) return differs.error();
    if (session_.stop_signal() != 0) return kExitError;
    if (!*differs) {
      print_error(
          {name + ": no mismatch: " + (verdict.differs ? "it shows too rarely for --need" : verdict.explanation)});
      print_command_output(verdict.command_output);
      return verdict.failure == exec::Verdict::Done ? kExitError : exit_status_of(verdict.failure);
    }
    const Result<MismatchTest::Verdict> unsteady = test_.compare_with_itself({words, 0, session_.stop_token()});
    if (!unsteady) return unsteady.error();
    if (unsteady->differs)
      return Error{name + ": the shader disagrees with itself from run to run: " + unsteady->explanation};

    announce(verdict);
    test_.settings().limits.seconds =
        request_.shrink.search.limits.seconds.value_or(oracle::default_timeout(cost_.seconds));
    return kExitDone;
  }

  void announce(const MismatchTest::Verdict& verdict) {
    std::string names;
    for (const auto& device : test_.devices()) {
      names += (names.empty() ? "" : " against ") + device->description();
      // A hang on a GPU would fail the other jobs' runs too.
      if (device->is_hardware()) shrinker_.options().jobs = 1;
    }
    print_note(fmt::format("Running on {}.\nMismatch: {}.", names, verdict.explanation));
  }

  Status try_one_workgroup() {
    std::array<uint32_t, 3>& groups = test_.settings().inputs.groups;
    if (groups == exec::Inputs().groups) return {};
    groups = exec::Inputs().groups;
    const Result<MismatchTest::Verdict> verdict = compare(shrinker_.input().words);
    if (!verdict) return verdict.error();
    if (verdict->differs) print_note("One workgroup is enough: run the result without --groups.");
    if (!verdict->differs) groups = request_.run.inputs.groups;
    return {};
  }

  // Starts from the edited input if that still shows a mismatch. The edit is one that lets the guard admit more.
  Status try_first(void (*edit)(ir::Editor&), const Guard& guard) {
    const reduce::Options& options = shrinker_.options();
    if (options.target_function != ir::Id::None || options.keep_interface) return {};
    const ir::Context input(shrinker_.input().module);
    ir::Editor editor(input);
    edit(editor);
    if (!editor.changed()) return {};
    ir::Context edited(editor.finish());
    const ir::Words words = ir::serialize(edited.module());
    if (!guard.admits(edited) || (options.validation && !ir::validate(words, *options.validation))) return {};
    const Result<MismatchTest::Verdict> verdict = compare(words);
    if (!verdict) return verdict.error();
    if (verdict->differs) shrinker_.replace_input(std::move(edited).release());
    return {};
  }

  const MismatchRequest& request_;
  Session& session_;
  Shrinker& shrinker_;
  MismatchTest test_;
  FirstRun cost_{0, 0};
};

}  // namespace

Result<int> mismatch_command(Flags& flags, Session& session) {
  MismatchRequest request;
  declare_mismatch_request(flags, request);
  if (const std::optional<int> status = flags.parse()) return *status;

  Result<Shrinker> shrinker = Shrinker::prepare(request.shrink, session);
  if (!shrinker) return shrinker.error();
  const ir::Context input(shrinker->input().module);
  Result<MismatchTest::Settings> settings = mismatch_settings(request, input);
  if (!settings) return settings.error();
  return MismatchRun(request, session, *shrinker, *std::move(settings)).run(input);
}

}  // namespace spvshrink::cli
