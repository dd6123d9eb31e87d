#pragma once

#include <unordered_map>

#include "exec/vulkan/shader.h"

namespace spvshrink::vulkan {

// The size of each type in bytes, by its offsets and strides, or packed where it has none. A runtime array counts as
// empty, and absurd sizes saturate.
class TypeSizes {
 public:
  explicit TypeSizes(const Shader& shader);

  uint64_t of(ir::Id type) const;

 private:
  uint64_t measure(const ir::Instruction& type) const;
  uint64_t measure_member(const ir::Instruction& structure, uint32_t member) const;

  const Shader& shader_;
  std::unordered_map<ir::Id, uint64_t> sizes_;
};

// The size of a buffer for this block when the user gives none.
uint64_t default_buffer_size(const Shader& shader, const TypeSizes& sizes, ir::Id block);

// The numbers in a buffer of `size` bytes that is seen through these blocks. Where they overlap, the first wins.
std::vector<Scalar> scalars_of(const Shader& shader, std::span<const ir::Id> blocks, uint64_t size);

}  // namespace spvshrink::vulkan
