#pragma once

#include <cstdint>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <string_view>
#include <vector>

#include "ir/handles.h"

namespace spvshrink::ir {

using Op = spv::Op;

// One word of an instruction after its type and result. A string or a 64-bit literal is several operands.
struct Operand {
  enum class Kind : uint8_t { Id, Literal, String, MemoryAccessMask, ImageOperandsMask };

  Operand(Id id) : word(raw(id)), kind(Kind::Id) {}
  Operand(uint32_t value, Kind value_kind) : word(value), kind(value_kind) {}

  bool is_id() const { return kind == Kind::Id; }
  Id id() const { return is_id() ? Id{word} : Id::None; }
  bool operator==(const Operand&) const = default;

  uint32_t word;
  Kind kind;
};

using Operands = std::vector<Operand>;

// An operand that holds a number or an enumerant.
template <typename Value>
Operand literal(Value value) {
  return {static_cast<uint32_t>(value), Operand::Kind::Literal};
}

void append_string(Operands& operands, std::string_view text);

// The accessors give zero for an operand that is missing, so code that reads a broken module stays safe.
struct Instruction {
  Op opcode = Op::OpNop;
  Id type = Id::None;
  Id result = Id::None;
  Operands operands = {};
  // Tells an instruction from all others for as long as it survives edits, even if it has no result.
  uint32_t serial = 0;

  bool is(Op op) const { return opcode == op; }
  size_t size() const { return operands.size(); }
  Id id(size_t operand) const { return operand < size() ? operands[operand].id() : Id::None; }
  uint32_t word(size_t operand) const { return operand < size() ? operands[operand].word : 0; }
  template <typename Enum>
  Enum as(size_t operand) const {
    return static_cast<Enum>(word(operand));
  }
  // The string that starts at `operand`.
  std::string string(size_t operand) const;
  size_t word_count() const { return 1 + (type != Id::None ? 1 : 0) + (result != Id::None ? 1 : 0) + size(); }

  // Visits every id that the instruction refers to: its type, then its operands.
  template <typename Visit>
  void for_each_id(Visit visit) const {
    if (type != Id::None) visit(type);
    for (const Operand& operand : operands)
      if (operand.is_id()) visit(operand.id());
  }

  // Replaces every id that the instruction refers to by `map(id)`.
  template <typename Map>
  void map_ids(Map map) {
    if (type != Id::None) type = map(type);
    for (Operand& operand : operands)
      if (operand.is_id()) operand = map(operand.id());
  }

  void erase_operands(size_t first, size_t count = SIZE_MAX);
};

// An instruction without a type or a result.
inline Instruction statement(Op opcode, Operands operands = {}) {
  return {opcode, Id::None, Id::None, std::move(operands)};
}
inline Instruction make_label(Id label) { return {Op::OpLabel, Id::None, label}; }
inline Instruction make_branch(Id target) { return statement(Op::OpBranch, {target}); }

}  // namespace spvshrink::ir
