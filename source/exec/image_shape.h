#pragma once

#include <array>

#include "reflect/shader.h"

namespace spvshrink::exec {

struct TexelFormat {
  // Unknown stands for 16-bit normalized depth, which SPIR-V has no name for.
  spv::ImageFormat name = spv::ImageFormat::Unknown;
  uint8_t channels = 1;  // A packed format counts as one channel.
  uint8_t channel_size = 2;
  reflect::Scalar::Kind kind = reflect::Scalar::Kind::Unsigned;  // Normalized channels are stored as integers.

  bool is_depth() const { return name == spv::ImageFormat::Unknown; }
  size_t size() const { return size_t{channels} * channel_size; }
};

// The image or texel buffer that stands behind a resource: one mip level, tightly packed.
struct ImageShape {
  TexelFormat format;
  spv::Dim dim = spv::Dim::Dim2D;
  bool arrayed = false;
  std::array<uint32_t, 3> extent = {1, 1, 1};
  uint32_t layers = 1;  // Six for each cube.

  size_t texels() const { return size_t{extent[0]} * extent[1] * extent[2] * layers; }
};

ImageShape image_shape(const ir::Context& module, const reflect::Resource& resource);

// The number of texels along each coordinate of the image that a run makes for an OpTypeImage.
std::array<uint32_t, 3> texel_counts(const ir::Instruction& image_type);

// Four 32-bit channels that give this scalar type, or one of 64 bits.
spv::ImageFormat format_for(const ir::Instruction& scalar_type);

}  // namespace spvshrink::exec
