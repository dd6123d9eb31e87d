#pragma once

#include "exec/vulkan/api.h"
#include "exec/vulkan/data.h"
#include "reflect/bindings.h"
#include "reflect/entry_points.h"
#include "reflect/specialization.h"

namespace spvshrink::vulkan {

// A binding that a shader uses.
struct Resource {
  uint32_t set = 0;
  uint32_t binding = 0;
  VkDescriptorType kind = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  uint32_t count = 1;
  // One type for each variable on the binding: a block, an OpTypeImage or an OpTypeSampler.
  std::vector<ir::Id> types;
  std::string name;
  bool compares = false;  // Sampled with a depth reference.

  bool is_block() const {
    return kind == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || kind == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  }
  bool is_texel_buffer() const {
    return kind == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER || kind == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
  }
  bool writable() const {
    return kind == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || kind == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ||
           kind == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
  }
};

// Adds a resource to a list that is sorted by set and binding, or joins it with the one on its binding.
void add_resource(std::vector<Resource>& resources, const Resource& resource);

// An entry point and what a pipeline must know about it.
struct Shader {
  Shader(const ir::Context& context, ir::Index entry_point, const Inputs& inputs);

  ir::Id pointee(ir::Id variable) const;
  const ir::Instruction* find_mode(spv::ExecutionMode mode) const;

  const ir::Context& module;
  ir::Index entry;
  ir::Id function;
  std::string name;
  VkShaderStageFlagBits stage;
  std::vector<const ir::Instruction*> modes;
  analysis::SpecValues spec;
  analysis::Specialization constants;
  reflect::BlockLayout layout;
  reflect::StaticUse use;
  std::vector<Resource> resources;
  ir::Id push_block = ir::Id::None;
};

// The entry point that the inputs name.
ir::Index chosen_entry_point(const ir::Context& module, const Inputs& inputs);

}  // namespace spvshrink::vulkan
