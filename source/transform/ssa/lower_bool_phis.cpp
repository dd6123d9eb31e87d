#include "transform/ssa/lower_bool_phis.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "analysis/control/constructs.h"
#include "analysis/dependence/uniformity.h"
#include "ir/queries.h"
#include "transform/ssa/ssa_repair.h"

namespace spvshrink::transform {
namespace {

using ir::Op;

class BoolPhiLowerer {
 public:
  explicit BoolPhiLowerer(ir::Editor& editor)
      : editor_(editor),
        context_(editor.context()),
        cfg_(context_.get<analysis::Cfg>()),
        dominators_(context_.get<analysis::Dominators>()) {}

  // Those that need a uint only get its id here, since they can feed each other round a loop.
  PhiLowering begin(ir::Index phi) {
    editor_.remove(phi);
    const std::vector<Input> inputs = inputs_of(phi);
    if (fold(phi, inputs)) return PhiLowering::Folded;
    if (lower_to_logic(phi, inputs)) return PhiLowering::Logic;
    masks_[context_[phi].result] = editor_.fresh_id();
    return PhiLowering::Uint;
  }

  void lower_to_uint(ir::Index phi) {
    const ir::Instruction& original = context_[phi];
    const ir::Id type = mask_type(original.type);
    SsaRepair repair(editor_, type, Placeholder::Zero);
    const ir::BlockId block = context_.block_of(phi);
    for (const ir::BlockId from : cfg_.predecessors(block)) repair.define(from, mask_constant(original.type, false));
    for (const Input& input : inputs_of(phi)) repair.define(input.from, mask_of(input, block, original.type));
    const ir::Id mask = masks_.at(original.result);
    editor_.replace_uses(mask, repair.value_at_start(block));
    repair.finish();
    emit(phi, Op::OpINotEqual, {mask, mask_constant(original.type, false)});
  }

 private:
  struct Input {
    ir::Id value;
    ir::BlockId from;
  };

  std::vector<Input> inputs_of(ir::Index index) const {
    const ir::Phi phi(context_[index]);
    std::vector<Input> inputs;
    for (size_t input = 0; input < phi.count(); ++input)
      if (const ir::BlockId from = context_.block_labelled(phi.parent(input)); dominators_.contains(from))
        inputs.push_back({editor_.resolve(phi.value(input)), from});
    return inputs;
  }

  bool is_undefined(const Input& input) const { return context_.definition(input.value).is(Op::OpUndef); }

  // An id that the context lacks is a constant that folding declared.
  bool available_at_phis(ir::Id value, ir::Index phi) const {
    return !context_.index_of(value).valid() ||
           dominators_.available(value, context_.block(context_.block_of(phi)).all.first);
  }

  // What the input is on its edge: a constant, the condition of the branch that takes that edge, or ours to choose.
  std::optional<bool> known_value(const Input& input, ir::BlockId to) const {
    if (const auto folded = constants_.find(input.value); folded != constants_.end()) return folded->second;
    if (const std::optional<uint64_t> constant = ir::constant_value(context_, input.value)) return *constant != 0;
    if (is_undefined(input)) return false;
    const ir::BranchConditional branch(context_.terminator(input.from));
    if (!forks(input.from) || editor_.resolve(branch.condition()) != input.value) return std::nullopt;
    return branch.if_true() == context_.block(to).label;
  }

  bool forks(ir::BlockId block) const {
    return context_.terminator(block).is(Op::OpBranchConditional) && cfg_.successors(block).size() == 2;
  }

  bool fold(ir::Index phi, std::vector<Input> inputs) {
    const ir::Instruction& original = context_[phi];
    std::erase_if(inputs, [&](const Input& input) { return input.value == original.result; });
    // An undefined input may take the value of a constant, but not of what might be poison.
    const bool all_defined = std::erase_if(inputs, [&](const Input& input) { return is_undefined(input); }) == 0;
    const auto all = [&](auto holds) { return std::ranges::all_of(inputs, holds); };
    const ir::BlockId block = context_.block_of(phi);
    ir::Id value = ir::Id::None;
    if (inputs.empty()) {
      value = editor_.undef(original.type);
    } else if (all_defined && all([&](const Input& input) { return input.value == inputs[0].value; }) &&
               available_at_phis(inputs[0].value, phi)) {
      value = inputs[0].value;
    } else if (const std::optional<bool> first = known_value(inputs[0], block);
               first && all([&](const Input& input) { return known_value(input, block) == first; })) {
      value = editor_.bool_constant(*first);
      constants_[value] = *first;
    }
    editor_.replace_uses(original.result, value);
    return value != ir::Id::None;
  }

  // Whether the input's edge is taken only after `header` branched to `target`.
  bool follows_edge(const Input& input, ir::BlockId join, ir::BlockId header, ir::Id target) const {
    const ir::BlockId side = context_.block_labelled(target);
    if (side == join) return input.from == header;
    return cfg_.predecessors(side).size() == 1 && dominators_.dominates(side, input.from);
  }

  bool lower_to_logic(ir::Index phi, std::vector<Input> inputs) {
    const ir::BlockId join = context_.block_of(phi);
    const ir::BlockId header = dominators_.parent(join);
    if (inputs.size() != 2 || !header.valid() || !context_.definition(context_[phi].type).is(Op::OpTypeBool))
      return false;
    if (!forks(header)) return false;
    const ir::BranchConditional branch(context_.terminator(header));
    const auto fits = [&](const Input& input, ir::Id target) {
      return follows_edge(input, join, header, target) &&
             (known_value(input, join) || available_at_phis(input.value, phi));
    };
    if (!follows_edge(inputs[0], join, header, branch.if_true())) std::swap(inputs[0], inputs[1]);
    if (!fits(inputs[0], branch.if_true()) || !fits(inputs[1], branch.if_false())) return false;
    emit_choice(phi, branch.condition(), inputs[0], inputs[1]);
    return true;
  }

  // The side not taken may be poison. OpSelect ignores it, as the phi did; OpLogicalAnd and OpLogicalOr would not.
  void emit_choice(ir::Index phi, ir::Id condition, const Input& taken, const Input& other) {
    const ir::Id result = context_[phi].result;
    const std::optional<bool> if_taken = known_value(taken, context_.block_of(phi));
    const std::optional<bool> if_not = known_value(other, context_.block_of(phi));
    if (if_taken == true && if_not == false) return editor_.replace_uses(result, condition);
    if (if_taken == false && if_not == true) return emit(phi, Op::OpLogicalNot, {condition});
    emit(phi, Op::OpSelect,
         {condition, if_taken ? editor_.bool_constant(*if_taken) : taken.value,
          if_not ? editor_.bool_constant(*if_not) : other.value});
  }

  // Defines the phi's id anew, after the last phi of its block.
  void emit(ir::Index phi, Op opcode, ir::Operands operands) {
    const auto [last_phi, is_new] = last_phis_.try_emplace(context_.block_of(phi), phi);
    if (is_new)
      for (const ir::Index other : context_.phis(context_.block_of(phi))) last_phi->second = other;
    editor_.insert_after(last_phi->second, {opcode, context_[phi].type, context_[phi].result, std::move(operands)});
  }

  ir::Id mask_type(ir::Id bool_type) {
    const ir::Instruction& type = context_.definition(bool_type);
    const ir::Id word = editor_.int_type(32, false);
    return type.is(Op::OpTypeVector)
               ? editor_.declare(Op::OpTypeVector, ir::Id::None, {word, ir::literal(ir::VectorType(type).count())})
               : word;
  }

  ir::Id mask_constant(ir::Id bool_type, bool value) {
    const ir::Instruction& type = context_.definition(bool_type);
    const ir::Id word = editor_.constant(editor_.int_type(32, false), value ? ~uint32_t{0} : 0);
    if (!type.is(Op::OpTypeVector)) return word;
    return editor_.declare(Op::OpConstantComposite, mask_type(bool_type),
                           ir::Operands(ir::VectorType(type).count(), word));
  }

  ir::Id mask_of(const Input& input, ir::BlockId to, ir::Id bool_type) {
    if (const std::optional<bool> known = known_value(input, to)) return mask_constant(bool_type, *known);
    if (const auto carried = masks_.find(input.value); carried != masks_.end()) return carried->second;
    return ir::Builder(editor_, context_.block(input.from).end_of_code())
        .value(Op::OpSelect, mask_type(bool_type),
               {input.value, mask_constant(bool_type, true), mask_constant(bool_type, false)});
  }

  ir::Editor& editor_;
  const ir::Context& context_;
  const analysis::Cfg& cfg_;
  const analysis::Dominators& dominators_;
  std::unordered_map<ir::Id, ir::Id> masks_;
  std::unordered_map<ir::Id, bool> constants_;
  std::unordered_map<uint32_t, ir::Index> last_phis_;
};

}  // namespace

bool is_bool_phi(const ir::Context& context, ir::Index index) {
  if (!context[index].is(Op::OpPhi) || !context.block_of(index).valid()) return false;
  const ir::Instruction& type = context.definition(context[index].type);
  constexpr uint32_t kLongestVector = 16;
  if (!type.is(Op::OpTypeVector)) return type.is(Op::OpTypeBool);
  return context.definition(ir::VectorType(type).element()).is(Op::OpTypeBool) &&
         ir::VectorType(type).count() <= kLongestVector;
}

bool merges_lane_masks(const ir::Context& context, ir::Index phi) {
  const analysis::Uniformity& uniformity = context.get<analysis::Uniformity>();
  const ir::BlockId block = context.block_of(phi);
  if (uniformity.is_divergent_join(block)) return true;
  if (!uniformity.has_divergent_exit(block)) return false;
  return uniformity.is_divergent(phi) ||
         std::ranges::any_of(context.uses(context[phi].result), [&](const ir::Use& use) {
           const ir::BlockId user = context.block_of(use.user);
           return user.valid() && !context.get<analysis::Constructs>().contains(block, user);
         });
}

std::vector<PhiLowering> lower_bool_phis(ir::Editor& editor, std::span<const ir::Index> phis) {
  BoolPhiLowerer lowerer(editor);
  std::vector<PhiLowering> outcomes;
  for (const ir::Index phi : phis) outcomes.push_back(lowerer.begin(phi));
  for (size_t number = 0; number < phis.size(); ++number)
    if (outcomes[number] == PhiLowering::Uint) lowerer.lower_to_uint(phis[number]);
  return outcomes;
}

}  // namespace spvshrink::transform
