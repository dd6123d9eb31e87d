#include "exec/reference/machine/resources.h"

#include <fmt/core.h>

#include "exec/addresses.h"
#include "exec/reference/numbers/texels.h"
#include "exec/refusal.h"

namespace spvshrink::exec::reference {
namespace {

SharedMemory::Shape buffer_shape(const Bytes& bytes, uint32_t number, bool writable, uint32_t cell_size) {
  const auto initial = [&bytes, cell_size](uint32_t offset) {
    const auto width = static_cast<uint8_t>(8 * std::min<size_t>(cell_size, bytes.size() - offset));
    return Value{read_field(bytes, {offset, 0, width})};
  };
  return {number, Storage::Buffer, writable, static_cast<uint32_t>(bytes.size()), cell_size, initial, bytes.data()};
}

Field image_channel(const Memory& image, const std::vector<Field>& channels, uint32_t offset) {
  return channels[offset % channels.size()].moved_by(offset / channels.size() * image.image->format.size());
}

SharedMemory::Shape image_memory_shape(const Memory& image, const std::vector<Field>& channels, uint32_t number) {
  const auto initial = [&image, &channels](uint32_t offset) {
    if (!image.image->has_contents()) return undefined_value(Cause::Uninitialized, {});
    const Field field = image_channel(image, channels, offset);
    return channel_value(read_field(image.before, field), field);
  };
  const size_t size = image.before.size() / image.image->format.size() * channels.size() *
                      (image.image->has_contents() ? 1 : image.image->samples);
  if (size > UINT32_MAX) unsupported("an image is too large for the reference");
  const bool has_words = image.image->has_contents() && channels.front().width == 32;
  return {number,
          Storage::Image,
          image.writable,
          static_cast<uint32_t>(size),
          1,
          initial,
          has_words ? image.before.data() : nullptr};
}

void add_undecided(Memory& memory, const Field& field) { memory.undecided.push_back({field.offset, field.end()}); }

// Channels come as red, green, blue, which is not their order in every format.
void put_in_order(Memory& memory) {
  const auto place = [](const NumberRange& range) { return std::pair(range.field.offset, range.field.shift); };
  if (!std::ranges::is_sorted(memory.ranges, {}, place)) std::ranges::sort(memory.ranges, {}, place);
  if (!std::ranges::is_sorted(memory.undecided, {}, &ByteSpan::offset))
    std::ranges::sort(memory.undecided, {}, &ByteSpan::offset);
  std::vector<ByteSpan> joined;
  for (const ByteSpan& span : memory.undecided) {
    if (joined.empty() || joined.back().end < span.offset) joined.push_back(span);
    joined.back().end = std::max(joined.back().end, span.end);
  }
  memory.undecided = std::move(joined);
}

void finish_channel(const Value& value, const Field& field, Memory& memory) {
  write_field(memory.after, field, stored_bits(value, field));
  if (value.exact()) return;
  if (value.state == State::Undecided || field.is_integer()) return add_undecided(memory, field);
  if (!field.is_normalized()) return memory.ranges.push_back({field, value.low, value.high});
  const uint64_t low = nearest_bits(value.low, field);
  const uint64_t high = nearest_bits(value.high, field);
  if (low != high) memory.ranges.push_back({field, number_from(low, field), number_from(high, field)});
}

void finish_buffer_cell(SharedMemory& cells, uint32_t offset, const Cell& cell, Memory& memory) {
  const uint32_t cell_size = cells.shape().cell_size;
  const Field field{offset, 0, static_cast<uint8_t>(8 * std::min(cell_size, cells.shape().size - offset))};
  write_field(memory.after, field, cell.value.bits >> cell.part * cell_size * 8);
  const Value& value = cell.value;
  if (value.exact() && value.promise == Promise::None) return;
  const uint32_t size = cell.parts * cell_size;
  const bool is_whole_float = value.state <= State::Ranged && value.float_width == size * 8 &&
                              cell.part * cell_size <= offset &&
                              offset - cell.part * cell_size + size <= cells.shape().size &&
                              cells.peek(offset - cell.part * cell_size, size).state == value.state;
  if (!is_whole_float && !value.exact()) add_undecided(memory, field);
  if (!is_whole_float || cell.part != 0) return;
  const Field number{offset, 0, value.float_width, Encoding::Float};
  if (value.promise == Promise::None) return memory.ranges.push_back({number, value.low, value.high});
  if (number_from(value.bits, number) == 0) memory.ranges.push_back({number, 0, 0, value.promise == Promise::Sign});
}

}  // namespace

BoundMemory::BoundMemory(const Memory& start, uint32_t number, uint32_t narrowest, CellBudget& budget)
    : described(start),
      channels(start.image ? channels_of(start.image->format) : std::vector<Field>()),
      cells(start.image ? image_memory_shape(start, channels, number)
                        : buffer_shape(start.before, number, start.writable, narrowest),
            budget) {}

Field BoundMemory::channel_at(uint32_t offset) const { return image_channel(described, channels, offset); }

Resources::Resources(Outcome& start, const Inputs& given, uint32_t narrowest, Clock::time_point deadline,
                     std::stop_token cancel)
    : inputs(given),
      guarantees(guarantees_of(given.features)),
      start_(start),
      deadline_(deadline),
      cancel_(std::move(cancel)),
      push_(buffer_shape(start.push, 0, false, narrowest), budget) {
  if (inputs.endures_undefined) ordering.endure_races();
  for (const Memory& memory : start.memories)
    memories_.try_emplace(memory.slot, memory, static_cast<uint32_t>(memories_.size() + 1), narrowest, budget);
  for (auto& [slot, memory] : memories_)
    if (slot.set == kAddressSet) addressed_.push_back(&memory);
  if (addressed_.size() > kMostAddressed) unsupported("there are too many device addresses");

  std::map<uint32_t, std::vector<PlacedWindow>> buffers;
  for (const auto& [slot, window] : inputs.windows)
    if (BoundMemory* memory = at(slot)) buffers[window.buffer].push_back({memory, window.offset});
  for (const auto& [buffer, windows] : buffers) join_windows(windows, narrowest);
}

void Resources::join_windows(const std::vector<PlacedWindow>& windows, uint32_t cell_size) {
  const auto is_written = [](const PlacedWindow& window) { return window.memory->described.writable; };
  if (windows.size() < 2 || std::ranges::none_of(windows, is_written)) return;
  uint64_t size = 0;
  for (const auto& [memory, offset] : windows) {
    size = std::max<uint64_t>(size, uint64_t{offset} + memory->described.before.size());
    if (memory->described.image || offset % cell_size != 0 || size > UINT32_MAX)
      unsupported("the reference cannot follow a buffer that is written, and bound twice in this way");
  }
  const auto initial = [windows, cell_size](uint32_t first) {
    Value cell;
    for (const auto& [memory, offset] : windows)
      for (uint32_t byte = 0; byte < cell_size; ++byte)
        if (const uint32_t own = first + byte - offset; own < memory->described.before.size())
          cell.bits |= uint64_t{memory->described.before[own]} << 8 * byte;
    return cell;
  };
  const uint32_t number = windows.front().memory->cells.shape().number;
  SharedMemory& whole = wholes_.emplace_back(
      SharedMemory::Shape{number, Storage::Buffer, true, static_cast<uint32_t>(size), cell_size, initial}, budget);
  for (const auto& [memory, offset] : windows) memory->cells.become_window(whole, offset);
}

BoundMemory* Resources::at(Slot slot) {
  const auto found = memories_.find(slot);
  return found != memories_.end() ? &found->second : nullptr;
}

void Resources::check_time() const {
  if (cancel_.stop_requested()) throw Refusal({Failure::Kind::Lost, "the run was cancelled"});
  if (Clock::now() > deadline_)
    throw Refusal({Failure::Kind::Lost, fmt::format("the shader did not finish in {:.3g} s", inputs.timeout.count())});
}

void Resources::give_up(const std::string& why) {
  if (indecision_.empty()) indecision_ = why;
}

void Resources::forget_declarations() {
  for (auto& [slot, memory] : memories_) memory.cells.forget_declarations();
  for (SharedMemory& whole : wholes_) whole.forget_declarations();
}

CellSet Resources::watched_changes() const {
  CellSet found = known_changes;
  for (const auto& [slot, memory] : memories_)
    if (slot.set != kAttachmentSet) memory.cells.add_watched_changes(found);
  return found;
}

bool Resources::excuses_undefined(Slot slot, const Field& field) {
  if (!inputs.undefined_values) return false;
  const auto& spans = inputs.undefined_values->only_within;
  if (spans && !(spans->contains(slot) && overlaps_any(spans->at(slot), field))) return false;
  course.leaves_undefined_value = true;
  return true;
}

Outcome Resources::finish() {
  Outcome& outcome = start_;
  outcome.indecision = indecision_;
  for (Memory& memory : outcome.memories) {
    memory.after = memory.before;
    if (memory.image && !memory.image->has_contents()) continue;
    BoundMemory& bound = memories_.at(memory.slot);
    if (memory.slot.set == kAttachmentSet && !bound.channels.front().is_integer())
      memory.ranges.reserve(bound.cells.shape().size);
    if (inputs.endures_undefined || inputs.undefined_values) {
      bound.cells.give_values_to_undefined([&](uint32_t offset) {
        return inputs.endures_undefined ||
               excuses_undefined(memory.slot, memory.image ? bound.channel_at(offset) : Field{offset, 0, 8});
      });
    }
    bound.cells.for_each_change([&](uint32_t offset, const Cell& cell) {
      if (cell.value.undefined()) throw undefined_use(cell.value, "an output", bound.cells.last_write(offset));
      if (!memory.image) return finish_buffer_cell(bound.cells, offset, cell, memory);
      finish_channel(cell.value, bound.channel_at(offset), memory);
    });
    put_in_order(memory);
    if (indecision_.empty() || !memory.writable) continue;
    memory.ranges.clear();
    memory.undecided = {{0, static_cast<uint32_t>(memory.after.size())}};
  }
  outcome.course = course;
  return std::move(outcome);
}

}  // namespace spvshrink::exec::reference
