#include "exec/fields.h"

#include <algorithm>

#include "spirv/scalar.h"
#include "support/float_bits.h"

namespace spvshrink::exec {
namespace {

// An unsigned float is a half without its sign and its last digits.
constexpr uint32_t kHalfMagnitudeBits = 15;

Encoding channel_encoding(const TexelFormat& format) {
  const std::string_view type = format.numeric_type();
  if (type == "UNORM" || type == "SRGB") return Encoding::Unorm;
  if (type == "SNORM") return Encoding::Snorm;
  if (type == "SFLOAT") return Encoding::Float;
  if (type == "UFLOAT") return Encoding::UnsignedFloat;
  return type == "SINT" ? Encoding::Signed : Encoding::Unsigned;
}

}  // namespace

Field field_of(const reflect::Scalar& scalar) {
  const Encoding encoding = scalar.kind == reflect::Scalar::Kind::Float    ? Encoding::Float
                            : scalar.kind == reflect::Scalar::Kind::Signed ? Encoding::Signed
                                                                           : Encoding::Unsigned;
  return {scalar.offset, 0, static_cast<uint8_t>(scalar.size * 8), encoding};
}

std::vector<Field> channels_of(const TexelFormat& format) {
  std::vector<Field> channels;
  for (const auto [first, count] : channel_bits(format))
    channels.push_back(
        {first / 8, static_cast<uint8_t>(first % 8), static_cast<uint8_t>(count), channel_encoding(format)});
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
