#include "exec/data_search/data_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "exec/addresses.h"
#include "spirv/scalar.h"

namespace spvshrink::exec::data_search {
namespace {

constexpr uint64_t kMostBytes = uint64_t{4} << 20;
constexpr uint64_t kMostDescriptors = 256;
constexpr double kLargestFloat = 1e6;

// A float of the wrong bits is huge or tiny, and an integer that was filled as a float is huge.
bool makes_sense(const Datum& datum, const Field& used) {
  if (used.is_normalized() || datum.slot == kSpecSlot) return true;
  if (used.is_integer()) return datum.field.is_integer() || datum.bits >> (used.width - 4) == 0;
  const double size = std::fabs(number_from(datum.bits, used));
  return size <= kLargestFloat && (size == 0 || size >= (used.width == 16 ? 1e-4 : 1e-20));
}

}  // namespace

Inputs DataEditor::finish() && {
  for (const HeldAddress& address : trace_.addresses)
    if (trace_.memories.contains(address.holder) && is_given(address.holder))
      write_address(contents(address.holder), address);
  return std::move(inputs_);
}

Bytes& DataEditor::contents(Slot slot) {
  has_changed_ = true;
  const Bytes& seeded = trace_.memories.at(slot)->before;
  if (slot == kPushSlot) return inputs_.push ? *inputs_.push : inputs_.push.emplace(seeded);
  return inputs_.buffers.try_emplace(slot, seeded).first->second;
}

// Floats have few digits, so that sums and products of them stay exact.
uint64_t DataEditor::bits_in(const Style& style, const Field& field, size_t position) {
  const uint64_t random = dice_.roll();
  const double share = static_cast<double>(2 * (random % 128) + 1) / 256;
  if (field.is_normalized()) return nearest_bits(share, field);
  // Narrow floats cannot be tiny.
  const double spread = field.width < 32 ? std::max(style.high - style.low, 0.25) : style.high - style.low;
  if (!field.is_integer()) return nearest_bits(style.low + share * spread, field);
  if (style.integers == Style::Integers::AnyBits) return random;
  if (style.integers == Style::Integers::Counting) return position;
  return style.least + static_cast<int64_t>(random % static_cast<uint64_t>(style.most - style.least + 1));
}

void DataEditor::set(const Datum& datum, uint64_t bits) {
  const Field field = trace_.used_field(datum);
  if (datum.slot == kSpecSlot) {
    has_changed_ = true;
    // What is not negative fits either signedness.
    inputs_.spec[field.offset] = field.width == 1     ? ((bits & 1) != 0 ? "true" : "false")
                                 : field.is_integer() ? std::to_string(spirv::low_bits(bits, field.width - 1))
                                                      : fmt::to_string(number_from(bits, field));
  } else if (Bytes& bytes = contents(datum.slot); field.end() <= bytes.size()) {
    write_field(bytes, field, bits);
  }
}

// What has not been read yet is taken to be used like all that has, if that is of one kind.
void DataEditor::fill(const Memory& memory, const Style& style) {
  std::set<Encoding> uses;
  for (const Datum& datum : trace_.data)
    if (const std::optional<Encoding> use = trace_.loads[datum.load].use; use && datum.slot == memory.slot)
      uses.insert(*use);
  Bytes& bytes = contents(memory.slot);
  size_t position = 0;
  const auto fill_field = [&](Field field) {
    if (uses.size() == 1 && field.width == 32 && !field.is_normalized()) field.encoding = *uses.begin();
    if (field.end() <= bytes.size()) write_field(bytes, field, bits_in(style, field, position++));
  };
  if (memory.image) {
    const std::vector<Field> channels = channels_of(memory.image->format);
    for (size_t texel = 0; texel < bytes.size(); texel += memory.image->format.size())
      for (const Field& channel : channels) fill_field(channel.moved_by(texel));
  } else {
    for (const Scalar scalar : memory.scalars) fill_field(field_of(scalar));
  }
  for (const Load& load : trace_.loads)
    for (size_t at = 0; at < load.data.size(); ++at)
      if (const Datum& datum = trace_.data[load.data[at]]; datum.slot == memory.slot)
        set(datum, bits_in(style, trace_.used_field(datum), at));
  if (style.is_level && memory.slot.set == kAttributeSet && !trace_.placement.empty())
    bytes =
        repeated_to({bytes.begin(), bytes.begin() + static_cast<ptrdiff_t>(memory.image->format.size())}, bytes.size());
}

void DataEditor::restyle(const Style& style) {
  for (const auto& [slot, memory] : trace_.memories) fill(*memory, style);
}

void DataEditor::complete(const Style& style) {
  for (const Datum& datum : trace_.data)
    if (const Field used = trace_.used_field(datum); !makes_sense(datum, used) && is_given(datum.slot))
      set(datum, bits_in(style, used, 0));
  for (const auto& [slot, memory] : trace_.memories)
    if (!is_given(slot)) fill(*memory, style);
}

void DataEditor::refill(uint32_t load, const Style& style) {
  const std::vector<uint32_t>& data = trace_.loads[load].data;
  for (size_t at = 0; at < data.size(); ++at)
    set(trace_.data[data[at]], bits_in(style, trace_.used_field(trace_.data[data[at]]), at));
}

void DataEditor::move(uint32_t datum, double change, bool fellows) {
  const Datum& moved = trace_.data[datum];
  const Field field = trace_.used_field(moved);
  uint64_t bits = 0;
  if (field.is_integer()) {
    if (!(std::fabs(change) < 0x1p62)) return;
    // Away from zero, so that a bound is crossed.
    bits = moved.bits + static_cast<int64_t>(std::copysign(std::ceil(std::fabs(change) - 1e-6), change));
  } else {
    const double number = number_from(moved.bits, field) + change;
    if (!(std::fabs(number) <= (field.width < 32 ? 1e4 : kLargestFloat))) return;
    bits = nearest_bits(std::fabs(number) < (field.width < 32 ? 1e-4 : 1e-9) ? 0 : number, field);
  }
  if (spirv::low_bits(bits, field.width) == moved.bits) return;
  set(moved, bits);
  for (const uint32_t fellow : trace_.loads[moved.load].data)
    if (fellows) set(trace_.data[fellow], bits);
}

void DataEditor::enlarge(const Shortage& shortage) {
  if (shortage.what == Shortage::Of::Levels) return add_levels(shortage.slot);
  // The next invocation usually needs a little more.
  const uint64_t amount = std::bit_ceil(std::min(shortage.needed, 2 * kMostBytes) + 1);
  if (shortage.what == Shortage::Of::Descriptors) {
    if (amount > kMostDescriptors) return;
    inputs_.descriptor_counts[shortage.slot] = static_cast<uint32_t>(amount);
    has_changed_ = true;
  } else if (amount <= kMostBytes && trace_.memories.contains(shortage.slot)) {
    Bytes& bytes = contents(shortage.slot);
    const size_t size = std::max<size_t>(amount, bytes.size());
    // Repeating might put any number in the place of a further address.
    const bool holds_addresses = std::ranges::count(trace_.addresses, shortage.slot, &HeldAddress::holder) > 0;
    if (!holds_addresses) bytes = repeated_to(bytes, size);
    bytes.resize(size);
  }
}

void DataEditor::add_levels(Slot image) {
  const auto found = trace_.memories.find(image);
  if (found == trace_.memories.end() || !found->second->image) return;
  ImageShape shape = *found->second->image;
  const uint32_t levels = std::bit_width(std::ranges::max(shape.extent));
  if (shape.levels == levels || shape.dim == spv::Dim::Buffer || shape.samples > 1) return;
  shape.levels = levels;
  // The first element of an array gives its shape and its contents to those that have none.
  contents(image);
  const Bytes usual = inputs_.buffers.at(image);
  inputs_.buffers.try_emplace(image.array(), usual);
  inputs_.images[image.array()] = shape;
  for (auto& [slot, bytes] : inputs_.buffers)
    if (slot.array() == image.array()) bytes = repeated_to(bytes, shape.texels() * shape.format.size());
  inputs_.staging.samples_all_levels = true;
}

Bytes repeated_to(const Bytes& bytes, size_t size) {
  Bytes longer(size);
  for (size_t at = 0; at < size; at += bytes.size())
    std::copy_n(bytes.begin(), std::min(bytes.size(), size - at), longer.begin() + static_cast<ptrdiff_t>(at));
  return longer;
}

}  // namespace spvshrink::exec::data_search
