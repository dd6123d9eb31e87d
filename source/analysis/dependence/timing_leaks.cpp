#include "analysis/dependence/timing_leaks.h"

#include <algorithm>

#include "analysis/control/constructs.h"
#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;
using Kind = TimingLeak::Kind;

Kind branch_leak_kind(const ir::Context& context, ir::BlockId block) {
  if (is_short_circuit(context, block)) return Kind::ShortCircuit;
  return loop_decided_by(context, block).valid() ? Kind::Loop : Kind::Branch;
}

}  // namespace

bool is_short_circuit(const ir::Context& context, ir::BlockId block) {
  const ir::Instruction& merge = context.merge_instruction(block);
  const ir::BlockId join = context.block_labelled(ir::Merge(merge).merge_block());
  if (!context.terminator(block).is(Op::OpBranchConditional) || !merge.is(Op::OpSelectionMerge) || !join.valid())
    return false;
  const std::vector<ir::Index> phis = context.phis(join);
  return std::any_of(phis.begin(), phis.end(),
                     [&](ir::Index phi) { return context.definition(context[phi].type).is(Op::OpTypeBool); });
}

ir::BlockId loop_decided_by(const ir::Context& context, ir::BlockId block) {
  const Constructs& constructs = context.get<Constructs>();
  const Cfg& cfg = context.get<Cfg>();
  if (!constructs.in_structure(block)) return {};
  const ir::BlockId loop = constructs.innermost_loop(block);
  if (!loop.valid()) return {};
  const ir::Id exit = context.block(constructs.merge_block(loop)).label;
  for (const ir::BlockId successor : cfg.successors(block)) {
    const ir::Instruction& next = context.terminator(successor);
    if (context.block(successor).label == exit || (next.is(Op::OpBranch) && ir::Branch(next).target() == exit))
      return loop;
  }
  return {};
}

TimingLeaks::TimingLeaks(const ir::Context& context) : tainted_(context) {
  for (const ir::Index index : context.code()) {
    const ir::Instruction& instruction = context[index];
    if (!context.block_of(index).valid() || !tainted_.contains(Node(index))) continue;
    if (is_opaque(context, instruction)) {
      leaks_.push_back({Kind::Unknown, index, tainted_.came_from(Node(index))});
    } else if (instruction.is(Op::OpBranchConditional) || instruction.is(Op::OpSwitch)) {
      check(context, index, 0, branch_leak_kind(context, context.block_of(index)));
    } else {
      check_addresses(context, index);
      if (accesses_texels(context, instruction)) check_texel_access(context, index);
    }
  }
}

void TimingLeaks::check(const ir::Context& context, ir::Index place, size_t operand, Kind kind) {
  const Node carrier(context.index_of(context[place].id(operand)));
  const bool known = !leaks_.empty() && leaks_.back().place == place && leaks_.back().kind == kind;
  if (tainted_.contains(carrier) && !known) leaks_.push_back({kind, place, carrier});
}

void TimingLeaks::check_addresses(const ir::Context& context, ir::Index place) {
  using enum ir::Trait;
  const ir::Instruction& access = context[place];
  // An image or a sampler counts where it is used.
  const bool loads_handle = access.is(Op::OpLoad) && ir::is_handle_type(context.definition(access.type));
  if (!traits_of_operation(context, access).has_any({Observes, Reads, Writes, WritesPointers}) || loads_handle) return;
  // A pointer that is only stored is data.
  const size_t operands = access.is(Op::OpStore) ? 1 : access.size();
  for (size_t operand = 0; operand < operands; ++operand) {
    const ir::Id type = context.type_of(access.id(operand));
    const bool says_where = ir::is_pointer_type(context, type) || ir::is_handle_type(context.definition(type));
    if (says_where || access.is(Op::OpCopyMemorySized)) check(context, place, operand, Kind::Address);
  }
}

void TimingLeaks::check_texel_access(const ir::Context& context, ir::Index place) {
  using Mask = spv::ImageOperandsMask;
  struct Extra {
    Mask bit;
    Kind kind;
  };
  // The optional operands in their order. Gradients are two, and choose the level of detail.
  constexpr Extra kExtras[] = {{Mask::Bias, Kind::Bias},
                               {Mask::Lod, Kind::Lod},
                               {Mask::Grad, Kind::Lod},
                               {Mask::Grad, Kind::Lod},
                               {Mask::ConstOffset, Kind::Coordinates},
                               {Mask::Offset, Kind::Coordinates},
                               {Mask::ConstOffsets, Kind::Coordinates},
                               {Mask::Sample, Kind::Coordinates},
                               {Mask::MinLod, Kind::Lod}};
  const ir::Instruction& access = context[place];
  check(context, place, 1, Kind::Coordinates);
  size_t operand = 2;
  while (operand < access.size() && access.operands[operand].is_id()) ++operand;
  const uint32_t mask = access.word(operand);
  ++operand;
  for (const Extra& extra : kExtras) {
    if ((mask & static_cast<uint32_t>(extra.bit)) == 0) continue;
    check(context, place, operand, extra.kind);
    ++operand;
  }
  // Newer ones, such as Offsets.
  for (; operand < access.size(); ++operand) check(context, place, operand, Kind::Coordinates);
}

std::vector<Node> TimingLeaks::path(const TimingLeak& leak) const {
  std::vector<Node> steps{Node(leak.place), leak.carrier};
  while (tainted_.came_from(steps.back()) != steps.back()) steps.push_back(tainted_.came_from(steps.back()));
  std::reverse(steps.begin(), steps.end());
  return steps;
}

}  // namespace spvshrink::analysis
