#include "ir/context.h"

#include <algorithm>

namespace spvshrink::ir {

Context::Context(Module module) : module_(std::move(module)), block_of_(size()) {
  index_definitions();
  index_sections();
  index_functions();
}

void Context::index_definitions() {
  uint32_t largest = 0;
  for (const Instruction& instruction : module_.instructions) {
    largest = std::max(largest, raw(instruction.result));
    instruction.for_each_id([&](Id id) { largest = std::max(largest, raw(id)); });
  }
  id_limit_ = largest == UINT32_MAX ? largest : largest + 1;
  dense_definitions_.resize(std::min<size_t>(id_limit_, 16 * size() + 1024));
  for (const Index index : instructions()) {
    const Id id = (*this)[index].result;
    if (id == Id::None) continue;
    (raw(id) < dense_definitions_.size() ? dense_definitions_[raw(id)] : sparse_definitions_[id]) = index;
  }
}

// An instruction that is unknown, or comes too late for its section, counts to the one that it stands in.
void Context::index_sections() {
  size_t current = 0;
  section_starts_[0] = Index(0);
  Index index(0);
  for (; index < size() && !(*this)[index].is(Op::OpFunction); index = index.next()) {
    const Op opcode = (*this)[index].opcode;
    while (has(opcode, Trait::Known) && current < static_cast<size_t>(section_of(opcode)))
      section_starts_[++current] = index;
    if (opcode == Op::OpEntryPoint) entry_points_.push_back(index);
  }
  while (current + 1 < section_starts_.size()) section_starts_[++current] = index;
}

void Context::index_functions() {
  Function* function = nullptr;
  Block* block = nullptr;
  for (const Index index : code()) {
    const Instruction& instruction = (*this)[index];
    if (instruction.is(Op::OpFunction)) {
      const BlockId first_block(blocks_.size());
      functions_.push_back({instruction.result, {index, index}, {}, {first_block, first_block}});
      function = &functions_.back();
      block = nullptr;
    }
    if (function == nullptr) continue;
    function->all.limit = index.next();
    if (instruction.is(Op::OpFunctionEnd)) {
      function = nullptr;
      continue;
    }
    if (instruction.is(Op::OpLabel)) {
      blocks_.push_back({instruction.result, FunctionId(functions_.size() - 1), {index, index}});
      block = &blocks_.back();
      function->blocks.limit = BlockId(blocks_.size());
    }
    if (block == nullptr) {
      if (instruction.is(Op::OpFunctionParameter)) function->parameters.push_back(index);
      continue;
    }
    block->all.limit = index.next();
    block_of_[index] = BlockId(blocks_.size() - 1);
    if (block->terminator.valid()) continue;
    if (is_merge(instruction.opcode)) block->merge = index;
    if (is_terminator(instruction.opcode)) block->terminator = index;
  }
}

Range<Index> Context::section(Section which) const {
  const auto number = static_cast<size_t>(which);
  return {section_starts_[number], section_starts_[number + 1]};
}

std::vector<Index> Context::phis(BlockId block) const {
  std::vector<Index> found;
  for (const Index index : blocks_[block].body()) {
    const Op opcode = (*this)[index].opcode;
    if (opcode == Op::OpPhi) {
      found.push_back(index);
    } else if (!is_line(opcode) && !is_ext_inst(opcode)) {
      break;
    }
  }
  return found;
}

FunctionId Context::function_of(Index index) const {
  if (block_of(index).valid()) return blocks_[block_of_[index]].function;
  const auto after = std::partition_point(functions_.begin(), functions_.end(),
                                          [&](const Function& function) { return function.all.limit <= index; });
  if (after == functions_.end() || !after->all.contains(index)) return {};
  return FunctionId(static_cast<size_t>(after - functions_.begin()));
}

BlockId Context::block_labelled(Id label) const {
  const Index index = index_of(label);
  return (*this)[index].is(Op::OpLabel) ? block_of(index) : BlockId();
}

FunctionId Context::function_named(Id id) const {
  const Index index = index_of(id);
  return (*this)[index].is(Op::OpFunction) ? function_of(index) : FunctionId();
}

std::span<const Use> Context::uses(Id id) const {
  if (uses_.keys() != size()) {
    Grouped<Use>::Pairs pairs;
    pairs.reserve(3 * size());
    for (const Index user : instructions()) {
      const Instruction& instruction = (*this)[user];
      const auto note = [&](Id used, uint32_t operand) {
        if (const Index index = index_of(used); index.valid()) pairs.emplace_back(index, Use{user, operand});
      };
      note(instruction.type, Use::kType);
      for (uint32_t operand = 0; operand < instruction.size(); ++operand) note(instruction.id(operand), operand);
    }
    uses_ = Grouped<Use>(size(), pairs);
  }
  return uses_[index_of(id)];
}

}  // namespace spvshrink::ir
