#pragma once

#include <optional>

#include "ir/context.h"

namespace spvshrink::analysis {

// Every place where an instruction picks a member or element, listed by the type that it picks from.
class CompositeAccesses {
 public:
  struct Access {
    ir::Index user;
    uint32_t operand = 0;             // Holds the index: a literal, or the id of an integer.
    std::optional<uint64_t> element;  // Unless it is only known at run time.
  };

  explicit CompositeAccesses(const ir::Context& context);

  // In module order.
  std::span<const Access> of(ir::Id type) const { return accesses_[context_.index_of(type)]; }

 private:
  const ir::Context& context_;
  Grouped<Access> accesses_;
};

// Whether the instruction's operands are the members or elements of its result.
bool lists_constituents(ir::Op opcode);

}  // namespace spvshrink::analysis
