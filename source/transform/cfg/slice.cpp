#include "transform/cfg/slice.h"

#include "analysis/control/call_graph.h"
#include "analysis/control/constructs.h"
#include "transform/cfg/branches.h"
#include "transform/idioms.h"

namespace spvshrink::transform {
namespace {

using ir::BlockId;
using ir::Index;
using ir::Op;

class SliceClosure {
 public:
  SliceClosure(const ir::Context& context, std::vector<bool>& kept)
      : context_(context),
        constructs_(context.get<analysis::Constructs>()),
        kept_(kept),
        reached_(context.functions().size()) {}

  void complete() {
    for (const Index index : context_.code())
      if (kept_[index]) work_.push_back(index);
    for (const Index index : context_.globals())
      if (!ir::is_debug_info(context_, context_[index]) && !ir::describes_first_operand(context_[index].opcode))
        keep_operands(index);
    while (!work_.empty()) {
      const Index index = work_.back();
      work_.pop_back();
      visit(index);
    }
  }

 private:
  void keep(Index index) {
    if (!context_.code().contains(index) || kept_[index]) return;
    kept_[index] = true;
    work_.push_back(index);
  }

  void keep_construct(BlockId header) {
    if (header.valid()) keep(context_.block(header).terminator);
  }

  void keep_operands(Index index) {
    context_[index].for_each_id([&](ir::Id id) {
      const ir::Instruction& used = context_.definition(id);
      if (used.is(Op::OpFunction) || (used.type != ir::Id::None && !is_plain_type(context_, used.type)))
        keep(context_.index_of(id));
    });
  }

  void visit(Index index) {
    const ir::Instruction& instruction = context_[index];
    const ir::FunctionId function = context_.function_of(index);
    if (!function.valid()) return;
    if (instruction.is(Op::OpFunction)) {
      for (const BlockId block : context_.function(function).blocks) keep_operands(context_.block(block).terminator);
      return;
    }
    keep(context_.function(function).all.first);
    if (!reached_[function]) keep(context_.get<analysis::CallGraph>().shortest_call_to(function));
    reached_[function] = true;
    if (!ir::is_debug_info(context_, instruction)) keep_operands(index);

    const BlockId block = context_.block_of(index);
    if (!block.valid()) return;
    if (instruction.is(Op::OpPhi))
      keep_construct(constructs_.is_loop(block) ? block : constructs_.merged_header(block));
    if (ir::is_terminator(instruction.opcode)) keep_construct(construct_of_branch(context_, block));
  }

  const ir::Context& context_;
  const analysis::Constructs& constructs_;
  std::vector<bool>& kept_;
  std::vector<bool> reached_;
  std::vector<Index> work_;
};

void cut_block(ir::Editor& editor, BlockId block, const std::vector<bool>& kept, Placeholder kind) {
  const ir::Context& context = editor.context();
  for (const Index index : context.block(block).body()) {
    if (!kept[index] && !is_skeleton(context[index].opcode)) {
      editor.remove(index);
      continue;
    }
    editor.current(index).for_each_id([&](ir::Id id) {
      const Index definition = context.index_of(id);
      if (context.block_of(definition).valid() && !kept[definition] && is_plain_type(context, context.type_of(id)))
        editor.replace_uses(id, placeholder(editor, context.type_of(id), kind));
    });
  }
}

}  // namespace

void keep_only(ir::Editor& editor, std::vector<bool> kept, Placeholder kind) {
  const ir::Context& context = editor.context();
  SliceClosure(context, kept).complete();
  const auto stays = [&](ir::FunctionId function) { return kept[context.function(function).all.first]; };

  std::vector<BlockId> dissolved;
  for (const BlockId header : context.get<analysis::Constructs>().headers())
    if (stays(context.block(header).function) && !kept[context.block(header).terminator]) dissolved.push_back(header);
  dissolve_constructs(editor, dissolved);

  for (const ir::FunctionId function : context.functions()) {
    if (!stays(function)) {
      editor.remove(context.function(function).all);
      continue;
    }
    for (const BlockId block : context.function(function).blocks) cut_block(editor, block, kept, kind);
  }
}

}  // namespace spvshrink::transform
