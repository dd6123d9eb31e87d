#include "exec/vulkan/image_shape.h"

#include "exec/vulkan/refusal.h"

namespace spvshrink::vulkan {
namespace {

using Declared = spv::ImageFormat;
using Kind = Scalar::Kind;

constexpr uint32_t kSide = 64;
constexpr uint32_t kVolumeSide = 16;
constexpr uint32_t kLayers = 4;
constexpr uint32_t kBufferTexels = 4096;

// A packed format counts as one channel.
struct TexelFormat {
  Declared declared;
  VkFormat format;
  uint32_t channels;
  uint8_t channel_size;
  Kind kind;
};

constexpr TexelFormat kTexelFormats[] = {
    {Declared::Rgba32f, VK_FORMAT_R32G32B32A32_SFLOAT, 4, 4, Kind::Float},
    {Declared::Rgba16f, VK_FORMAT_R16G16B16A16_SFLOAT, 4, 2, Kind::Float},
    {Declared::R32f, VK_FORMAT_R32_SFLOAT, 1, 4, Kind::Float},
    {Declared::Rgba8, VK_FORMAT_R8G8B8A8_UNORM, 4, 1, Kind::Unsigned},
    {Declared::Rgba8Snorm, VK_FORMAT_R8G8B8A8_SNORM, 4, 1, Kind::Signed},
    {Declared::Rg32f, VK_FORMAT_R32G32_SFLOAT, 2, 4, Kind::Float},
    {Declared::Rg16f, VK_FORMAT_R16G16_SFLOAT, 2, 2, Kind::Float},
    {Declared::R11fG11fB10f, VK_FORMAT_B10G11R11_UFLOAT_PACK32, 1, 4, Kind::Unsigned},
    {Declared::R16f, VK_FORMAT_R16_SFLOAT, 1, 2, Kind::Float},
    {Declared::Rgba16, VK_FORMAT_R16G16B16A16_UNORM, 4, 2, Kind::Unsigned},
    {Declared::Rgb10A2, VK_FORMAT_A2B10G10R10_UNORM_PACK32, 1, 4, Kind::Unsigned},
    {Declared::Rg16, VK_FORMAT_R16G16_UNORM, 2, 2, Kind::Unsigned},
    {Declared::Rg8, VK_FORMAT_R8G8_UNORM, 2, 1, Kind::Unsigned},
    {Declared::R16, VK_FORMAT_R16_UNORM, 1, 2, Kind::Unsigned},
    {Declared::R8, VK_FORMAT_R8_UNORM, 1, 1, Kind::Unsigned},
    {Declared::Rgba16Snorm, VK_FORMAT_R16G16B16A16_SNORM, 4, 2, Kind::Signed},
    {Declared::Rg16Snorm, VK_FORMAT_R16G16_SNORM, 2, 2, Kind::Signed},
    {Declared::Rg8Snorm, VK_FORMAT_R8G8_SNORM, 2, 1, Kind::Signed},
    {Declared::R16Snorm, VK_FORMAT_R16_SNORM, 1, 2, Kind::Signed},
    {Declared::R8Snorm, VK_FORMAT_R8_SNORM, 1, 1, Kind::Signed},
    {Declared::Rgba32i, VK_FORMAT_R32G32B32A32_SINT, 4, 4, Kind::Signed},
    {Declared::Rgba16i, VK_FORMAT_R16G16B16A16_SINT, 4, 2, Kind::Signed},
    {Declared::Rgba8i, VK_FORMAT_R8G8B8A8_SINT, 4, 1, Kind::Signed},
    {Declared::R32i, VK_FORMAT_R32_SINT, 1, 4, Kind::Signed},
    {Declared::Rg32i, VK_FORMAT_R32G32_SINT, 2, 4, Kind::Signed},
    {Declared::Rg16i, VK_FORMAT_R16G16_SINT, 2, 2, Kind::Signed},
    {Declared::Rg8i, VK_FORMAT_R8G8_SINT, 2, 1, Kind::Signed},
    {Declared::R16i, VK_FORMAT_R16_SINT, 1, 2, Kind::Signed},
    {Declared::R8i, VK_FORMAT_R8_SINT, 1, 1, Kind::Signed},
    {Declared::Rgba32ui, VK_FORMAT_R32G32B32A32_UINT, 4, 4, Kind::Unsigned},
    {Declared::Rgba16ui, VK_FORMAT_R16G16B16A16_UINT, 4, 2, Kind::Unsigned},
    {Declared::Rgba8ui, VK_FORMAT_R8G8B8A8_UINT, 4, 1, Kind::Unsigned},
    {Declared::R32ui, VK_FORMAT_R32_UINT, 1, 4, Kind::Unsigned},
    {Declared::Rgb10a2ui, VK_FORMAT_A2B10G10R10_UINT_PACK32, 1, 4, Kind::Unsigned},
    {Declared::Rg32ui, VK_FORMAT_R32G32_UINT, 2, 4, Kind::Unsigned},
    {Declared::Rg16ui, VK_FORMAT_R16G16_UINT, 2, 2, Kind::Unsigned},
    {Declared::Rg8ui, VK_FORMAT_R8G8_UINT, 2, 1, Kind::Unsigned},
    {Declared::R16ui, VK_FORMAT_R16_UINT, 1, 2, Kind::Unsigned},
    {Declared::R8ui, VK_FORMAT_R8_UINT, 1, 1, Kind::Unsigned},
    {Declared::R64ui, VK_FORMAT_R64_UINT, 1, 8, Kind::Unsigned},
    {Declared::R64i, VK_FORMAT_R64_SINT, 1, 8, Kind::Signed},
};

const TexelFormat& texel_format(Declared declared, const ir::Instruction& sampled_type) {
  for (const TexelFormat& known : kTexelFormats)
    if (declared == Declared::Unknown ? known.format == format_for(sampled_type) : known.declared == declared)
      return known;
  unsupported("an image has a format that Vulkan lacks");
}

void set_dimensions(ImageShape& shape, spv::Dim dimension, bool arrayed) {
  shape.layers = arrayed ? kLayers : 1;
  if (dimension == spv::Dim::Buffer) {
    shape.extent = {kBufferTexels, 1, 1};
  } else if (dimension == spv::Dim::Dim1D) {
    shape.type = VK_IMAGE_TYPE_1D;
    shape.view = arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
    shape.extent = {kSide, 1, 1};
  } else if (dimension == spv::Dim::Dim3D) {
    shape.type = VK_IMAGE_TYPE_3D;
    shape.view = VK_IMAGE_VIEW_TYPE_3D;
    shape.extent = {kVolumeSide, kVolumeSide, kVolumeSide};
    shape.layers = 1;
  } else if (dimension == spv::Dim::Cube) {
    shape.view = arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
    shape.extent = {kVolumeSide, kVolumeSide, 1};
    shape.layers *= 6;
  } else {
    shape.view = arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
    shape.extent = {kSide, kSide, 1};
  }
}

}  // namespace

std::vector<Scalar> ImageShape::scalars(size_t bytes) const {
  std::vector<Scalar> all;
  for (uint32_t offset = 0; offset + channel_size <= bytes; offset += channel_size)
    all.push_back({offset, channel_size, channel_kind});
  return all;
}

ImageShape image_shape(const ir::Context& module, const Resource& resource) {
  const ir::Instruction& image = module.definition(resource.types.front());
  if (image.word(4) != 0) unsupported("multisampled images cannot be filled; --compile-only works");
  const TexelFormat& texel = texel_format(image.as<Declared>(6), module.definition(image.id(0)));
  ImageShape shape{texel.format, texel.channels, texel.channel_size, texel.kind};
  if (resource.compares) {
    shape = {VK_FORMAT_D16_UNORM, 1, 2, Kind::Unsigned};
    shape.aspect = VK_IMAGE_ASPECT_DEPTH_BIT;
  }
  set_dimensions(shape, image.as<spv::Dim>(1), image.word(3) != 0);
  return shape;
}

std::array<uint32_t, 3> texel_counts(const ir::Instruction& image_type) {
  ImageShape shape;
  set_dimensions(shape, image_type.as<spv::Dim>(1), image_type.word(3) != 0);
  if (shape.type == VK_IMAGE_TYPE_1D) return {shape.extent.width, shape.layers, 1};
  return {shape.extent.width, shape.extent.height, shape.extent.depth * shape.layers};
}

VkFormat format_for(const ir::Instruction& scalar_type) {
  if (!scalar_type.is(ir::Op::OpTypeInt)) return VK_FORMAT_R32G32B32A32_SFLOAT;
  const bool is_signed = scalar_type.word(1) != 0;
  if (scalar_type.word(0) == 64) return is_signed ? VK_FORMAT_R64_SINT : VK_FORMAT_R64_UINT;
  return is_signed ? VK_FORMAT_R32G32B32A32_SINT : VK_FORMAT_R32G32B32A32_UINT;
}

}  // namespace spvshrink::vulkan
