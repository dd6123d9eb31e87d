#include "analysis/memory/liveness.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/control/constructs.h"
#include "analysis/memory/memory.h"
#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;

// A block that needs a value: for one of its instructions, or at its end for a successor's phi.
struct Demand {
  ir::BlockId block;
  bool at_end = false;
};

void find_demands(const ir::Context& context, ir::Id value, ir::Range<ir::BlockId> blocks, std::vector<Demand>& found) {
  found.clear();
  for (const ir::Use& use : context.uses(value)) {
    const ir::Instruction& user = context[use.user];
    const bool by_phi = user.is(Op::OpPhi) && use.operand != ir::Use::kType;
    const ir::BlockId block = by_phi ? context.block_labelled(user.id(use.operand + 1)) : context.block_of(use.user);
    if (blocks.contains(block) && !ir::is_debug_info(context, user)) found.push_back({block, by_phi});
  }
}

}  // namespace

Liveness::Liveness(const ir::Context& context)
    : context_(context), live_out_counts_(context.blocks().size()), peaks_(context.blocks().size()) {
  // Per block, the latest value that was found live there.
  std::vector<ir::Index> live_in(context.blocks().size());
  std::vector<ir::Index> live_out(context.blocks().size());
  Grouped<ir::Id>::Pairs kept;
  for (const ir::FunctionId function : context.functions()) find_live_ranges(function, live_in, live_out, kept);
  std::sort(kept.begin(), kept.end());
  live_out_ = {context.blocks().size(), kept};
  std::vector<ir::Index> order;
  for (const ir::BlockId block : context.blocks()) {
    order.clear();
    for (const ir::Index index : context.block(block).all) order.push_back(index);
    peaks_[block] = peak(block, order);
  }
}

void Liveness::find_live_ranges(ir::FunctionId function, std::vector<ir::Index>& live_in,
                                std::vector<ir::Index>& live_out, Grouped<ir::Id>::Pairs& kept) {
  const Cfg& cfg = context_.get<Cfg>();
  const ir::Function& body = context_.function(function);
  if (body.blocks.empty()) return;
  const size_t budget = 1'000'000 + 64 * body.all.size();
  size_t steps = 0;
  std::vector<int32_t> interval_changes(body.blocks.size());
  std::vector<Demand> demands;
  std::vector<Demand> pending;
  for (const ir::Index index : body.all) {
    const ir::Id value = context_[index].result;
    if (!is_value(value)) continue;
    const ir::BlockId home = context_.block_of(index).valid() ? context_.block_of(index) : body.blocks.first;
    find_demands(context_, value, body.blocks, demands);
    ir::BlockId last = home;
    if (steps < budget) pending = demands;
    for (; !pending.empty(); ++steps) {
      const Demand demand = pending.back();
      pending.pop_back();
      if (demand.at_end && std::exchange(live_out[demand.block], index) != index) ++live_out_counts_[demand.block];
      if (demand.block == home || std::exchange(live_in[demand.block], index) == index) continue;
      for (const ir::BlockId predecessor : cfg.predecessors(demand.block)) pending.push_back({predecessor, true});
    }
    if (live_out[home] != index) {
      for (const Demand& demand : demands) last = std::max(last, demand.block);
      ++interval_changes[home - body.blocks.first];
      --interval_changes[last - body.blocks.first];
    }
    demands.push_back({home});
    for (const Demand& demand : demands)
      if (live_out[demand.block] == index || (home <= demand.block && demand.block < last))
        kept.emplace_back(demand.block, value);
  }
  int32_t open_intervals = 0;
  for (const ir::BlockId block : body.blocks) {
    open_intervals += interval_changes[block - body.blocks.first];
    live_out_counts_[block] += static_cast<uint32_t>(open_intervals);
  }
}

bool Liveness::is_value(ir::Id id) const {
  const ir::Index index = context_.index_of(id);
  const ir::Instruction& definition = context_[index];
  return context_.code().contains(index) && definition.type != ir::Id::None && !definition.is(Op::OpFunction) &&
         !definition.is(Op::OpUndef) && !ir::is_variable(definition.opcode) &&
         !context_.definition(definition.type).is(Op::OpTypeVoid);
}

bool Liveness::is_live_out(ir::Id value, ir::BlockId block) const {
  const std::span<const ir::Id> values = live_out_[block];
  return std::binary_search(values.begin(), values.end(), value);
}

uint32_t Liveness::peak(ir::BlockId block, std::span<const ir::Index> order) const {
  uint32_t live = live_out_counts_[block];
  uint32_t highest = live;
  std::unordered_set<ir::Id> dying;
  for (auto index = order.rbegin(); index != order.rend(); ++index) {
    const ir::Instruction& instruction = context_[*index];
    if (instruction.is(Op::OpPhi) || ir::is_debug_info(context_, instruction)) continue;
    if (is_value(instruction.result)) {
      if (dying.contains(instruction.result) || is_live_out(instruction.result, block)) {
        live -= std::min(live, 1U);
      } else {
        highest = std::max(highest, live + 1);  // An unused result still needs a register for a moment.
      }
    }
    for (const ir::Operand& operand : instruction.operands)
      if (is_value(operand.id()) && !is_live_out(operand.id(), block) && dying.insert(operand.id()).second) ++live;
    highest = std::max(highest, live);
  }
  return highest;
}

uint32_t Liveness::loop_pressure(ir::BlockId header) const {
  const Memory& memory = context_.get<Memory>();
  uint32_t highest = 0;
  std::unordered_set<ir::Id> variables;
  for (const ir::BlockId block : context_.get<Constructs>().blocks(header)) {
    highest = std::max(highest, peak(block));
    for (const ir::Index index : context_.block(block).body()) {
      for (const Access& access : memory.accesses(index)) {
        const ir::Id root = memory.root(access.pointer);
        if (ir::storage_class_of(context_, root) != spv::StorageClass::Function) continue;
        const ir::Instruction& held = context_.definition(ir::pointee_type(context_, context_.type_of(root)));
        if (held.is(Op::OpTypeBool) || held.is(Op::OpTypeInt) || held.is(Op::OpTypeFloat) || held.is(Op::OpTypeVector))
          variables.insert(root);
      }
    }
  }
  return highest + static_cast<uint32_t>(variables.size());
}

}  // namespace spvshrink::analysis
