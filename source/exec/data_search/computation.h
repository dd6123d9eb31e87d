#pragma once

#include "exec/data_search/trace.h"
#include "exec/reference/machine/program.h"

namespace spvshrink::exec::data_search {

struct Operand {
  NodeId node = kNoNode;
  double number = 0;
};

// One scalar result of one instruction, in one invocation.
struct Computation {
  // A scalar stands for each component.
  const Operand& at(size_t operand, size_t position) const {
    return operands[operand][position < operands[operand].size() ? position : 0];
  }
  const Operand& operator[](size_t operand) const { return at(operand, component); }
  bool is_comparison() const;
  // Of a minimum, a maximum or a clamp: the operand that became the result.
  std::optional<size_t> choice() const;

  const reference::Step& step;
  std::span<const std::vector<Operand>> operands;
  Feature site = kNoFeature;  // Stands for the instruction.
  uint32_t component = 0;
  double result = 0;
};

// Whether the instruction takes its integers as unsigned, where that changes their order.
bool orders_unsigned(const reference::Step& step);

// Appends the edges from the operands, and gives the node its `fault_size` and `resolution`.
void add_slopes(const Computation& computation, Node& node, std::vector<Edge>& edges);

// Notes which way the computation went, and wishes for the others.
void add_wishes(const Computation& computation, Trace& trace);
// For one that made an undecided or undefined number from decided ones.
void wish_for_tame_operands(const Computation& computation, Trace& trace);
// The same as `add_wishes`, for a conditional branch or a switch.
void add_branch_wishes(const reference::Step& branch, Feature site, const Operand& selector, Trace& trace);

}  // namespace spvshrink::exec::data_search
