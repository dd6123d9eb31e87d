#pragma once

#include "exec/vulkan/device_addresses.h"
#include "exec/vulkan/device_copy.h"
#include "exec/vulkan/pipeline.h"

namespace spvshrink::exec::vulkan {

// A pipeline's resources, attributes and attachments on the device, whatever its stages are.
class BoundResources {
 public:
  // `state` has a memory for every descriptor of the layout but the samplers.
  BoundResources(Scope& scope, const Layout& layout, const Inputs& inputs, Outcome state);

  const std::map<Slot, DeviceCopy>& copies() const { return copies_; }

  // Vulkan 1.3 lets any shader declare a storage image without a format, but not every format may be bound to it.
  void require_access_without_format(const Shader& shader) const;

  // Runs the dispatch or draw that `record_work` adds, and returns the state with what that left in the memories.
  Outcome run(VkPipelineBindPoint point, VkPipeline pipeline,
              const std::function<void(VkCommandBuffer)>& record_work) &&;

 private:
  void create_shared_buffers();
  void copy_to_device(Memory& memory);
  void restore_addresses();
  void write_descriptor(const Resource& resource, uint32_t element);

  Scope& scope_;
  const Layout& layout_;
  const Inputs& inputs_;
  Outcome state_;
  DeviceAddresses addresses_;
  Bytes push_;  // With the device's addresses.
  std::vector<VkDescriptorSet> sets_;
  std::map<uint32_t, HostBuffer> shared_buffers_;  // Behind the windows.
  std::map<Slot, DeviceCopy> copies_;
};

}  // namespace spvshrink::exec::vulkan
