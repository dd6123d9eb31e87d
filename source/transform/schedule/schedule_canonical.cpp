#include <memory>

#include "support/hash.h"
#include "transform/schedule/schedule.h"

namespace spvshrink::transform {
namespace {

using Member = ScheduleGraph::Member;

// Ranks instructions by fingerprints that neither renumbering nor scheduling changes. An instruction's `inputs` stands
// for what it does and all that it depends on, and its `uses` for what depends on it.
class CanonicalOrder {
 public:
  explicit CanonicalOrder(const ir::Context& context)
      : context_(context), inputs_(context.size()), uses_(context.size()) {
    uint64_t ordinal = 0;
    for (const ir::Index index : context.instructions()) {
      const ir::Op opcode = context[index].opcode;
      // These can look alike or be named before they are defined, and they never move.
      if (opcode == ir::Op::OpLabel || opcode == ir::Op::OpFunction || opcode == ir::Op::OpFunctionParameter ||
          opcode == ir::Op::OpPhi || ir::is_variable(opcode) || ir::is_spec_constant(opcode) ||
          ir::is_terminator(opcode))
        inputs_[index] = hash_combine(static_cast<uint32_t>(opcode), ++ordinal);
    }
    for (const ir::Index index : context.instructions())
      if (inputs_[index] == 0) inputs_[index] = own_fingerprint(index);
    for (const ir::Index index : context.code())
      if (context[index].is(ir::Op::OpPhi)) credit_operands(index, inputs_[index]);
    for (size_t index = context.size(); index-- > context.code().first;)
      if (!context[ir::Index(index)].is(ir::Op::OpPhi))
        credit_operands(ir::Index(index), hash_combine(inputs_[index], uses_[index]));
  }

  Result<Schedule> schedule(const ScheduleGraph& graph) {
    ScheduleGraph::Ranks keys(graph.size());
    for (Member member = 0; member < graph.size(); ++member) {
      uint64_t before = 0;
      for (const Member predecessor : graph.predecessors(member))
        before += hash_combine(1, inputs_[graph.instruction(predecessor)]);
      const ir::Index index = graph.instruction(member);
      inputs_[index] = hash_combine(own_fingerprint(index), before);
    }
    for (auto member = static_cast<Member>(graph.size()); member-- > 0;) {
      uint64_t after = uses_[graph.instruction(member)];
      for (const Member successor : graph.successors(member)) after += hash_combine(1, keys[successor]);
      keys[member] = hash_combine(inputs_[graph.instruction(member)], after);
    }
    Result<Schedule> order = graph.emit(graph.discover(keys, keys));
    if (!order) return order;
    // From here on its place tells an instruction from its twins.
    uint64_t place = inputs_[context_.block(graph.block()).all.first];
    for (const Member member : *order) inputs_[graph.instruction(member)] = place = hash_combine(place, 1);
    return order;
  }

 private:
  uint64_t own_fingerprint(ir::Index index) const {
    const auto of = [&](ir::Id id) { return context_.index_of(id).valid() ? inputs_[context_.index_of(id)] : 0; };
    const ir::Instruction& instruction = context_[index];
    uint64_t hash = hash_combine(static_cast<uint32_t>(instruction.opcode), of(instruction.type));
    for (const ir::Operand& operand : instruction.operands)
      hash = hash_combine(hash, operand.is_id() ? of(operand.id()) : operand.word);
    return hash;
  }

  // A sum, since the order of the users must not count.
  void credit_operands(ir::Index user, uint64_t fingerprint) {
    for (size_t operand = 0; operand < context_[user].size(); ++operand)
      if (const ir::Index used = context_.index_of(context_[user].id(operand)); used.valid())
        uses_[used] += hash_combine(fingerprint, operand);
  }

  const ir::Context& context_;
  std::vector<uint64_t> inputs_;
  std::vector<uint64_t> uses_;
};

}  // namespace

SchedulePolicy canonical_policy(const ir::Context& context) {
  return [order = std::make_shared<CanonicalOrder>(context)](const ScheduleGraph& graph) {
    return order->schedule(graph);
  };
}

}  // namespace spvshrink::transform
