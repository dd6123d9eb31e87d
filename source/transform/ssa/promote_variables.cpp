#include "transform/ssa/promote_variables.h"

#include "analysis/memory/variable_accesses.h"
#include "ir/queries.h"
#include "transform/debug_references.h"
#include "transform/idioms.h"
#include "transform/ssa/ssa_repair.h"

namespace spvshrink::transform {
namespace {

using analysis::find_variable_accesses;
using analysis::VariableAccesses;
using ir::Id;
using ir::Op;

Id stored_type(const ir::Context& context, ir::Index variable) {
  return ir::pointee_type(context, context[variable].type);
}

// For a variable whose values allow no phi: what each access reads or writes. Nothing if that depends on the path
// taken.
std::optional<std::vector<Id>> forwarded_values(const ir::Context& context, ir::Index variable,
                                                const VariableAccesses& found) {
  const auto& dominators = context.get<analysis::Dominators>();
  std::vector<ir::Index> stores;
  for (const auto& access : found.accesses)
    if (context[access.instruction].is(Op::OpStore)) stores.push_back(access.instruction);

  std::vector<Id> values;
  ir::Index last_store;
  for (const auto& access : found.accesses) {
    if (context[access.instruction].is(Op::OpStore)) last_store = access.instruction;
    const ir::BlockId block = context.block_of(access.instruction);
    const bool reaches = context.block_of(last_store) == block ||
                         (stores.size() == 1 && dominators.dominates(context.block_of(last_store), block));
    const Id value = stores.empty() ? ir::Variable(context[variable]).initializer()
                     : reaches      ? ir::Store(context[last_store]).value()
                                    : Id::None;
    // The result of OpSampledImage must not leave its block.
    if (value == Id::None || !access.path.empty() || context.definition(value).is(Op::OpSampledImage))
      return std::nullopt;
    values.push_back(value);
  }
  return values;
}

void replace_load(ir::Editor& editor, ir::Index index, Id value, const ir::Operands& path) {
  const ir::Instruction& load = editor.context()[index];
  if (path.empty() && !ir::has_decoration(editor.context(), load.result, spv::Decoration::NonUniform))
    return bypass(editor, index, value);
  ir::Operands operands{value};
  operands.insert(operands.end(), path.begin(), path.end());
  editor.replace(index, {path.empty() ? Op::OpCopyObject : Op::OpCompositeExtract, load.type, load.result, operands});
}

// The DebugDeclare that ties the variable to a name in the source, if any.
const ir::Instruction* find_debug_declare(const ir::Context& context, Id variable) {
  for (const ir::Use& use : context.uses(variable))
    if (use.operand == ir::DebugBinding::value_at && is_debug_op(context, context[use.user], DebugOp::Declare))
      return &context[use.user];
  return nullptr;
}

// Promotes one variable of a plain type.
class Promotion {
 public:
  Promotion(ir::Editor& editor, ir::Index variable, const VariableAccesses& found, Placeholder missing)
      : editor_(editor),
        context_(editor.context()),
        type_(stored_type(context_, variable)),
        initializer_(ir::Variable(context_[variable]).initializer()),
        entry_(context_.function(found.function).blocks.first),
        declare_(find_debug_declare(context_, context_[variable].result)),
        missing_(missing),
        repair_(editor, type_, missing) {
    rewrite(found.accesses, define_values(found.accesses));
  }

  void finish() { repair_.finish(); }

 private:
  using Accesses = std::vector<VariableAccesses::Access>;

  // The variable's value after each store.
  std::vector<Id> define_values(const Accesses& accesses) {
    if (initializer_ != Id::None) repair_.define(entry_, initializer_);
    std::vector<Id> values;
    for (const auto& access : accesses) {
      const ir::Instruction& store = context_[access.instruction];
      if (!store.is(Op::OpStore)) continue;
      values.push_back(access.path.empty() ? ir::Store(store).value() : editor_.fresh_id());
      repair_.define(context_.block_of(access.instruction), values.back());
    }
    return values;
  }

  void rewrite(const Accesses& accesses, const std::vector<Id>& stored) {
    auto next_stored = stored.begin();
    ir::BlockId block;
    Id value = Id::None;
    for (const auto& access : accesses) {
      const bool is_store = context_[access.instruction].is(Op::OpStore);
      const bool starts_block =
          std::exchange(block, context_.block_of(access.instruction)) != context_.block_of(access.instruction);
      if (starts_block && !(is_store && access.path.empty())) value = value_at_start(block);
      if (is_store) {
        replace_store(access, value, *next_stored);
        value = *next_stored++;
      } else {
        replace_load(editor_, access.instruction, value, access.path);
      }
    }
  }

  Id value_at_start(ir::BlockId block) {
    if (block == entry_ && initializer_ != Id::None) return initializer_;
    if (block == entry_ || !context_.get<analysis::Dominators>().contains(block))
      return placeholder(editor_, type_, missing_);
    return repair_.value_at_start(block);
  }

  void replace_store(const VariableAccesses::Access& access, Id before, Id after) {
    if (access.path.empty()) {
      editor_.remove(access.instruction);
    } else {
      ir::Operands operands{ir::Store(context_[access.instruction]).value(), before};
      operands.insert(operands.end(), access.path.begin(), access.path.end());
      editor_.replace(access.instruction, {Op::OpCompositeInsert, type_, after, std::move(operands)});
    }
    if (declare_ == nullptr) return;
    ir::Instruction debug_value = *declare_;
    debug_value.result = editor_.fresh_id();
    debug_value.operands[ir::ExtInst::number_at] = ir::literal(DebugOp::Value);
    debug_value.operands[ir::DebugBinding::value_at] = after;
    editor_.insert_after(access.instruction, std::move(debug_value));
  }

  ir::Editor& editor_;
  const ir::Context& context_;
  Id type_;
  Id initializer_;
  ir::BlockId entry_;
  const ir::Instruction* declare_;
  Placeholder missing_;
  SsaRepair repair_;
};

bool forward_stores(ir::Editor& editor, ir::Index variable, const VariableAccesses& found) {
  const std::optional<std::vector<Id>> values = forwarded_values(editor.context(), variable, found);
  if (!values) return false;
  for (size_t number = 0; number < values->size(); ++number) {
    const ir::Index access = found.accesses[number].instruction;
    if (editor.context()[access].is(Op::OpStore)) {
      editor.remove(access);
    } else {
      replace_load(editor, access, (*values)[number], {});
    }
  }
  return true;
}

void remove_pointer(ir::Editor& editor, ir::Index index) {
  forget_in_debug_info(editor, editor.context()[index].result);
  editor.remove(index);
}

}  // namespace

std::string_view why_not_promoted(const ir::Context& context, ir::Index variable) {
  const VariableAccesses found = find_variable_accesses(context, variable);
  if (!found.obstacle.empty() || is_plain_type(context, stored_type(context, variable))) return found.obstacle;
  return forwarded_values(context, variable, found) ? "" : "its type allows no phi, and no single store reaches a load";
}

void promote_variables(ir::Editor& editor, std::span<const ir::Index> variables, Placeholder missing) {
  const ir::Context& context = editor.context();
  // A function's phis are placed once all its loads are replaced, since that shows more of them to be needless.
  std::deque<Promotion> unfinished;
  ir::FunctionId function;
  const auto finish = [&] {
    for (Promotion& promotion : unfinished) promotion.finish();
    unfinished.clear();
  };
  for (const ir::Index variable : variables) {
    if (editor.removed(variable)) continue;
    const VariableAccesses found = find_variable_accesses(context, variable);
    if (!found.obstacle.empty()) continue;
    if (std::exchange(function, found.function) != found.function) finish();
    if (!is_plain_type(context, stored_type(context, variable))) {
      if (!forward_stores(editor, variable, found)) continue;
    } else if (!found.accesses.empty()) {
      unfinished.emplace_back(editor, variable, found, missing);
    }
    remove_pointer(editor, variable);
    for (const ir::Index helper : found.helpers) remove_pointer(editor, helper);
  }
  finish();
}

}  // namespace spvshrink::transform
