#include "exec/results.h"

#include <fmt/core.h>

#include <algorithm>

#include "spirv/scalar.h"
#include "support/float_bits.h"
#include "support/hash.h"

namespace spvshrink::exec {
namespace {

uint64_t load_bits(const Bytes& bytes, const Scalar& scalar) {
  uint64_t bits = 0;
  for (size_t byte = 0; byte < scalar.size; ++byte) bits |= uint64_t{bytes[scalar.offset + byte]} << 8 * byte;
  return bits;
}

std::string scalar_text(const Bytes& bytes, const Scalar& scalar) {
  const uint64_t bits = load_bits(bytes, scalar);
  const uint32_t width = scalar.size * 8U;
  const double real = scalar.kind == Scalar::Kind::Float ? float_from_bits(bits, width) : 0;
  std::string number = std::to_string(bits);
  if (scalar.kind == Scalar::Kind::Signed) number = std::to_string(spirv::sign_extended(bits, width));
  if (scalar.kind == Scalar::Kind::Float)
    number = width == 64 ? fmt::format("{}", real) : fmt::format("{}", static_cast<float>(real));
  return fmt::format("0x{:0{}x} ({})", bits, scalar.size * 2, number);
}

std::string memory_title(const Memory& memory) {
  const std::string title = slot_name(memory.slot);
  return memory.name.empty() ? title : title + " (" + memory.name + ")";
}

// Visits the memory's scalars, and each byte between them as one too, until `visit` returns false.
template <typename Visit>
void for_each_scalar_or_byte(const Memory& memory, Visit visit) {
  auto next = memory.scalars.begin();
  for (uint32_t offset = 0; offset < memory.after.size();) {
    const Scalar scalar = next != memory.scalars.end() && next->offset == offset ? *next++ : Scalar{offset, 1};
    if (!visit(scalar)) return;
    offset += scalar.size;
  }
}

bool scalars_agree(uint64_t a, uint64_t b, const Scalar& scalar, double tolerance) {
  if (a == b || scalar.kind != Scalar::Kind::Float) return a == b;
  const double x = float_from_bits(a, scalar.size * 8U);
  const double y = float_from_bits(b, scalar.size * 8U);
  if (!std::isfinite(x) || !std::isfinite(y)) return std::isnan(x) && std::isnan(y);
  return std::fabs(x - y) <= tolerance * std::max({std::fabs(x), std::fabs(y), 1.0});
}

const Memory* find_memory(const Outcome& outcome, Slot slot) {
  const auto found = std::lower_bound(outcome.memories.begin(), outcome.memories.end(), slot,
                                      [](const Memory& memory, Slot wanted) { return memory.slot < wanted; });
  return found != outcome.memories.end() && found->slot == slot ? &*found : nullptr;
}

// `typed` says how to read the two contents.
std::optional<std::string> compare_contents(const Memory& typed, const Bytes& a, const Bytes& b, double tolerance) {
  if (a.size() != b.size()) return fmt::format("{} has {} bytes against {}", memory_title(typed), a.size(), b.size());
  std::optional<std::string> difference;
  if (a == b) return difference;
  for_each_scalar_or_byte(typed, [&](const Scalar& scalar) {
    if (!scalars_agree(load_bits(a, scalar), load_bits(b, scalar), scalar, tolerance))
      difference = fmt::format("{} at byte {} holds {} against {}", memory_title(typed), scalar.offset,
                               scalar_text(a, scalar), scalar_text(b, scalar));
    return !difference;
  });
  return difference;
}

}  // namespace

std::string digest(const Outcome& outcome) {
  uint64_t hash = 0;
  for (const Memory& memory : outcome.memories) {
    if (memory.after == memory.before) continue;
    const uint32_t where[] = {memory.slot.set, memory.slot.binding, memory.slot.element};
    hash = hash_combine(hash, hash_words(where));
    for (size_t offset = 0; offset < memory.after.size(); ++offset)
      if (memory.after[offset] != memory.before[offset]) hash = hash_combine(hash, offset << 8 | memory.after[offset]);
  }
  return fmt::format("{:016x}", hash);
}

std::string dump(const Outcome& outcome) {
  std::string text;
  for (const Memory& memory : outcome.memories) {
    if (!memory.writable) continue;
    text += fmt::format("{}, {} bytes{}\n", memory_title(memory), memory.after.size(),
                        memory.after == memory.before ? ", unchanged" : "");
    for_each_scalar_or_byte(memory, [&](const Scalar& scalar) {
      if (load_bits(memory.after, scalar) != load_bits(memory.before, scalar))
        text += fmt::format("{:8}: {} was {}\n", scalar.offset, scalar_text(memory.after, scalar),
                            scalar_text(memory.before, scalar));
      return true;
    });
  }
  return text;
}

Inputs with_contents_of(const Outcome& outcome, Inputs inputs) {
  for (const Memory& memory : outcome.memories) inputs.buffers[memory.slot] = memory.before;
  if (!outcome.push.empty() && !inputs.push) inputs.push = outcome.push;
  return inputs;
}

std::optional<std::string> first_difference(const Outcome& a, const Outcome& b, double tolerance) {
  // A resource that a module does not use stays as it was.
  for (const Memory& memory : a.memories) {
    const Memory* other = find_memory(b, memory.slot);
    if (auto found = compare_contents(memory, memory.after, other != nullptr ? other->after : memory.before, tolerance))
      return found;
  }
  for (const Memory& memory : b.memories) {
    if (find_memory(a, memory.slot) != nullptr) continue;
    if (auto found = compare_contents(memory, memory.before, memory.after, tolerance)) return found;
  }
  return std::nullopt;
}

}  // namespace spvshrink::exec
