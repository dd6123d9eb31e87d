#include "oracle/mismatch/mismatch_test.h"

#include <algorithm>
#include <cmath>

#include "io/input.h"
#include "oracle/stage_name.h"
#include "support/files.h"
#include "support/temp_folder.h"

namespace spvshrink::oracle {

Executors MismatchTest::executors(unsigned worker) {
  const std::scoped_lock lock(mutex_);
  while (executors_.size() <= worker)
    executors_.push_back(
        {settings_.device(), settings_.other_device ? settings_.other_device() : nullptr, settings_.reference()});
  const Owned& owned = executors_[worker];
  return {*owned.first, owned.second ? *owned.second : *owned.first, *owned.reference};
}

Result<MismatchVerdict> MismatchTest::transform(const reduce::Trial& trial, exec::Stage& stage) const {
  const Result<TempFolder> folder = TempFolder::create();
  if (!folder) return folder.error();
  const std::string in = folder->file("in.spv");
  const std::string out = folder->file("out.spv");
  if (const Status written = write_file(in, bytes_of(trial.words)); !written) return written.error();
  // It takes parsing the candidate, and few commands need it.
  const auto stage_if = [&](bool is_needed) { return is_needed ? stage_name(trial.words, settings_.entry) : ""; };
  Command command = settings_.command->with_paths(in, out, stage_if(settings_.command->count(kStageMarker) > 0));
  command.limits = settings_.limits;
  command.merge_output = true;
  command.environment.emplace(command.environment.begin(), "TMPDIR", folder->path());
  const Result<ProcessResult> result = run_process(command, trial.cancel);
  if (!result) return Error{"cannot run the command: " + result.error().message};

  MismatchVerdict verdict{.timed_out = result->ending == ProcessResult::Ending::TimedOut,
                          .command_output = result->out};
  const Result<std::string> bytes = read_file(out, io::kMaxInputBytes);
  if (!result->succeeded()) {
    verdict.explanation = "the command " + describe_ending(*result) + ", and `spirv-shrink crash` keeps that";
  } else if (!bytes) {
    verdict.explanation = "the command wrote nothing to @out";
  } else if (const Result<ir::Module> module =
                 io::decode_module(*bytes, "@out", {.stage = stage_if(io::may_be_source(*bytes))});
             !module) {
    verdict.explanation = module.error().message;
  } else {
    stage.words = ir::serialize(*module);
    // A cross-compiler keeps the chosen entry point, under a name of its own.
    const auto is_entry = [](const ir::Instruction& instruction) { return instruction.is(ir::Op::OpEntryPoint); };
    if (std::count_if(module->instructions.begin(), module->instructions.end(), is_entry) == 1) stage.entry.clear();
  }
  return verdict;
}

exec::Job MismatchTest::job_for(const reduce::Trial& trial) const {
  exec::Job job{{{{trial.words.begin(), trial.words.end()}, settings_.entry, settings_.spec}}, settings_.inputs};
  job.stages.insert(job.stages.end(), settings_.partners.begin(), settings_.partners.end());
  if (settings_.limits.seconds) job.inputs.timeout = std::chrono::duration<double>(*settings_.limits.seconds);
  return job;
}

Result<std::pair<exec::Job, std::optional<exec::Stage>>> MismatchTest::sides(const reduce::Trial& trial) const {
  std::optional<exec::Stage> transformed;
  if (settings_.command) {
    const Result<MismatchVerdict> verdict =
        transform(trial, transformed.emplace(exec::Stage{.entry = settings_.entry, .spec = settings_.spec}));
    if (!verdict || transformed->words.empty()) return verdict ? Error{verdict->explanation} : verdict.error();
  }
  return std::pair(job_for(trial), std::move(transformed));
}

Result<MismatchVerdict> MismatchTest::with_comparison(const reduce::Trial& trial, const Judge& judge) {
  std::optional<exec::Stage> transformed;
  if (settings_.command) {
    Result<MismatchVerdict> verdict =
        transform(trial, transformed.emplace(exec::Stage{.entry = settings_.entry, .spec = settings_.spec}));
    if (!verdict || transformed->words.empty()) return verdict;
    if (!settings_.other_device && std::ranges::equal(transformed->words, trial.words))
      return MismatchVerdict{MismatchVerdict::Kind::Agree, "the command leaves the module as it is"};
  }
  Comparison comparison(executors(trial.worker), job_for(trial), std::move(transformed), trial.cancel);
  return judge(comparison);
}

Result<MismatchVerdict> MismatchTest::follow_rules(Comparison& comparison) const {
  return on_reference_ ? comparison.on_reference(rules_) : comparison.on_devices(rules_);
}

Result<MismatchVerdict> MismatchTest::choose_rules(Comparison& input, const std::stop_token& cancel) {
  // Beyond this the reference is not waited for, unless it is one of the sides.
  constexpr double kSecondsForAdvice = 30;
  const Executors all = executors();
  const Status opened = all.first.start(cancel);
  if (!opened && (settings_.needs_device || settings_.other_device)) return opened.error();
  has_device_ = opened && !(all.first.is_reference() && all.second.is_reference());
  reference_is_a_side_ = !has_device_ || all.first.is_reference() || all.second.is_reference();
  rules_ = {.allows_undefined = settings_.allow_undefined,
            .counts_undefined_output = !has_device_,
            .counts_subgroup_differences = !settings_.needs_sure_fault && !reference_is_a_side_,
            .tolerance = settings_.tolerance.value_or(0),
            .blind_tolerance = settings_.tolerance.value_or(kDefaultTolerance),
            .reference_seconds = reference_is_a_side_ ? INFINITY : kSecondsForAdvice};

  on_reference_ = settings_.command && !settings_.other_device;
  Result<MismatchVerdict> verdict = follow_rules(input);
  if (!verdict) return verdict;
  if (!opened && verdict->failure == exec::Verdict::Unsupported)
    verdict->explanation += "; and there is no device: " + opened.error().message;
  if (!on_reference_ || verdict->differs() || !has_device_) return verdict;
  on_reference_ = false;
  return follow_rules(input);
}

Result<MismatchVerdict> MismatchTest::examine(const reduce::Trial& input) {
  if (settings_.needs_sure_fault && !settings_.allow_undefined)
    if (std::string fault = undefined_behaviour_in(input); !fault.empty())
      return MismatchVerdict{MismatchVerdict::Kind::NotCompared, std::move(fault), exec::Verdict::Undefined};
  return with_comparison(input, [&](Comparison& comparison) -> Result<MismatchVerdict> {
    Result<MismatchVerdict> verdict = choose_rules(comparison, input.cancel);
    if (!verdict || !verdict->differs()) return verdict;

    // A gross fault must not shrink into a slight one.
    const double exact = std::exchange(rules_.tolerance, rules_.blind_tolerance);
    if (Result<MismatchVerdict> gross = follow_rules(comparison); gross && gross->differs()) {
      verdict = std::move(gross);
    } else {
      rules_.tolerance = exact;
    }
    rules_.kept = verdict->blame;
    rules_.subgroup_size = comparison.subgroup_size().value_or(0);
    rules_.asks_reference = !comparison.reference_gave_up(settings_.allow_undefined);
    rules_.allows_undefined = false;
    rules_.counts_undefined_output = rules_.counts_undefined_output && comparison.output_is_undefined();
    return verdict;
  });
}

Result<MismatchVerdict> MismatchTest::compare(const reduce::Trial& trial) {
  return with_comparison(trial, [this](Comparison& comparison) { return follow_rules(comparison); });
}

Result<std::optional<MismatchRuns>> MismatchTest::runs(const reduce::Trial& trial) {
  std::optional<MismatchRuns> found;
  const Result<MismatchVerdict> compared = with_comparison(trial, [&](Comparison& comparison) {
    Result<MismatchVerdict> verdict = follow_rules(comparison);
    if (verdict && verdict->differs()) found = comparison.runs(rules_);
    return verdict;
  });
  if (!compared) return compared.error();
  return found;
}

std::string MismatchTest::undefined_behaviour_in(const reduce::Trial& trial) const {
  exec::Job job = job_for(trial);
  job.inputs.validate = true;
  const Result<exec::Outcome> outcome = settings_.reference()->run(job, trial.cancel);
  return outcome && outcome->verdict == exec::Verdict::Undefined ? outcome->reason : "";
}

Result<MismatchVerdict> MismatchTest::compare_on_device(const reduce::Trial& trial) {
  return with_comparison(trial, [this](Comparison& comparison) {
    return comparison.on_devices(
        {.asks_reference = false, .tolerance = rules_.tolerance, .blind_tolerance = rules_.tolerance});
  });
}

Result<MismatchVerdict> MismatchTest::compare_with_itself(const reduce::Trial& trial) {
  const Executors all = executors(trial.worker);
  exec::Executor& device = all.first.is_reference() ? all.second : all.first;
  Comparison comparison({device, device, all.reference}, job_for(trial), std::nullopt, trial.cancel);
  ComparisonRules rules = rules_;
  rules.kept = {};
  return comparison.on_devices(rules);
}

Result<definedness::Launch> launch_for(const ir::Context& module, const exec::Inputs& inputs,
                                       const reflect::SpecValues& own_spec) {
  using definedness::Binding;
  Result<reflect::SpecValues> spec = reflect::parse_spec_values(module, inputs.spec);
  if (!spec) return spec.error();
  for (const auto& [id, bits] : own_spec) (*spec)[id] = bits;
  definedness::Launch launch{
      .groups = inputs.groups, .spec = *std::move(spec), .runtime_array_bytes = reflect::kRuntimeArrayBytes};
  // In an array of descriptors, the smallest counts.
  for (const auto& [slot, contents] : inputs.buffers) {
    uint64_t& size = launch.buffer_sizes.try_emplace({slot.set, slot.binding}, contents.size()).first->second;
    size = std::min<uint64_t>(size, contents.size());
  }
  launch.image_size = [given = launch.buffer_sizes, shapes = inputs.images](Binding binding,
                                                                            const ir::Instruction& image) {
    constexpr uint64_t kLargestTexel = 16;
    std::array<uint32_t, 3> counts = exec::texel_counts(image);
    for (const auto& [slot, shape] : shapes)
      for (size_t axis = 0; slot.set == binding.set && slot.binding == binding.binding && axis < counts.size(); ++axis)
        counts[axis] = slot.element == 0 ? shape.extent[axis] : std::min(counts[axis], shape.extent[axis]);
    if (ir::ImageType(image).dim() == spv::Dim::Buffer && given.contains(binding))
      counts[0] = static_cast<uint32_t>(given.at(binding) / kLargestTexel);
    return counts;
  };
  return launch;
}

}  // namespace spvshrink::oracle
