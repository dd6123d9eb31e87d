#include "oracle/mismatch_test.h"

#include <algorithm>

#include "exec/results.h"
#include "io/input.h"
#include "oracle/stage_name.h"
#include "support/files.h"
#include "support/temp_folder.h"

namespace spvshrink::oracle {

MismatchTest::Devices& MismatchTest::devices(unsigned worker) {
  const std::scoped_lock lock(mutex_);
  while (devices_.size() <= worker) {
    devices_.emplace_back().push_back(settings_.device());
    if (settings_.other_device) devices_.back().push_back(settings_.other_device());
  }
  return devices_[worker];
}

Result<MismatchTest::Verdict> MismatchTest::transform(const reduce::Trial& trial, exec::Stage& stage) const {
  const Result<TempFolder> folder = TempFolder::create();
  if (!folder) return folder.error();
  const std::string in = folder->file("in.spv");
  const std::string out = folder->file("out.spv");
  if (const Status written = write_file(in, bytes_of(trial.words)); !written) return written.error();
  const bool has_stage = settings_.command->count(kStageMarker) > 0;
  Command command = settings_.command->with_paths(in, out, has_stage ? stage_name(trial.words, settings_.entry) : "");
  command.limits = settings_.limits;
  command.merge_output = true;
  command.environment.emplace(command.environment.begin(), "TMPDIR", folder->path());
  const Result<ProcessResult> result = run_process(command, trial.cancel);
  if (!result) return Error{"cannot run the command: " + result.error().message};

  Verdict verdict{.command_output = result->out, .timed_out = result->ending == ProcessResult::Ending::TimedOut};
  const Result<std::string> bytes = read_file(out, io::kMaxInputBytes);
  if (!result->succeeded()) {
    verdict.explanation = "the command " + describe_ending(*result) + ", and `spirv-shrink crash` keeps that";
  } else if (!bytes) {
    verdict.explanation = "the command wrote nothing to @out";
  } else if (const Result<ir::Module> module = io::decode_module(*bytes, "@out", {.stage = "comp"}); !module) {
    verdict.explanation = module.error().message;
  } else {
    stage.words = ir::serialize(*module);
    // A cross-compiler keeps the chosen entry point, under a name of its own.
    const auto is_entry = [](const ir::Instruction& instruction) { return instruction.is(ir::Op::OpEntryPoint); };
    if (std::count_if(module->instructions.begin(), module->instructions.end(), is_entry) == 1) stage.entry.clear();
  }
  return verdict;
}

Result<MismatchTest::Verdict> MismatchTest::run_both(const reduce::Trial& trial, exec::Stage second_stage,
                                                     exec::Executor& second_device) {
  exec::Job job{{first_stage(trial)}, settings_.inputs};
  if (settings_.limits.seconds) job.inputs.timeout = std::chrono::duration<double>(*settings_.limits.seconds);
  const Result<exec::Outcome> first = devices(trial.worker).front()->run(job, trial.cancel);
  if (!first) return first.error();
  if (!first->done()) return Verdict{false, first->reason, first->verdict, {}, first->timed_out};
  if (trial.cancel.stop_requested()) return Verdict();

  job = {{std::move(second_stage)}, exec::with_contents_of(*first, std::move(job.inputs))};
  const Result<exec::Outcome> second = second_device.run(job, trial.cancel);
  if (!second) return second.error();
  if (!second->done())
    return Verdict{false, "the second run failed: " + second->reason, second->verdict, {}, second->timed_out};
  const std::optional<std::string> difference = exec::first_difference(*first, *second, settings_.tolerance);
  return Verdict{difference.has_value(), difference.value_or("both runs give the same results")};
}

Result<MismatchTest::Verdict> MismatchTest::compare(const reduce::Trial& trial) {
  exec::Executor& second_device = *devices(trial.worker).back();
  if (!settings_.command) return run_both(trial, first_stage(trial), second_device);
  exec::Stage second{.entry = settings_.entry};
  Result<Verdict> verdict = transform(trial, second);
  if (!verdict || second.words.empty()) return verdict;
  if (!settings_.other_device && std::ranges::equal(second.words, trial.words))
    return Verdict{false, "the command leaves the module as it is"};
  return run_both(trial, std::move(second), second_device);
}

Result<MismatchTest::Verdict> MismatchTest::compare_with_itself(const reduce::Trial& trial) {
  return run_both(trial, first_stage(trial), *devices(trial.worker).front());
}

Result<definedness::Launch> launch_for(const ir::Context& module, const exec::Inputs& inputs) {
  using definedness::Binding;
  Result<reflect::SpecValues> spec = reflect::parse_spec_values(module, inputs.spec);
  if (!spec) return spec.error();
  definedness::Launch launch{
      .groups = inputs.groups, .spec = *std::move(spec), .runtime_array_bytes = reflect::kRuntimeArrayBytes};
  for (const auto& [slot, contents] : inputs.buffers) launch.buffer_sizes[{slot.set, slot.binding}] = contents.size();
  launch.image_size = [given = launch.buffer_sizes](Binding binding, const ir::Instruction& image) {
    constexpr uint64_t kLargestTexel = 16;
    std::array<uint32_t, 3> counts = exec::texel_counts(image);
    if (ir::ImageType(image).dim() == spv::Dim::Buffer && given.contains(binding))
      counts[0] = static_cast<uint32_t>(given.at(binding) / kLargestTexel);
    return counts;
  };
  return launch;
}

}  // namespace spvshrink::oracle
