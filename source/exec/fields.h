#pragma once

#include <span>
#include <vector>

#include "exec/image_shape.h"

// The numbers in a buffer or an image, down to the channels of a packed texel.
namespace spvshrink::exec {

enum class Encoding : uint8_t { Unsigned, Signed, Float, UnsignedFloat, Unorm, Snorm };

struct Field {
  uint32_t offset = 0;  // In bytes.
  uint8_t shift = 0;    // This and the width are in bits.
  uint8_t width = 32;
  Encoding encoding = Encoding::Unsigned;

  uint32_t end() const { return offset + (shift + width + 7) / 8; }
  bool is_integer() const { return encoding == Encoding::Unsigned || encoding == Encoding::Signed; }
  bool is_normalized() const { return encoding == Encoding::Unorm || encoding == Encoding::Snorm; }
  Field moved_by(size_t bytes) const { return {static_cast<uint32_t>(offset + bytes), shift, width, encoding}; }
  bool operator==(const Field&) const = default;
};

Field field_of(const reflect::Scalar& scalar);
// Red first, in a texel at offset 0. Those of an sRGB format are given as they are stored, without its curve.
std::vector<Field> channels_of(const TexelFormat& format);

uint64_t read_field(std::span<const uint8_t> bytes, const Field& field);
void write_field(std::span<uint8_t> bytes, const Field& field, uint64_t bits);

// Both are for fields that are no integers. A normalized number is given as the nearest single-precision float.
double number_from(uint64_t bits, const Field& field);
uint64_t nearest_bits(double number, const Field& field);

// The integer that stands for 1 in a normalized field.
inline double normalized_one(const Field& field) {
  return static_cast<double>((uint64_t{1} << (field.width - (field.encoding == Encoding::Snorm ? 1 : 0))) - 1);
}

}  // namespace spvshrink::exec
