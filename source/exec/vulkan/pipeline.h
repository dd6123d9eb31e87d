#pragma once

#include <deque>

#include "exec/vulkan/driver/driver.h"

namespace spvshrink::exec::vulkan {

VkShaderStageFlagBits stage_bit(Model stage);
VkDescriptorType descriptor_type(DescriptorKind kind);

struct Layout {
  std::vector<Resource> resources;
  std::vector<VkDescriptorSetLayout> sets;
  VkPipelineLayout pipeline = VK_NULL_HANDLE;
  VkPushConstantRange push{};
};

// One layout for all of a pipeline's shaders.
Layout create_layout(Scope& scope, std::span<const Shader* const> shaders);

// A pipeline's shader modules with their specializations. It must outlive the use of `infos`.
class StageModules {
 public:
  StageModules(Scope& scope, std::span<const Shader* const> shaders);
  StageModules(const StageModules&) = delete;
  StageModules& operator=(const StageModules&) = delete;

  uint32_t count() const { return static_cast<uint32_t>(infos_.size()); }
  const VkPipelineShaderStageCreateInfo* infos() const { return infos_.data(); }

 private:
  struct Constants {
    std::vector<VkSpecializationMapEntry> entries;
    std::vector<uint64_t> values;
    VkSpecializationInfo info{};
  };

  const VkSpecializationInfo* specialize(const Shader& shader);

  std::deque<Constants> constants_;
  std::vector<VkPipelineShaderStageCreateInfo> infos_;
};

VkPipeline create_compute_pipeline(Scope& scope, const Shader& shader, const Layout& layout,
                                   const SubgroupControl& subgroups);

}  // namespace spvshrink::exec::vulkan
