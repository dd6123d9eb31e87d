#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "ir/context.h"

namespace spvshrink::ir {

// Collects edits against a context and then builds the changed module in one linear pass. The context, its indices
// and its analyses go on describing the module as it was, so nothing is ever invalidated.
// A block is added by inserting an OpLabel and what follows it.
class Editor {
 public:
  explicit Editor(const Context& context);

  const Context& context() const { return context_; }
  bool changed() const { return changed_; }
  Id fresh_id() { return Id{next_id_++}; }

  // The instruction with the modifications made so far.
  const Instruction& current(Index index) const;
  // The reference stays valid for the editor's life.
  Instruction& modify(Index index);
  void replace(Index index, Instruction instruction);
  void remove(Index index);
  void remove(Range<Index> range);
  bool removed(Index index) const { return index < state_.size() && state_[index] == State::Removed; }

  // Insertions at one place keep their order, and stay there if the instruction at that place is moved or removed.
  // `before` may be one past the last instruction. The reference stays valid for the editor's life.
  Instruction& insert_before(Index before, Instruction instruction);
  // Goes ahead of whatever is inserted before the next instruction.
  Instruction& insert_after(Index after, Instruction instruction);
  // Only an instruction's first move counts. It can still be modified or removed.
  void move_before(Index before, Index moved);
  // Inserts at the end of the section that the opcode belongs to. Not for settings, whose order is finer.
  void add_global(Instruction instruction);

  // Makes every use of `from` a use of `to`, in inserted instructions too. Names and decorations stay with `from`.
  void replace_uses(Id from, Id to);
  // What `id` stands for after all replacements.
  Id resolve(Id id) const;
  void copy_decorations(Id from, Id to);

  // The id of an undecorated type, constant or undef like this one, which is declared if there is none.
  Id declare(Op opcode, Id type, Operands operands = {});
  Id bool_type() { return declare(Op::OpTypeBool, Id::None); }
  Id int_type(uint32_t width, bool is_signed);
  Id pointer_type(spv::StorageClass storage, Id pointee);
  Id bool_constant(bool value);
  // A constant of an integer or float type that the context or `declare` knows, from its bits.
  Id constant(Id type, uint64_t bits);
  Id null_constant(Id type) { return declare(Op::OpConstantNull, type); }
  Id undef(Id type) { return declare(Op::OpUndef, type); }
  // A new variable at the start of a function.
  Id add_local_variable(FunctionId function, Id pointee, Id initializer = Id::None);

  // The changed module. What described a removed id (names, decorations, modes, interface entries) goes with it.
  Module finish();

 private:
  enum class State : uint8_t { InPlace, Moved, Removed };
  struct Insertion {
    uint64_t position;  // Twice the index that follows it, plus one unless it was inserted after the one before.
    Index moved;
    Instruction* inserted;
  };

  Instruction& insert(uint64_t position, Instruction instruction);
  void index_declarations();
  void drop_descriptions_of_removed_ids();

  const Context& context_;
  bool changed_ = false;
  uint32_t next_id_;
  uint32_t next_serial_;
  std::vector<State> state_;
  std::vector<Instruction*> modified_;
  std::deque<Instruction> storage_;
  std::vector<Insertion> insertions_;
  mutable std::unordered_map<Id, Id> replacements_;
  bool declarations_indexed_ = false;
  std::unordered_multimap<uint64_t, const Instruction*> declarations_;
  std::unordered_map<Id, const Instruction*> declared_;
};

// Emits instructions one after another at a place in a function.
class Builder {
 public:
  Builder(Editor& editor, Index before) : editor_(editor), before_(before) {}

  Id value(Op opcode, Id type, Operands operands) {
    return emit({opcode, type, editor_.fresh_id(), std::move(operands)}).result;
  }
  Instruction& emit(Instruction instruction) { return editor_.insert_before(before_, std::move(instruction)); }

 private:
  Editor& editor_;
  Index before_;
};

}  // namespace spvshrink::ir
