#include "analysis/memory/variable_accesses.h"

#include <algorithm>

#include "analysis/control/call_graph.h"
#include "analysis/control/cfg.h"
#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;

class AccessCollector {
 public:
  AccessCollector(const ir::Context& context, ir::Index variable) : context_(context) {
    found_.function = context.function_of(variable);
    pending_.push_back({variable, ir::pointee_type(context, context[variable].type), {}});
  }

  VariableAccesses collect() && {
    while (!pending_.empty() && found_.obstacle.empty()) {
      const Pointer pointer = std::move(pending_.back());
      pending_.pop_back();
      for (const ir::Use& use : context_.uses(context_[pointer.definition].result))
        if (found_.obstacle.empty() && !ir::is_descriptive(context_, use)) found_.obstacle = note(pointer, use);
    }
    return std::move(found_);
  }

 private:
  struct Pointer {
    ir::Index definition;
    ir::Id pointee;
    ir::Operands path;
  };

  std::string_view note(const Pointer& pointer, const ir::Use& use) {
    const ir::Instruction& user = context_[use.user];
    if (use.operand != ir::MemoryAccess::pointer_at || use.user <= pointer.definition ||
        !context_.block_of(use.user).valid())
      return "its address is passed on";
    const ir::FunctionId function = context_.function_of(use.user);
    if (found_.function.valid() && found_.function != function) return "several functions use it";
    found_.function = function;

    const bool is_marker = user.is(Op::OpLifetimeStart) || user.is(Op::OpLifetimeStop);
    if (!ir::is_understood(context_, user) && !is_marker) return "one of its uses is not understood";
    if (user.is(Op::OpLoad) || user.is(Op::OpStore)) return note_access(pointer, use.user);
    found_.helpers.push_back(use.user);
    if (ir::is_access_chain(user.opcode) || user.is(Op::OpCopyObject)) return follow_chain(pointer, use.user);
    return is_marker ? "" : "its address is passed on";
  }

  std::string_view note_access(const Pointer& pointer, ir::Index index) {
    const ir::Instruction& access = context_[index];
    if (ir::has_volatile_operand(access)) return "it is volatile";
    if ((access.is(Op::OpLoad) ? access.type : context_.type_of(ir::Store(access).value())) != pointer.pointee)
      return "it is accessed as another type";
    found_.accesses.push_back({index, pointer.path});
    return {};
  }

  std::string_view follow_chain(Pointer pointer, ir::Index index) {
    const ir::Instruction& chain = context_[index];
    if (context_.index_of(chain.result) != index) return "an id is defined twice";
    pointer.definition = index;
    for (size_t operand = 1; operand < chain.size(); ++operand) {
      const std::optional<uint64_t> element = ir::constant_value(context_, chain.id(operand));
      if (!element) return "it is indexed by a value that is not constant";
      if (*element >= std::min<uint64_t>(ir::element_count(context_, pointer.pointee).value_or(0), UINT32_MAX))
        return "an index may be out of bounds";
      pointer.pointee = ir::element_type(context_, pointer.pointee, *element);
      pointer.path.push_back(ir::literal(*element));
    }
    pending_.push_back(std::move(pointer));
    return {};
  }

  const ir::Context& context_;
  VariableAccesses found_;
  std::vector<Pointer> pending_;
};

bool runs_once_per_invocation(const ir::Context& context, ir::FunctionId function) {
  return ir::is_entry_point(context, context.function(function).id) &&
         context.get<CallGraph>().calls_to(function).empty();
}

}  // namespace

VariableAccesses find_variable_accesses(const ir::Context& context, ir::Index variable) {
  const ir::Instruction& declaration = context[variable];
  const bool is_local = context.block_of(variable).valid();
  const auto expected = is_local ? spv::StorageClass::Function : spv::StorageClass::Private;
  if (!declaration.is(Op::OpVariable) || ir::Variable(declaration).storage() != expected ||
      ir::pointee_type(context, declaration.type) == ir::Id::None)
    return {"it is not a Function or Private variable"};
  if (ir::has_decoration(context, declaration.result, spv::Decoration::Volatile)) return {"it is volatile"};
  if (!ir::is_understood(context, declaration)) return {"one of its decorations is not understood"};
  if (ir::has_decoration(context, declaration.result, spv::Decoration::LinkageAttributes))
    return {"other modules can see it"};

  VariableAccesses found = AccessCollector(context, variable).collect();
  if (!found.obstacle.empty() || !found.function.valid()) return found;
  if (!context.get<Cfg>().well_formed(found.function)) return {"its function's control flow is broken"};
  if (!is_local && !runs_once_per_invocation(context, found.function)) return {"it keeps its value between calls"};
  std::sort(found.accesses.begin(), found.accesses.end(),
            [](const auto& a, const auto& b) { return a.instruction < b.instruction; });
  return found;
}

}  // namespace spvshrink::analysis
