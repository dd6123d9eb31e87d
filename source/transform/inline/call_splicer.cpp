#include "transform/inline/call_splicer.h"

#include <algorithm>

#include "analysis/control/call_graph.h"
#include "ir/queries.h"
#include "transform/debug_references.h"
#include "transform/idioms.h"
#include "transform/inline/single_exit.h"
#include "transform/source_position.h"

namespace spvshrink::transform {
namespace {

using ir::BlockId;
using ir::Id;
using ir::Index;
using ir::Instruction;
using ir::Op;

// Copies callees into their callers from the outside in, with its own stack, so each instruction is copied only once.
class CallSplicer {
 public:
  CallSplicer(ir::Editor& editor, const InliningChoice& choice, Placeholder missing)
      : editor_(editor),
        context_(editor.context()),
        choice_(choice),
        missing_(missing),
        structured_(needs_structure(context_)),
        bodies_(context_.functions().size()),
        adds_blocks_(context_.functions().size()) {
    const auto& graph = context_.get<analysis::CallGraph>();
    for (const ir::FunctionId function : graph.callees_first()) {
      const ir::Range<BlockId> blocks = context_.function(function).blocks;
      adds_blocks_[function] =
          blocks.size() != 1 || !ir::is_return(context_.terminator(blocks.first).opcode) ||
          std::ranges::any_of(graph.calls_in(function), [&](Index call) { return splits_block(call); });
    }
  }

  void splice_into(ir::FunctionId function) {
    entry_label_ = context_.block(context_.function(function).blocks.first).all.first;
    Relabelled end_labels;
    BlockId done;
    for (const Index call : context_.get<analysis::CallGraph>().calls_in(function)) {
      const BlockId block = context_.block_of(call);
      if (!choice_.inlined[call] || std::exchange(done, block) == block) continue;
      splice_block(block);
      if (label_ != context_.block(block).label) end_labels[context_.block(block).label] = label_;
    }
    if (end_labels.empty()) return;
    for (const BlockId block : context_.function(function).blocks)
      for (const Index phi : context_.phis(block)) relabel(editor_.modify(phi), end_labels);
  }

 private:
  using Relabelled = std::unordered_map<Id, Id>;

  // One copy of a callee in the making.
  struct Frame {
    const SingleExitBody* body;
    Instruction call;
    Id original_result;
    bool repeats;  // Whether it may run more than once per run of the function that it lands in.
    bool keeps_ids;
    Id inlined_at;
    SourcePosition call_position;
    size_t next = 1;
    size_t hoisted_merge = 0;
    Id block_label = Id::None;  // The label that the current block had before calls split it.
    std::unordered_map<Id, Id> names;
    Relabelled end_labels;
    std::vector<Instruction*> phis;
  };

  ir::FunctionId callee_of(Index call) const { return ir::callee_of(context_, context_[call]); }
  bool is_inlined(Index index) const { return index.valid() && choice_.inlined[index]; }
  bool splits_block(Index call) const { return is_inlined(call) && adds_blocks_[callee_of(call)]; }
  bool is_loop_header(BlockId block) const { return context_.merge_instruction(block).is(Op::OpLoopMerge); }
  bool may_repeat(BlockId block) const {
    const auto& constructs = context_.get<analysis::Constructs>();
    if (block == context_.function(context_.block(block).function).blocks.first) return false;
    return !structured_ || !constructs.in_structure(block) || constructs.innermost_loop(block).valid();
  }

  static void relabel(Instruction& phi, const Relabelled& end_labels) {
    for (size_t input = 0; input < ir::Phi(phi).count(); ++input)
      if (const auto end = end_labels.find(ir::Phi(phi).parent(input)); end != end_labels.end())
        phi.operands[2 * input + 1] = end->second;
  }

  void splice_block(BlockId id) {
    const ir::Block& block = context_.block(id);
    label_ = block.label;
    position_ = {};
    sampled_images_.clear();
    for (const Index index : block.body()) {
      place_ = index;
      if (editor_.removed(index)) continue;
      if (!is_inlined(index)) {
        if (!sampled_images_.empty()) recompute_sampled_images(editor_.modify(index));
        note(editor_.current(index));
        continue;
      }
      if (splits_block(index) && is_loop_header(id) && !editor_.removed(block.merge)) {
        end_loop_header(editor_.current(block.merge));
        editor_.remove(block.merge);
      }
      enter(editor_.current(index), index, may_repeat(id));
      editor_.remove(index);
      while (!stack_.empty()) step(stack_.back());
    }
  }

  // OpLoopMerge must stay in the block that the back edge leads to.
  void end_loop_header(Instruction merge) {
    const Id rest = editor_.fresh_id();
    if (ir::Merge(merge).continue_target() == label_) merge.operands[ir::Merge::continue_target_at] = rest;
    emit(std::move(merge));
    emit(ir::make_branch(rest));
    emit(ir::make_label(rest));
  }

  void enter(const Instruction& call, Index origin, bool repeats) {
    const ir::FunctionId callee = callee_of(origin);
    const bool keeps_ids = !bodies_[callee] && !choice_.stays[callee];
    if (!bodies_[callee]) bodies_[callee] = single_exit_body(editor_, callee, ExitPlan(context_, callee), missing_);
    Frame& frame = stack_.emplace_back(Frame{&*bodies_[callee], call, context_[origin].result, repeats, keeps_ids,
                                             position_.declare_inlined_at(editor_), position_});
    frame.block_label = frame.names[frame.body->steps[0].instruction.result] = label_;
    for (const SingleExitBody::Step& step : std::span(frame.body->steps).subspan(1))
      if (step.instruction.result != Id::None && !keeps_ids) frame.names[step.instruction.result] = editor_.fresh_id();
    size_t argument = 0;
    for (const Index parameter : context_.function(callee).parameters)
      frame.names[context_[parameter].result] =
          keep_non_uniform(context_[parameter].result, ir::Call(call).argument(argument++));
  }

  // `value`, or a copy of it if it stands for an id that told the driver to expect different values per invocation.
  Id keep_non_uniform(Id original, Id value) {
    const Id type = context_.type_of(original);
    if (ir::is_pointer_type(context_, type) || !ir::has_decoration(context_, original, spv::Decoration::NonUniform))
      return value;
    const Id copy = emit({Op::OpCopyObject, type, editor_.fresh_id(), {value}}).result;
    editor_.add_global(ir::statement(Op::OpDecorate, {copy, ir::literal(spv::Decoration::NonUniform)}));
    return copy;
  }

  static Instruction renamed(const Frame& frame, size_t step) {
    Instruction instruction = frame.body->steps[step].instruction;
    const auto rename = [&](Id id) {
      const auto found = frame.names.find(id);
      return found != frame.names.end() ? found->second : id;
    };
    instruction.map_ids(rename);
    instruction.result = rename(instruction.result);
    return instruction;
  }

  void step(Frame& frame) {
    const size_t number = frame.next++;
    const Index origin = frame.body->steps[number].origin;
    Instruction instruction = renamed(frame, number);
    if (frame.next == frame.body->steps.size()) return leave(frame, ir::Return(instruction).value());
    if (number == frame.hoisted_merge || is_debug_op(context_, instruction, DebugOp::FunctionDefinition)) return;
    if (is_inlined(origin)) return enter_nested(frame, instruction, origin);

    if (!frame.keeps_ids) editor_.copy_decorations(frame.body->steps[number].instruction.result, instruction.result);
    if (ir::is_variable(instruction.opcode)) return hoist_variable(std::move(instruction), frame.repeats);
    if (frame.inlined_at != Id::None && instruction.size() == ir::DebugScope::inlined_at_at &&
        is_debug_op(context_, instruction, DebugOp::Scope))
      instruction.operands.emplace_back(frame.inlined_at);
    if (instruction.is(Op::OpLabel)) {
      if (label_ != frame.block_label) frame.end_labels[frame.block_label] = label_;
      frame.block_label = instruction.result;
    }
    Instruction& emitted = emit(std::move(instruction));
    if (emitted.is(Op::OpPhi)) frame.phis.push_back(&emitted);
  }

  void enter_nested(Frame& frame, const Instruction& call, Index origin) {
    const BlockId block = context_.block_of(origin);
    if (splits_block(origin) && is_loop_header(block) && frame.hoisted_merge < frame.next) {
      frame.hoisted_merge = frame.next;
      while (frame.body->steps[frame.hoisted_merge].origin != context_.block(block).merge) ++frame.hoisted_merge;
      end_loop_header(renamed(frame, frame.hoisted_merge));
    }
    enter(call, origin, frame.repeats || may_repeat(block));
  }

  void leave(Frame& frame, Id result) {
    for (Instruction* phi : frame.phis) relabel(*phi, frame.end_labels);
    frame.call_position.restore(editor_, place_, position_);
    position_ = frame.call_position;
    if (result != Id::None) editor_.replace_uses(frame.call.result, keep_non_uniform(frame.original_result, result));
    stack_.pop_back();
  }

  void hoist_variable(Instruction variable, bool repeats) {
    // An untyped variable names its data type first.
    const size_t initializer = ir::Variable::initializer_at + (variable.is(Op::OpVariable) ? 0 : 1);
    if (repeats && variable.id(initializer) != Id::None) {
      emit(ir::statement(Op::OpStore, {variable.result, variable.id(initializer)}));
      variable.erase_operands(initializer);
    }
    editor_.insert_after(entry_label_, std::move(variable));
  }

  Instruction& emit(Instruction instruction) {
    if (!sampled_images_.empty()) recompute_sampled_images(instruction);
    Instruction& emitted = editor_.insert_before(place_, std::move(instruction));
    note(emitted);
    return emitted;
  }

  void note(const Instruction& instruction) {
    position_.pass(context_, instruction);
    if (instruction.is(Op::OpLabel)) label_ = instruction.result;
    if (instruction.is(Op::OpSampledImage)) sampled_images_[instruction.result] = {instruction, label_};
  }

  // The result of OpSampledImage may only be used in its own block, and that block may have been split.
  void recompute_sampled_images(Instruction& user) {
    if (user.is(Op::OpPhi)) return;
    user.map_ids([&](Id id) {
      const auto found = sampled_images_.find(editor_.resolve(id));
      if (found == sampled_images_.end()) return id;
      Instruction& latest = found->second.first;
      if (std::exchange(found->second.second, label_) == label_) return latest.result;
      latest.result = editor_.fresh_id();
      editor_.copy_decorations(found->first, latest.result);
      return editor_.insert_before(place_, latest).result;
    });
  }

  ir::Editor& editor_;
  const ir::Context& context_;
  const InliningChoice& choice_;
  Placeholder missing_;
  bool structured_;
  std::vector<std::optional<SingleExitBody>> bodies_;
  std::vector<bool> adds_blocks_;
  std::deque<Frame> stack_;
  Index entry_label_;
  Index place_;  // The caller's instruction that new code goes before.
  Id label_ = Id::None;
  SourcePosition position_;
  std::unordered_map<Id, std::pair<Instruction, Id>>
      sampled_images_;  // The latest copy of each, and its block's label.
};

}  // namespace

void splice_calls(ir::Editor& editor, const InliningChoice& choice, Placeholder missing) {
  CallSplicer splicer(editor, choice, missing);
  for (const ir::FunctionId function : editor.context().functions())
    if (choice.stays[function] && !editor.context().function(function).blocks.empty()) splicer.splice_into(function);
}

}  // namespace spvshrink::transform
