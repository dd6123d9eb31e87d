#include "exec/image_shape.h"

#include <algorithm>

namespace spvshrink::exec {
namespace {

using Declared = spv::ImageFormat;
using Kind = reflect::Scalar::Kind;

constexpr uint32_t kSide = 64;
constexpr uint32_t kVolumeSide = 16;
constexpr uint32_t kLayers = 4;
constexpr uint32_t kBufferTexels = 4096;

constexpr TexelFormat kTexelFormats[] = {
    {Declared::Rgba32f, 4, 4, Kind::Float},     {Declared::Rgba16f, 4, 2, Kind::Float},
    {Declared::R32f, 1, 4, Kind::Float},        {Declared::Rgba8, 4, 1, Kind::Unsigned},
    {Declared::Rgba8Snorm, 4, 1, Kind::Signed}, {Declared::Rg32f, 2, 4, Kind::Float},
    {Declared::Rg16f, 2, 2, Kind::Float},       {Declared::R11fG11fB10f, 1, 4, Kind::Unsigned},
    {Declared::R16f, 1, 2, Kind::Float},        {Declared::Rgba16, 4, 2, Kind::Unsigned},
    {Declared::Rgb10A2, 1, 4, Kind::Unsigned},  {Declared::Rg16, 2, 2, Kind::Unsigned},
    {Declared::Rg8, 2, 1, Kind::Unsigned},      {Declared::R16, 1, 2, Kind::Unsigned},
    {Declared::R8, 1, 1, Kind::Unsigned},       {Declared::Rgba16Snorm, 4, 2, Kind::Signed},
    {Declared::Rg16Snorm, 2, 2, Kind::Signed},  {Declared::Rg8Snorm, 2, 1, Kind::Signed},
    {Declared::R16Snorm, 1, 2, Kind::Signed},   {Declared::R8Snorm, 1, 1, Kind::Signed},
    {Declared::Rgba32i, 4, 4, Kind::Signed},    {Declared::Rgba16i, 4, 2, Kind::Signed},
    {Declared::Rgba8i, 4, 1, Kind::Signed},     {Declared::R32i, 1, 4, Kind::Signed},
    {Declared::Rg32i, 2, 4, Kind::Signed},      {Declared::Rg16i, 2, 2, Kind::Signed},
    {Declared::Rg8i, 2, 1, Kind::Signed},       {Declared::R16i, 1, 2, Kind::Signed},
    {Declared::R8i, 1, 1, Kind::Signed},        {Declared::Rgba32ui, 4, 4, Kind::Unsigned},
    {Declared::Rgba16ui, 4, 2, Kind::Unsigned}, {Declared::Rgba8ui, 4, 1, Kind::Unsigned},
    {Declared::R32ui, 1, 4, Kind::Unsigned},    {Declared::Rgb10a2ui, 1, 4, Kind::Unsigned},
    {Declared::Rg32ui, 2, 4, Kind::Unsigned},   {Declared::Rg16ui, 2, 2, Kind::Unsigned},
    {Declared::Rg8ui, 2, 1, Kind::Unsigned},    {Declared::R16ui, 1, 2, Kind::Unsigned},
    {Declared::R8ui, 1, 1, Kind::Unsigned},     {Declared::R64ui, 1, 8, Kind::Unsigned},
    {Declared::R64i, 1, 8, Kind::Signed},
};

ImageShape dimensions_of(ir::ImageType image) {
  ImageShape shape{.dim = image.dim(),
                   .arrayed = image.arrayed(),
                   .extent = {kSide, kSide, 1},
                   .layers = image.arrayed() ? kLayers : 1};
  if (shape.dim == spv::Dim::Buffer) shape.extent = {kBufferTexels, 1, 1};
  if (shape.dim == spv::Dim::Dim1D) shape.extent = {kSide, 1, 1};
  if (shape.dim == spv::Dim::Dim3D) shape.extent = {kVolumeSide, kVolumeSide, kVolumeSide};
  if (shape.dim == spv::Dim::Cube) shape.extent = {kVolumeSide, kVolumeSide, 1};
  if (shape.dim == spv::Dim::Cube) shape.layers *= 6;
  if (shape.dim == spv::Dim::Dim3D || shape.dim == spv::Dim::Buffer) shape.layers = 1;
  return shape;
}

}  // namespace

ImageShape image_shape(const ir::Context& module, const reflect::Resource& resource) {
  const ir::ImageType image(module.definition(resource.types.front()));
  if (image.multisampled()) reflect::unsupported("multisampled images cannot be filled; --compile-only works");
  const Declared name =
      image.format() != Declared::Unknown ? image.format() : format_for(module.definition(image.texel()));
  const auto* format = std::find_if(std::begin(kTexelFormats), std::end(kTexelFormats),
                                    [&](const TexelFormat& known) { return known.name == name; });
  if (format == std::end(kTexelFormats)) reflect::unsupported("an image has a format that Vulkan lacks");
  ImageShape shape = dimensions_of(image);
  if (!resource.compares) shape.format = *format;
  return shape;
}

std::array<uint32_t, 3> texel_counts(const ir::Instruction& image_type) {
  const ImageShape shape = dimensions_of(ir::ImageType(image_type));
  if (shape.dim == spv::Dim::Dim1D) return {shape.extent[0], shape.layers, 1};
  return {shape.extent[0], shape.extent[1], shape.extent[2] * shape.layers};
}

spv::ImageFormat format_for(const ir::Instruction& scalar_type) {
  if (!scalar_type.is(ir::Op::OpTypeInt)) return Declared::Rgba32f;
  const ir::NumberType integer(scalar_type);
  if (integer.width() == 64) return integer.is_signed() ? Declared::R64i : Declared::R64ui;
  return integer.is_signed() ? Declared::Rgba32i : Declared::Rgba32ui;
}

}  // namespace spvshrink::exec
