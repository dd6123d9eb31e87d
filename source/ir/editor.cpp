#include "ir/editor.h"

#include <algorithm>
#include <cassert>
#include <unordered_set>

#include "ir/queries.h"
#include "support/hash.h"

namespace spvshrink::ir {
namespace {

uint64_t declaration_hash(Op opcode, Id type, const Operands& operands) {
  uint64_t hash = hash_combine(static_cast<uint32_t>(opcode), raw(type));
  for (const Operand& operand : operands) hash = hash_combine(hash, operand.word);
  return hash;
}

bool is_decorated(const Context& context, Id id) {
  for (const Use& use : context.uses(id)) {
    if (use.user >= context.section(Section::Annotations).limit) break;
    if (context.section(Section::Annotations).contains(use.user) && is_descriptive(context, use)) return true;
  }
  return false;
}

// Removes from `first` on each group of `stride` operands that starts with an id that is gone.
template <typename Predicate>
Operands without_gone(const Instruction& list, size_t first, size_t stride, Predicate gone) {
  Operands kept;
  for (size_t operand = 0; operand < list.size(); ++operand)
    if (operand < first || !gone(list.id(operand - (operand - first) % stride))) kept.push_back(list.operands[operand]);
  return kept;
}

// A name or decoration stays with its target; only the ids that a decoration gives as values follow.
void replace_ids(const Editor& editor, Instruction& instruction) {
  if (is_group_decoration(instruction.opcode)) return;
  const Id target = describes_first_operand(instruction.opcode) ? Description(instruction).target() : Id::None;
  instruction.map_ids([&](Id id) { return editor.resolve(id); });
  if (target != Id::None) instruction.operands.front() = target;
}

// New ids follow the module's own. Where those come near the end of 32 bits, the widest gap between them serves.
uint32_t first_fresh_id(const Context& context) {
  if (context.id_limit() <= UINT32_MAX / 2) return context.id_limit();
  std::vector<uint32_t> taken{0, UINT32_MAX};
  for (const Instruction& instruction : context.module().instructions) {
    taken.push_back(raw(instruction.result));
    instruction.for_each_id([&](Id id) { taken.push_back(raw(id)); });
  }
  std::sort(taken.begin(), taken.end());
  size_t widest = 0;
  for (size_t at = 1; at + 1 < taken.size(); ++at)
    if (taken[at + 1] - taken[at] > taken[widest + 1] - taken[widest]) widest = at;
  return taken[widest] + 1;
}

}  // namespace

Editor::Editor(const Context& context)
    : context_(context),
      next_id_(first_fresh_id(context)),
      next_serial_(context.module().next_serial),
      state_(context.size()),
      modified_(context.size()) {}

const Instruction& Editor::current(Index index) const {
  return index < modified_.size() && modified_[index] != nullptr ? *modified_[index] : context_[index];
}

Instruction& Editor::modify(Index index) {
  changed_ = true;
  if (index >= modified_.size()) return storage_.emplace_back();
  if (modified_[index] == nullptr) modified_[index] = &storage_.emplace_back(context_[index]);
  return *modified_[index];
}

void Editor::replace(Index index, Instruction instruction) {
  instruction.serial = context_[index].serial;
  modify(index) = std::move(instruction);
}

void Editor::remove(Index index) {
  if (index >= state_.size()) return;
  changed_ = true;
  state_[index] = State::Removed;
}

void Editor::remove(Range<Index> range) {
  for (const Index index : range) remove(index);
}

Instruction& Editor::insert(uint64_t position, Instruction instruction) {
  changed_ = true;
  assert(next_serial_ != 0 && "serials must stay unique");
  instruction.serial = next_serial_++;
  Instruction& stored = storage_.emplace_back(std::move(instruction));
  insertions_.push_back({position, Index(), &stored});
  return stored;
}

Instruction& Editor::insert_before(Index before, Instruction instruction) {
  return insert(2 * uint64_t{before} + 1, std::move(instruction));
}

Instruction& Editor::insert_after(Index after, Instruction instruction) {
  return insert(2 * (uint64_t{after} + 1), std::move(instruction));
}

void Editor::move_before(Index before, Index moved) {
  if (moved >= state_.size() || state_[moved] != State::InPlace) return;
  changed_ = true;
  state_[moved] = State::Moved;
  insertions_.push_back({2 * uint64_t{before} + 1, moved, nullptr});
}

void Editor::add_global(Instruction instruction) {
  // An empty section shares its place with its neighbours, so finish() orders what lands there.
  const Index end = context_.section(section_of(instruction.opcode)).limit;
  const Instruction& stored = insert(2 * uint64_t{end}, std::move(instruction));
  if (stored.result != Id::None) declared_[stored.result] = &stored;
}

void Editor::replace_uses(Id from, Id to) {
  to = resolve(to);
  if (from == to || from == Id::None || to == Id::None) return;
  // A cycle would keep `resolve` from ending. There is none, since `to` is the end of its chain.
  assert(!replacements_.contains(to));
  changed_ = true;
  replacements_[from] = to;
}

Id Editor::resolve(Id id) const {
  Id last = id;
  for (auto next = replacements_.find(last); next != replacements_.end(); next = replacements_.find(last))
    last = next->second;
  while (id != last) id = std::exchange(replacements_[id], last);
  return last;
}

void Editor::copy_decorations(Id from, Id to) {
  const Range<Index> annotations = context_.section(Section::Annotations);
  for (const Use& use : context_.uses(from)) {
    if (use.user >= annotations.limit) break;
    if (!annotations.contains(use.user) || !is_descriptive(context_, use)) continue;
    Instruction copy = context_[use.user];
    if (copy.is(Op::OpGroupDecorate)) {
      copy.operands = {Description(copy).target(), to};
    } else if (copy.is(Op::OpGroupMemberDecorate)) {
      copy.operands = {Description(copy).target(), to, literal(copy.word(use.operand + 1))};
    } else {
      copy.operands[0] = to;
    }
    add_global(std::move(copy));
  }
}

void Editor::index_declarations() {
  declarations_indexed_ = true;
  for (const Index index : context_.section(Section::Declarations)) {
    const Instruction& known = context_[index];
    if (is_type(known) || is_fixed_constant(known.opcode) || known.is(Op::OpUndef))
      declarations_.emplace(declaration_hash(known.opcode, known.type, known.operands), &known);
  }
}

Id Editor::declare(Op opcode, Id type, Operands operands) {
  if (!declarations_indexed_) index_declarations();
  const uint64_t hash = declaration_hash(opcode, type, operands);
  // The lowest id wins, so the choice does not depend on the container's order.
  Id best = Id::None;
  for (auto [match, end] = declarations_.equal_range(hash); match != end; ++match) {
    const Id id = match->second->result;
    const Index index = context_.index_of(id);
    const Instruction& known = index.valid() ? current(index) : *match->second;
    if (!known.is(opcode) || known.type != type || known.operands != operands || removed(index)) continue;
    if ((best == Id::None || id < best) && !(may_be_declared_twice(known) && is_decorated(context_, id))) best = id;
  }
  if (best != Id::None) return best;
  const Id id = fresh_id();
  add_global({opcode, type, id, std::move(operands)});
  declarations_.emplace(hash, declared_[id]);
  return id;
}

Id Editor::int_type(uint32_t width, bool is_signed) {
  return declare(Op::OpTypeInt, Id::None, {literal(width), literal(is_signed)});
}

Id Editor::pointer_type(spv::StorageClass storage, Id pointee) {
  return declare(Op::OpTypePointer, Id::None, {literal(storage), pointee});
}

Id Editor::bool_constant(bool value) { return declare(value ? Op::OpConstantTrue : Op::OpConstantFalse, bool_type()); }

Id Editor::constant(Id type, uint64_t bits) {
  const auto added = declared_.find(type);
  const Instruction& scalar = added != declared_.end() ? *added->second : context_.definition(type);
  const uint32_t width = NumberType(scalar).width();
  if (0 < width && width < 32) {
    const uint64_t above = ~uint64_t{0} << width;
    const bool negative = scalar.is(Op::OpTypeInt) && NumberType(scalar).is_signed() && (bits >> (width - 1) & 1) != 0;
    bits = negative ? bits | above : bits & ~above;
  }
  Operands words{literal(bits)};
  if (width > 32) words.push_back(literal(bits >> 32));
  return declare(Op::OpConstant, type, std::move(words));
}

Id Editor::add_local_variable(FunctionId function, Id pointee, Id initializer) {
  const Id type = pointer_type(spv::StorageClass::Function, pointee);
  Instruction variable{Op::OpVariable, type, fresh_id(), {literal(spv::StorageClass::Function)}};
  if (initializer != Id::None) variable.operands.emplace_back(initializer);
  return insert_after(context_.block(context_.function(function).blocks.first).all.first, std::move(variable)).result;
}

void Editor::drop_descriptions_of_removed_ids() {
  std::unordered_set<Id> defined_again;
  for (const Instruction& instruction : storage_)
    if (const Index index = context_.index_of(instruction.result); index.valid() && modified_[index] != &instruction)
      defined_again.insert(instruction.result);
  const auto gone = [&](Id id) {
    const Index index = context_.index_of(id);
    return index.valid() && (removed(index) || current(index).result != id) && !defined_again.contains(id);
  };
  const auto trim = [&](Index index, size_t first, size_t stride) {
    Operands kept = without_gone(current(index), first, stride, gone);
    if (kept.size() != current(index).size()) modify(index).operands = std::move(kept);
  };

  for (const Index index : context_.globals()) {
    const Instruction& instruction = current(index);
    const Op opcode = instruction.opcode;
    if (removed(index)) continue;
    if (describes_first_operand(opcode) || opcode == Op::OpTypeForwardPointer) {
      if (gone(Description(instruction).target())) remove(index);
    } else if (is_mode(opcode)) {
      if (gone(resolve(ExecutionMode(instruction).function()))) remove(index);
    } else if (opcode == Op::OpEntryPoint) {
      trim(index, first_interface_operand(instruction), 1);
    } else if (is_group_decoration(opcode)) {
      const size_t listed = instruction.size();
      trim(index, 1, opcode == Op::OpGroupDecorate ? 1 : 2);
      if (gone(Description(instruction).target()) || (listed > 1 && current(index).size() == 1)) remove(index);
    }
  }
}

Module Editor::finish() {
  drop_descriptions_of_removed_ids();
  const auto rank = [&](const Insertion& insertion) {
    const bool is_global = insertion.position % 2 == 0 && insertion.position / 2 <= context_.globals().limit;
    return std::pair(insertion.position, is_global ? section_of(insertion.inserted->opcode) : Section::Declarations);
  };
  std::stable_sort(insertions_.begin(), insertions_.end(),
                   [&](const Insertion& a, const Insertion& b) { return rank(a) < rank(b); });

  const Module& old = context_.module();
  const uint32_t bound = next_id_ == first_fresh_id(context_) ? old.bound : std::max(old.bound, next_id_);
  Module module{old.version, old.generator, bound, old.schema, {}, next_serial_};
  module.instructions.reserve(insertions_.size() +
                              static_cast<size_t>(std::count(state_.begin(), state_.end(), State::InPlace)));
  const auto emit = [&](const Instruction& instruction) {
    module.instructions.push_back(instruction);
    if (!replacements_.empty()) replace_ids(*this, module.instructions.back());
  };
  auto insertion = insertions_.begin();
  for (size_t index = 0; index <= context_.size(); ++index) {
    for (; insertion != insertions_.end() && insertion->position / 2 == index; ++insertion) {
      if (insertion->inserted != nullptr) {
        emit(*insertion->inserted);
      } else if (!removed(insertion->moved)) {
        emit(current(insertion->moved));
      }
    }
    if (index < context_.size() && state_[index] == State::InPlace) emit(current(Index(index)));
  }
  assert(insertion == insertions_.end() && "an instruction was inserted at a place outside the module");
  return module;
}

}  // namespace spvshrink::ir
