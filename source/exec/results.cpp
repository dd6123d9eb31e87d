#include "exec/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "spirv/scalar.h"
#include "support/hash.h"

namespace spvshrink::exec {
namespace {

std::string number_text(double number, const Field& field) {
  return field.width == 64 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
}

// Visits the scalars that overlap any of the spans, and each byte between them as one too. Each is visited once.
template <typename Visit>
void for_each_scalar_or_byte(const Memory& memory, std::vector<ByteSpan> spans, Visit visit) {
  std::ranges::sort(spans, {}, &ByteSpan::offset);
  const auto end_of = [](const Scalar& scalar) { return scalar.offset + scalar.size; };
  uint32_t offset = 0;
  for (const ByteSpan& span : spans) {
    offset = std::max(offset, span.offset);
    auto next = std::ranges::upper_bound(memory.scalars, offset, {}, end_of);
    while (offset < std::min<size_t>(span.end, memory.after.size())) {
      const bool is_in_scalar = next != memory.scalars.end() && (*next).offset <= offset;
      const Scalar scalar = is_in_scalar ? *next : Scalar{offset, 1};
      if (is_in_scalar) ++next;
      visit(field_of(scalar));
      offset = end_of(scalar);
    }
  }
}

// What else the reference allows in a scalar.
std::string latitude_text(const Memory& memory, const Field& field) {
  if (overlaps_any(memory.undecided, field)) return "; undecided";
  std::string text;
  auto range = std::ranges::lower_bound(memory.ranges, field.offset, {},
                                        [](const NumberRange& one) { return one.field.offset; });
  for (; range != memory.ranges.end() && range->field.offset < field.end(); ++range)
    if (range->low < range->high) text += "; may be " + range_text(*range);
  return text;
}

}  // namespace

std::vector<ByteSpan> changed_pages(const Memory& memory) {
  constexpr size_t kPageBytes = 4096;
  std::vector<ByteSpan> pages;
  for (size_t offset = 0; offset < memory.after.size(); offset += kPageBytes) {
    const size_t end = std::min(offset + kPageBytes, memory.after.size());
    if (std::memcmp(&memory.after[offset], &memory.before[offset], end - offset) != 0)
      pages.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(end)});
  }
  return pages;
}

std::string memory_title(const Memory& memory) {
  const std::string title = slot_name(memory.slot);
  return memory.name.empty() ? title : title + " (" + memory.name + ")";
}

std::string field_text(const Bytes& bytes, const Field& field) {
  const uint64_t bits = read_field(bytes, field);
  const std::string number = !field.is_integer() ? number_text(number_from(bits, field), field)
                             : field.encoding == Encoding::Signed
                                 ? std::to_string(spirv::sign_extended(bits, field.width))
                                 : std::to_string(bits);
  return fmt::format("0x{:0{}x} ({})", bits, (field.width + 3) / 4, number);
}

std::string range_text(const NumberRange& range) {
  return fmt::format("any from {} to {}", number_text(range.low, range.field), number_text(range.high, range.field));
}

std::string digest(const Outcome& outcome) {
  uint64_t hash = 0;
  for (const Memory& memory : outcome.memories) {
    if (memory.after == memory.before) continue;
    const uint32_t where[] = {memory.slot.set, memory.slot.binding, memory.slot.element};
    hash = hash_combine(hash, hash_words(where) + memory.slot.view);
    for (const ByteSpan& page : changed_pages(memory))
      for (size_t offset = page.offset; offset < page.end; ++offset)
        if (memory.after[offset] != memory.before[offset])
          hash = hash_combine(hash, offset << 8 | memory.after[offset]);
  }
  return fmt::format("{:016x}", hash);
}

std::string dump(const Outcome& outcome) {
  std::string text;
  for (const Memory& memory : outcome.memories) {
    if (!memory.writable) continue;
    text += fmt::format("{}, {} bytes{}\n", memory_title(memory), memory.after.size(),
                        memory.after == memory.before ? ", unchanged" : "");
    for_each_scalar_or_byte(memory, changed_pages(memory), [&](const Field& field) {
      if (read_field(memory.after, field) != read_field(memory.before, field))
        text += fmt::format("{:8}: {} was {}{}\n", field.offset, field_text(memory.after, field),
                            field_text(memory.before, field), latitude_text(memory, field));
    });
  }
  return text;
}

Extent& Extent::operator+=(const Extent& other) {
  unchanged += other.unchanged;
  data_sets += other.data_sets;
  blocks_reached += other.blocks_reached;
  blocks += other.blocks;
  draws = draws || other.draws;
  pixels += other.pixels;
  decided += other.decided;
  undecided += other.undecided;
  return *this;
}

Extent extent_of(const Outcome& outcome, const Outcome& other) {
  Extent extent{.data_sets = 1};
  std::vector<bool> is_drawn;
  for (const Memory& memory : outcome.memories) {
    const bool is_attachment = memory.slot.set == kAttachmentSet;
    extent.draws = extent.draws || is_attachment;
    if (!memory.writable || (memory.undecided.empty() && memory.after == memory.before)) continue;
    const auto twin = std::ranges::find(other.memories, memory.slot, &Memory::slot);
    const std::vector<ByteSpan>& also_undecided = twin != other.memories.end() ? twin->undecided : memory.undecided;
    std::vector<ByteSpan> spans = changed_pages(memory);
    spans.insert(spans.end(), memory.undecided.begin(), memory.undecided.end());
    spans.insert(spans.end(), also_undecided.begin(), also_undecided.end());
    if (is_attachment) is_drawn.resize(std::max(is_drawn.size(), memory.image->texels()));
    for_each_scalar_or_byte(memory, std::move(spans), [&](const Field& field) {
      const bool is_changed = read_field(memory.after, field) != read_field(memory.before, field);
      const bool is_undecided = overlaps_any(memory.undecided, field) || overlaps_any(also_undecided, field);
      extent.undecided += is_undecided ? 1 : 0;
      extent.decided += is_changed && !is_undecided ? 1 : 0;
      if (is_attachment && is_changed) is_drawn[field.offset / memory.image->format.size()] = true;
    });
  }
  extent.pixels = std::ranges::count(is_drawn, true);
  return extent;
}

Inputs with_contents_of(const Outcome& outcome, Inputs inputs) {
  for (const Memory& memory : outcome.memories) {
    inputs.buffers[memory.slot] = memory.before;
    // In a heap, the format follows from all variables together, and the other module may lack one.
    if (memory.image && (memory.slot.view != 0 || outcome.descriptor_counts.contains(memory.slot.array())))
      inputs.images[memory.slot] = *memory.image;
  }
  for (const auto& [slot, count] : outcome.descriptor_counts) inputs.descriptor_counts[slot] = count;
  if (!outcome.addresses.held.empty()) inputs.addresses = outcome.addresses.held;
  if (!outcome.push.empty() && !inputs.push) inputs.push = outcome.push;
  return inputs;
}

}  // namespace spvshrink::exec
