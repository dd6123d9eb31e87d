#include "exec/fields.h"

#include <algorithm>

#include "spirv/scalar.h"
#include "support/float_bits.h"

namespace spvshrink::exec {
namespace {

// An unsigned float is a half without its sign and its last digits.
constexpr uint32_t kHalfMagnitudeBits = 15;

Encoding channel_encoding(const TexelFormat& format) {
  using enum spv::ImageFormat;
  const auto is_among = [&](std::initializer_list<spv::ImageFormat> names) {
    return std::find(names.begin(), names.end(), format.name) != names.end();
  };
  if (format.is_depth() || is_among({Rgba16, Rgb10A2, Rgba8, Rg16, Rg8, R16, R8})) return Encoding::Unorm;
  if (is_among({Rgba16Snorm, Rgba8Snorm, Rg16Snorm, Rg8Snorm, R16Snorm, R8Snorm})) return Encoding::Snorm;
  return format.name == R11fG11fB10f ? Encoding::UnsignedFloat : field_of({.kind = format.kind}).encoding;
}

}  // namespace

Field field_of(const reflect::Scalar& scalar) {
  const Encoding encoding = scalar.kind == reflect::Scalar::Kind::Float    ? Encoding::Float
                            : scalar.kind == reflect::Scalar::Kind::Signed ? Encoding::Signed
                                                                           : Encoding::Unsigned;
  return {scalar.offset, 0, static_cast<uint8_t>(scalar.size * 8), encoding};
}

std::vector<Field> channels_of(const TexelFormat& format) {
  std::vector<uint8_t> widths(format.channels, static_cast<uint8_t>(format.channel_size * 8));
  if (format.name == spv::ImageFormat::R11fG11fB10f) widths = {11, 11, 10};
  if (format.name == spv::ImageFormat::Rgb10A2 || format.name == spv::ImageFormat::Rgb10a2ui) widths = {10, 10, 10, 2};
  std::vector<Field> channels;
  uint32_t bit = 0;
  for (const uint8_t width : widths) {
    channels.push_back({bit / 8, static_cast<uint8_t>(bit % 8), width, channel_encoding(format)});
    bit += width;
  }
  return channels;
}

uint64_t read_field(std::span<const uint8_t> bytes, const Field& field) {
  uint64_t bits = 0;
  for (uint32_t at = field.end(); at > field.offset; --at) bits = bits << 8 | bytes[at - 1];
  return spirv::low_bits(bits >> field.shift, field.width);
}

void write_field(std::span<uint8_t> bytes, const Field& field, uint64_t bits) {
  uint64_t mask = spirv::low_bits(~uint64_t{0}, field.width) << field.shift;
  bits <<= field.shift;
  for (uint32_t at = field.offset; at < field.end(); ++at, mask >>= 8, bits >>= 8)
    bytes[at] = static_cast<uint8_t>((bytes[at] & ~mask) | (bits & mask));
}

double number_from(uint64_t bits, const Field& field) {
  if (field.encoding == Encoding::Float) return float_from_bits(bits, field.width);
  if (field.encoding == Encoding::UnsignedFloat) return float_from_bits(bits << (kHalfMagnitudeBits - field.width), 16);
  const double integer = field.encoding == Encoding::Snorm
                             ? static_cast<double>(spirv::sign_extended(bits, field.width))
                             : static_cast<double>(bits);
  return static_cast<float>(std::max(integer / normalized_one(field), -1.0));
}

uint64_t nearest_bits(double number, const Field& field) {
  if (field.encoding == Encoding::Float) return float_to_bits(number, field.width);
  if (field.encoding == Encoding::UnsignedFloat) {
    const uint32_t dropped = kHalfMagnitudeBits - field.width;
    return number <= 0 ? 0 : (float_to_bits(std::fabs(number), 16) + (1U << (dropped - 1))) >> dropped;
  }
  const double clamped = std::isnan(number) ? 0 : std::clamp(number, field.encoding == Encoding::Snorm ? -1.0 : 0, 1.0);
  return spirv::low_bits(std::llrint(clamped * normalized_one(field)), field.width);
}

}  // namespace spvshrink::exec
