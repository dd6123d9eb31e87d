#include "transform/sweep.h"

#include <algorithm>

#include "ir/queries.h"

namespace spvshrink::transform {
namespace {

using ir::Index;
using ir::Op;

bool is_sweepable(const ir::Context& context, Index index) {
  const ir::Instruction& instruction = context[index];
  if (instruction.result == ir::Id::None || ir::is_debug_info(context, instruction)) return false;
  if (context.globals().contains(index)) return !ir::is_ext_inst(instruction.opcode);
  return instruction.is(Op::OpFunction) ||
         (context.block_of(index).valid() && !ir::has_side_effects(context, instruction));
}

// Debug information names its lines, sizes and flags through strings and constants, which it does keep alive.
bool serves_debug_info(const ir::Instruction& used) {
  return ir::is_constant(used.opcode) || ir::is_type(used) || used.is(Op::OpString) || used.is(Op::OpExtInstImport);
}

bool only_describes(const ir::Context& context, const ir::Use& use, const ir::Instruction& used) {
  return ir::is_descriptive(context, use) &&
         !(ir::is_debug_info(context, context[use.user]) && serves_debug_info(used));
}

class SweepMarker {
 public:
  SweepMarker(const ir::Context& context, const std::function<Keep(Index)>& keep)
      : context_(context), keep_(keep), live_(context.size()) {}

  bool live(Index index) const { return live_[index]; }

  void mark(Index root) {
    push(root);
    while (!work_.empty()) {
      const Index index = work_.back();
      work_.pop_back();
      visit(index);
    }
  }

  // Debug instructions stay unless what they describe is gone, so they are settled after everything else.
  void mark_debug_info() {
    std::vector<bool> orphaned(context_.size());
    std::vector<Index> orphans;
    for (const Index index : debug_info_) {
      context_[index].for_each_id([&](ir::Id id) { orphaned[index] = orphaned[index] || is_lost(id); });
      if (orphaned[index]) orphans.push_back(index);
    }
    while (!orphans.empty()) {
      const ir::Id lost = context_[orphans.back()].result;
      orphans.pop_back();
      for (const ir::Use& use : context_.uses(lost)) {
        if (orphaned[use.user]) continue;
        orphaned[use.user] = true;
        orphans.push_back(use.user);
      }
    }
    for (const Index index : debug_info_) live_[index] = !orphaned[index];
    for (const Index index : debug_info_)
      if (live_[index]) context_[index].for_each_id([&](ir::Id id) { mark(context_.index_of(id)); });
  }

 private:
  bool is_lost(ir::Id id) const {
    const Index index = context_.index_of(id);
    return !index.valid() || (!live_[index] && !serves_debug_info(context_[index]));
  }

  void push(Index index) {
    if (!index.valid() || live_[index]) return;
    live_[index] = true;
    work_.push_back(index);
  }

  void visit(Index index) {
    const ir::Instruction& instruction = context_[index];
    if (ir::is_debug_info(context_, instruction)) {
      debug_info_.push_back(index);
      return;
    }
    const bool is_global = context_.globals().contains(index);
    push(context_.index_of(instruction.type));
    for (uint32_t operand = 0; operand < instruction.size(); ++operand)
      if (!is_global || !ir::is_descriptive(context_, {index, operand}))
        push(context_.index_of(instruction.id(operand)));
    const ir::FunctionId function = is_global ? ir::FunctionId() : context_.function_of(index);
    if (!function.valid()) return;
    const ir::Range<Index> all = context_.function(function).all;
    push(all.first);
    if (index != all.first) return;
    for (const Index inside : all)
      if (!is_sweepable(context_, inside) || keep_(inside) != Keep::No) push(inside);
  }

  const ir::Context& context_;
  const std::function<Keep(Index)>& keep_;
  std::vector<bool> live_;
  std::vector<Index> work_;
  std::vector<Index> debug_info_;
};

// What looks unused but is part of the module's meaning.
std::vector<bool> observable_instructions(const ir::Context& context, std::span<const spv::Decoration> kept) {
  std::vector<bool> observable(context.size());
  const auto note = [&](ir::Id id) {
    if (context.index_of(id).valid()) observable[context.index_of(id)] = true;
  };
  bool has_volatile = false;
  for (const Index index : context.entry_points()) context[index].for_each_id(note);
  for (const Index index : context.section(ir::Section::Annotations)) {
    const ir::Instruction& annotation = context[index];
    if (annotation.is(Op::OpGroupDecorate)) annotation.for_each_id(note);
    const spv::Decoration kind = ir::Decoration(annotation).kind();
    // One that is not understood may well do the same.
    if (ir::is_decoration(annotation.opcode))
      has_volatile = has_volatile || kind == spv::Decoration::Volatile || !has(kind, ir::Trait::Known);
    if (!annotation.is(Op::OpDecorate)) continue;
    const auto linkage = annotation.as<spv::LinkageType>(annotation.size() - 1);
    if (ir::marks_workgroup_size(annotation) || std::ranges::find(kept, kind) != kept.end() ||
        (kind == spv::Decoration::LinkageAttributes && linkage != spv::LinkageType::Import))
      note(ir::Decoration(annotation).target());
  }
  for (const Index index : context.instructions())
    if (!ir::is_understood(context, context[index]) || (has_volatile && has(context[index].opcode, ir::Trait::Reads)))
      observable[index] = true;
  return observable;
}

}  // namespace

bool is_unused(const ir::Context& context, Index index) {
  const ir::Instruction& instruction = context[index];
  const std::span<const ir::Use> uses = context.uses(instruction.result);
  return std::all_of(
             uses.rbegin(), uses.rend(),
             [&](const ir::Use& use) { return use.user == index || only_describes(context, use, instruction); }) &&
         is_sweepable(context, index);
}

void sweep(ir::Editor& editor, const std::function<Keep(Index)>& keep) {
  const ir::Context& context = editor.context();
  SweepMarker marker(context, keep);
  for (const Index index : context.instructions()) {
    const bool outside_functions = context.globals().contains(index) || !context.function_of(index).valid();
    const Keep wish = keep(index);
    const bool stands_alone = outside_functions || context[index].is(Op::OpFunction);
    if (wish == Keep::Always || (wish == Keep::WithFunction && stands_alone) ||
        (outside_functions && !is_sweepable(context, index)))
      marker.mark(index);
  }
  marker.mark_debug_info();
  for (const Index index : context.instructions())
    if (!marker.live(index)) editor.remove(index);
}

void sweep_preserving_meaning(ir::Editor& editor, std::span<const spv::Decoration> kept) {
  const std::vector<bool> observable = observable_instructions(editor.context(), kept);
  sweep(editor, [&](Index index) { return observable[index] ? Keep::WithFunction : Keep::No; });
}

}  // namespace spvshrink::transform
