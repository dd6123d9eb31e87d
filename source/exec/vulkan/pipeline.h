#pragma once

#include "exec/vulkan/driver.h"
#include "exec/vulkan/shader.h"

namespace spvshrink::vulkan {

struct Layout {
  std::vector<VkDescriptorSetLayout> sets;
  VkPipelineLayout pipeline = VK_NULL_HANDLE;
  uint32_t push_size = 0;
};

// One layout for all of a pipeline's shaders.
Layout create_layout(Scope& scope, std::span<const Shader* const> shaders);

// A shader module with its specialization. It must outlive the use of `info`.
class Stage {
 public:
  Stage(Scope& scope, const Shader& shader);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  const VkPipelineShaderStageCreateInfo& info() const { return info_; }

 private:
  std::vector<VkSpecializationMapEntry> entries_;
  std::vector<uint64_t> values_;
  VkSpecializationInfo specialization_{};
  VkPipelineShaderStageCreateInfo info_{};
};

VkPipeline create_compute_pipeline(Scope& scope, const Shader& shader, const Layout& layout);

}  // namespace spvshrink::vulkan
