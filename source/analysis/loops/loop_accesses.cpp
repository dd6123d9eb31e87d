#include "analysis/loops/loop_accesses.h"

#include <algorithm>

#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::BlockId;
using ir::Id;
using ir::Op;

constexpr size_t kMostSubscripts = 16;
constexpr size_t kMostComparedWrites = 64;

// A callee or a sized copy may step from a pointer to its neighbours.
bool stays_within_its_pointee(const ir::Instruction& access) {
  return access.is(Op::OpLoad) || access.is(Op::OpStore) || access.is(Op::OpCopyMemory) || ir::is_atomic(access.opcode);
}

// The values that are the same in every iteration of a loop. Those that are computed alike get one name.
class LoopInvariants {
 public:
  LoopInvariants(const ir::Context& context, BlockId header)
      : context_(context), constructs_(context.get<Constructs>()), memory_(context.get<Memory>()), header_(header) {
    for (const BlockId block : constructs_.blocks(header)) {
      for (const ir::Index index : context.block(block).body()) {
        synchronizes_ = synchronizes_ || memory_.effects(index).barrier;
        for (const Access& access : memory_.accesses(index))
          if (access.writes)
            written_[access.location].push_back(stays_within_its_pointee(context[index]) ? access.pointer : Id::None);
      }
    }
    for (const BlockId block : constructs_.blocks(header))
      for (const ir::Index index : context.block(block).body())
        if (ir::is_arithmetic(context[index].opcode) || reads_steady_memory(index)) number(context[index]);
  }

  // None if the value may change.
  Id name(Id value) const {
    if (!constructs_.contains(header_, context_.block_of(context_.index_of(value)))) return value;
    const auto found = names_.find(value);
    return found == names_.end() ? Id::None : found->second;
  }

 private:
  // Constant indices can tell a member that is only read from its neighbours.
  bool may_be_written(Id pointer) const {
    const auto found = written_.find(memory_.location(pointer));
    if (found == written_.end()) return false;
    return found->second.size() > kMostComparedWrites ||
           std::any_of(found->second.begin(), found->second.end(),
                       [&](Id written) { return memory_.may_alias(written, pointer); });
  }

  bool reads_steady_memory(ir::Index index) const {
    const Id pointer = ir::Load(context_[index]).pointer();
    return context_[index].is(Op::OpLoad) && !memory_.effects(index).any() && !may_be_written(pointer) &&
           !(synchronizes_ && is_shared_storage(ir::storage_class_of(context_, pointer)));
  }

  void number(const ir::Instruction& instruction) {
    if (instruction.is(Op::OpUndef)) return;
    std::vector<uint32_t> key{static_cast<uint32_t>(instruction.opcode), ir::raw(instruction.type)};
    for (const ir::Operand& operand : instruction.operands) {
      if (operand.is_id() && name(operand.id()) == Id::None) return;
      key.push_back(operand.is_id() ? ir::raw(name(operand.id())) : operand.word);
    }
    names_[instruction.result] = first_alike_.try_emplace(std::move(key), instruction.result).first->second;
  }

  const ir::Context& context_;
  const Constructs& constructs_;
  const Memory& memory_;
  BlockId header_;
  bool synchronizes_ = false;
  std::unordered_map<uint32_t, std::vector<Id>> written_;  // The pointers, by location.
  std::unordered_map<Id, Id> names_;
  std::map<std::vector<uint32_t>, Id> first_alike_;
};

class SubscriptReader {
 public:
  SubscriptReader(const ir::Context& context, BlockId header)
      : context_(context), header_(header), invariants_(context, header) {}

  void read(LoopAccess& access) const {
    Id pointer = access.access.pointer;
    std::vector<Id> reversed;
    for (size_t links = 0; links < kMostSubscripts; ++links) {
      const ir::Instruction& link = context_.definition(pointer);
      if (!ir::is_access_chain(link.opcode) && !link.is(Op::OpCopyObject)) break;
      for (size_t operand = link.size(); operand-- > 1;) reversed.push_back(link.id(operand));
      pointer = ir::AccessChain(link).base();
    }
    if (reversed.size() > kMostSubscripts || !stays_within_its_pointee(context_[access.instruction])) return;
    access.base = invariants_.name(pointer);
    for (auto index = reversed.rbegin(); index != reversed.rend(); ++index)
      access.subscripts.push_back(in_iterations(context_.get<LinearValues>().of(*index), access.loops));
    if (!access.subscripts.empty() && is_descriptor_array(pointer)) access.subscripts[0].reset();
  }

 private:
  // Two of its elements may be bound to one buffer.
  bool is_descriptor_array(Id pointer) const {
    const spv::StorageClass storage = ir::storage_class_of(context_, pointer);
    const Op pointee = context_.definition(ir::pointee_type(context_, context_.type_of(pointer))).opcode;
    return (storage == spv::StorageClass::StorageBuffer || storage == spv::StorageClass::Uniform) &&
           pointee != Op::OpTypeStruct;
  }

  // An inner loop's induction variable may start from an outer one's, so they are replaced from the inside out.
  std::optional<Linear> in_iterations(Linear value, const std::vector<BlockId>& loops) const {
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
      const Id label = context_.block(*loop).label;
      const Linear before = value;
      for (const Linear::Term& term : before.terms()) {
        if (term.symbol.kind != Symbol::Kind::AtHeader || term.symbol.loop != label) continue;
        const Induction* induction = context_.get<Loops>().induction(term.symbol.id, label);
        if (induction == nullptr) return std::nullopt;
        const Linear iteration(value.width(), Symbol{Symbol::Kind::Iteration, Id::None, label});
        value = value.substituted(term, induction->start.plus(iteration, induction->step));
      }
    }
    return with_invariant_names(value);
  }

  std::optional<Linear> with_invariant_names(const Linear& value) const {
    Linear result(value.width(), value.constant());
    for (Linear::Term term : value.terms()) {
      const BlockId loop = context_.block_labelled(term.symbol.loop);
      const bool is_inside = context_.get<Constructs>().contains(header_, loop);
      if (term.symbol.kind == Symbol::Kind::AtHeader && is_inside) return std::nullopt;
      if (term.symbol.kind == Symbol::Kind::AtEntry && is_inside && loop != header_) return std::nullopt;
      if (term.symbol.kind == Symbol::Kind::Value) {
        term.symbol.id = invariants_.name(term.symbol.id);
        if (term.symbol.id == Id::None || context_.definition(term.symbol.id).is(Op::OpUndef)) return std::nullopt;
      }
      result = result.plus(Linear(value.width(), term.symbol), term.factor);
    }
    return result;
  }

  const ir::Context& context_;
  BlockId header_;
  LoopInvariants invariants_;
};

}  // namespace

std::vector<LoopAccess> find_loop_accesses(const ir::Context& context, BlockId header) {
  const Constructs& constructs = context.get<Constructs>();
  const SubscriptReader reader(context, header);
  std::vector<LoopAccess> accesses;
  std::vector<BlockId> loops;
  for (const BlockId block : constructs.blocks(header)) {
    while (!loops.empty() && !constructs.contains(loops.back(), block)) loops.pop_back();
    if (constructs.is_loop(block)) loops.push_back(block);
    for (const ir::Index index : context.block(block).body())
      for (const Access& access : context.get<Memory>().accesses(index))
        reader.read(accesses.emplace_back(LoopAccess{index, access, loops}));
  }
  return accesses;
}

}  // namespace spvshrink::analysis
