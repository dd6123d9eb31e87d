#pragma once

#include "exec/vulkan/driver.h"

namespace spvshrink::exec::vulkan {

// In the order of the stages' bits.
constexpr Model kStageModels[] = {
    Model::Vertex,   Model::TessellationControl, Model::TessellationEvaluation, Model::Geometry, Model::Fragment,
    Model::GLCompute};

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

// A shader module with its specialization. It must outlive the use of `info`.
class StageModule {
 public:
  StageModule(Scope& scope, const Shader& shader);
  StageModule(const StageModule&) = delete;
  StageModule& operator=(const StageModule&) = delete;

  const VkPipelineShaderStageCreateInfo& info() const { return info_; }

 private:
  std::vector<VkSpecializationMapEntry> entries_;
  std::vector<uint64_t> values_;
  VkSpecializationInfo specialization_{};
  VkPipelineShaderStageCreateInfo info_{};
};

VkPipeline create_compute_pipeline(Scope& scope, const Shader& shader, const Layout& layout);

}  // namespace spvshrink::exec::vulkan
