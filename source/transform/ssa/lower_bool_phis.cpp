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
    const std::vector<Input> inputs = defined_inputs(phi);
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
    for (const Input& input : defined_inputs(phi)) repair.define(input.from, mask_of(input, block, original.type));
    const ir::Id mask = masks_.at(original.result);
    editor_.replace_uses(mask, repair.value_at_start(block));
    repair.finish();
    emit(phi, Op::OpINotEqual, {mask, mask_constant(original.type, false)}, original.result);
  }

 private:
  struct Input {
    ir::Id value;
    ir::BlockId from;
  };

  std::vector<Input> defined_inputs(ir::Index phi) const {
    std::vector<Input> inputs;
    for (size_t operand = 0; operand + 1 < context_[phi].size(); operand += 2) {
      const Input input{editor_.resolve(context_[phi].id(operand)),
                        context_.block_labelled(context_[phi].id(operand + 1))};
      if (dominators_.contains(input.from) && !context_.definition(input.value).is(Op::OpUndef))
        inputs.push_back(input);
    }
    return inputs;
  }

  // An id that the context lacks is a constant that folding declared.
  bool available_at_phis(ir::Id value, ir::Index phi) const {
    return !context_.index_of(value).valid() ||
           dominators_.available(value, context_.block(context_.block_of(phi)).all.first);
  }

  // What the input must be on its edge: a constant, or the condition of the branch that takes that edge.
  std::optional<bool> known_value(const Input& input, ir::BlockId to) const {
    if (const auto folded = constants_.find(input.value); folded != constants_.end()) return folded->second;
    if (const std::optional<uint64_t> constant = ir::constant_value(context_, input.value)) return *constant != 0;
    const ir::Instruction& branch = context_.terminator(input.from);
    if (!branch.is(Op::OpBranchConditional) || editor_.resolve(branch.id(0)) != input.value ||
        branch.id(1) == branch.id(2))
      return std::nullopt;
    return branch.id(1) == context_.block(to).label;
  }

  bool fold(ir::Index phi, std::vector<Input> inputs) {
    const ir::Instruction& original = context_[phi];
    std::erase_if(inputs, [&](const Input& input) { return input.value == original.result; });
    const auto all = [&](auto holds) { return std::all_of(inputs.begin(), inputs.end(), holds); };
    const ir::BlockId block = context_.block_of(phi);
    ir::Id value = ir::Id::None;
    if (inputs.empty()) {
      value = editor_.undef(original.type);
    } else if (all([&](const Input& input) { return input.value == inputs[0].value; }) &&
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
    const ir::Instruction& branch = context_.terminator(header);
    if (!branch.is(Op::OpBranchConditional) || branch.id(1) == branch.id(2)) return false;
    if (!follows_edge(inputs[0], join, header, branch.id(1))) std::swap(inputs[0], inputs[1]);
    for (const size_t side : {0, 1})
      if (!follows_edge(inputs[side], join, header, branch.id(side + 1)) ||
          !(known_value(inputs[side], join) || available_at_phis(inputs[side].value, phi)))
        return false;
    emit_choice(phi, branch.id(0), inputs[0], inputs[1]);
    return true;
  }

  // (condition && taken) || (!condition && other), without the parts that known inputs make needless.
  void emit_choice(ir::Index phi, ir::Id condition, const Input& taken, const Input& other) {
    const ir::Id result = context_[phi].result;
    const std::optional<bool> if_taken = known_value(taken, context_.block_of(phi));
    const std::optional<bool> if_not = known_value(other, context_.block_of(phi));
    const auto negated = [&] { return emit(phi, Op::OpLogicalNot, {condition}); };
    if (if_taken && if_not && *if_taken) {
      editor_.replace_uses(result, condition);
    } else if (if_taken && if_not) {
      emit(phi, Op::OpLogicalNot, {condition}, result);
    } else if (if_taken) {
      emit(phi, *if_taken ? Op::OpLogicalOr : Op::OpLogicalAnd, {*if_taken ? condition : negated(), other.value},
           result);
    } else if (if_not) {
      emit(phi, *if_not ? Op::OpLogicalOr : Op::OpLogicalAnd, {*if_not ? negated() : condition, taken.value}, result);
    } else {
      const ir::Id first = emit(phi, Op::OpLogicalAnd, {condition, taken.value});
      const ir::Id second = emit(phi, Op::OpLogicalAnd, {negated(), other.value});
      emit(phi, Op::OpLogicalOr, {first, second}, result);
    }
  }

  // Emits an instruction of the phi's type after the last phi of its block.
  ir::Id emit(ir::Index phi, Op opcode, ir::Operands operands, ir::Id result = ir::Id::None) {
    const auto [last_phi, is_new] = last_phis_.try_emplace(context_.block_of(phi), phi);
    if (is_new)
      for (const ir::Index other : context_.phis(context_.block_of(phi))) last_phi->second = other;
    if (result == ir::Id::None) result = editor_.fresh_id();
    return editor_.insert_after(last_phi->second, {opcode, context_[phi].type, result, std::move(operands)}).result;
  }

  ir::Id mask_type(ir::Id bool_type) {
    const ir::Instruction& type = context_.definition(bool_type);
    const ir::Id word = editor_.int_type(32, false);
    return type.is(Op::OpTypeVector)
               ? editor_.declare(Op::OpTypeVector, ir::Id::None, {word, ir::literal(type.word(1))})
               : word;
  }

  ir::Id mask_constant(ir::Id bool_type, bool value) {
    const ir::Instruction& type = context_.definition(bool_type);
    const ir::Id word = editor_.constant(editor_.int_type(32, false), value ? ~uint32_t{0} : 0);
    if (!type.is(Op::OpTypeVector)) return word;
    return editor_.declare(Op::OpConstantComposite, mask_type(bool_type), ir::Operands(type.word(1), word));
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
  return context.definition(type.id(0)).is(Op::OpTypeBool) && type.word(1) <= kLongestVector;
}

bool merges_lane_masks(const ir::Context& context, ir::Index phi) {
  const analysis::Uniformity& uniformity = context.get<analysis::Uniformity>();
  const ir::BlockId block = context.block_of(phi);
  if (uniformity.is_divergent_join(block)) return true;
  if (!uniformity.has_divergent_exit(block)) return false;
  const std::span<const ir::Use> uses = context.uses(context[phi].result);
  return uniformity.is_divergent(phi) || std::any_of(uses.begin(), uses.end(), [&](const ir::Use& use) {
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
