#pragma once

#include "exec/vulkan/descriptor.h"
#include "exec/vulkan/pipeline.h"

namespace spvshrink::exec::vulkan {

// A pipeline's resources on the device, whatever its stages are.
class BoundResources {
 public:
  // `state` has a memory for every descriptor of the layout but the samplers, in the same order.
  BoundResources(Scope& scope, const Layout& layout, Outcome state);

  // Runs the dispatch or draw that `record_work` adds, and returns the state with what that left in the memories.
  Outcome run(VkPipelineBindPoint point, VkPipeline pipeline, std::chrono::duration<double> timeout,
              const std::function<void(VkCommandBuffer)>& record_work) &&;

 private:
  Scope& scope_;
  const Layout& layout_;
  Outcome state_;
  std::vector<VkDescriptorSet> sets_;
  std::vector<BoundDescriptor> descriptors_;
};

}  // namespace spvshrink::exec::vulkan
