#include "oracle/mismatch/settings.h"

#include <algorithm>

namespace spvshrink::oracle {

Executors Bench::executors(const MismatchSettings& settings, unsigned worker) {
  const std::scoped_lock lock(mutex_);
  while (executors_.size() <= worker)
    executors_.push_back(
        {settings.device(), settings.other_device ? settings.other_device() : nullptr, settings.reference()});
  const auto& [first, second, reference] = executors_[worker];
  return {*first, second ? *second : *first, *reference};
}

Comparison Bench::comparison(const MismatchSettings& settings, const reduce::Trial& trial) {
  exec::Job job = settings.job;
  if (settings.limits.seconds) job.inputs.timeout = std::chrono::duration<double>(*settings.limits.seconds);
  return {executors(settings, trial.worker), std::move(job),
          settings.command
              ? translator_for(*settings.command, settings.limits, settings.shader().entry, settings.compiler)
              : nullptr,
          trial};
}

Result<definedness::Launch> launch_for(const ir::Context& module, const exec::Job& job) {
  const exec::Inputs& inputs = job.inputs;
  using definedness::Binding;
  Result<reflect::SpecValues> spec = reflect::parse_spec_values(module, inputs.spec);
  if (!spec) return spec.error();
  for (const auto& [id, bits] : job.stages.front().spec) (*spec)[id] = bits;
  definedness::Launch launch{
      .groups = inputs.groups, .spec = *std::move(spec), .runtime_array_bytes = reflect::kRuntimeArrayBytes};
  launch.guarantees = exec::guarantees_of(inputs.features);
  launch.least_descriptors = reflect::kRuntimeArrayDescriptors;
  // Of the views of a binding, and in an array of descriptors, the smallest counts.
  for (const auto& [slot, count] : inputs.descriptor_counts) {
    uint32_t& least = launch.descriptor_counts.try_emplace({slot.set, slot.binding}, count).first->second;
    least = std::min(least, count);
  }
  for (const auto& [slot, contents] : inputs.buffers) {
    uint64_t& size = launch.buffer_sizes.try_emplace({slot.set, slot.binding}, contents.size()).first->second;
    size = std::min<uint64_t>(size, contents.size());
  }
  launch.image_size = [given = launch.buffer_sizes, shapes = inputs.images](Binding binding,
                                                                            const ir::Instruction& image) {
    constexpr uint64_t kLargestTexel = 16;
    std::array<uint32_t, 3> counts = exec::texel_counts(image);
    for (const auto& [slot, shape] : shapes)
      for (size_t axis = 0; shape.dim == ir::ImageType(image).dim() && slot.set == binding.set &&
                            slot.binding == binding.binding && axis < counts.size();
           ++axis)
        counts[axis] =
            slot.element == 0 && slot.view == 0 ? shape.extent[axis] : std::min(counts[axis], shape.extent[axis]);
    if (ir::ImageType(image).dim() == spv::Dim::Buffer && given.contains(binding))
      counts[0] = static_cast<uint32_t>(given.at(binding) / kLargestTexel);
    return counts;
  };
  return launch;
}

}  // namespace spvshrink::oracle
