#include "exec/definedness/divergence.h"

#include <unordered_set>

#include "analysis/dependence/uniformity.h"
#include "ir/queries.h"
#include "reflect/bindings.h"

namespace spvshrink::definedness {
namespace {

bool refers_to_resource(const ir::Context& context, ir::Id type) {
  return ir::is_pointer_type(context, type) || ir::is_handle_type(context.definition(type));
}

bool is_descriptor_array(const ir::Context& context, const ir::Instruction& variable) {
  return ir::is_variable(variable.opcode) && reflect::is_resource(context, variable.result) &&
         reflect::descriptor_type(context, variable.result).result != ir::pointee_type(context, variable.type);
}

// The values that come from `start` by way of pointers and handles, as far as `goes_on` lets them.
template <typename GoesOn>
void follow_references(const ir::Context& context, ir::Id start, GoesOn goes_on) {
  std::unordered_set<ir::Id> seen{start};
  for (std::vector<ir::Id> pending{start}; !pending.empty();) {
    const ir::Id reference = pending.back();
    pending.pop_back();
    for (const ir::Use& use : context.uses(reference)) {
      if (ir::is_descriptive(context, use) || !goes_on(reference, use.user)) continue;
      const ir::Instruction& user = context[use.user];
      ir::Id next = user.result;
      if (user.is(ir::Op::OpFunctionCall)) {
        const ir::FunctionId callee = ir::callee_of(context, user);
        if (!callee.valid() || use.operand - 1 >= context.function(callee).parameters.size()) continue;
        next = context[context.function(callee).parameters[use.operand - 1]].result;
      }
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
}

}  // namespace

Divergence::Divergence(const ir::Context& context) : context_(context) {
  for (const ir::BlockId block : context.blocks()) {
    const ir::Op ending = context.terminator(block).opcode;
    const ir::Id function = context.function(context.block(block).function).id;
    if (has(ending, ir::Trait::Barrier) && !ir::is_entry_point(context, function)) callee_may_terminate_ = true;
  }
  for (const ir::Index index : context.section(ir::Section::Declarations)) {
    if (!is_descriptor_array(context, context[index])) continue;
    follow_references(context, context[index].result, [&](ir::Id, ir::Index user) {
      if (!ir::is_access_chain(context[user].opcode) || context[user].size() == 1) return true;
      const auto& uniformity = context.get<analysis::WorkgroupUniformity>();
      const ir::Index element = context.index_of(context[user].operands[1].id());
      // A value that leaves a loop is uniform where it is made, and differs only where it is used.
      if (uniformity.is_divergent(user) && !ir::is_constant(context[element].opcode) &&
          (uniformity.is_divergent(element) || context.block_of(element) != context.block_of(user)))
        follow_descriptor(context[user].result);
      return false;
    });
  }
}

void Divergence::follow_descriptor(ir::Id chosen) {
  follow_references(context_, chosen, [&](ir::Id reference, ir::Index user) {
    if (refers_to_resource(context_, context_[user].type) || context_[user].is(ir::Op::OpFunctionCall)) return true;
    if (!ir::has_decoration(context_, reference, spv::Decoration::NonUniform)) unmarked_[user] = reference;
    return false;
  });
}

// The analysis does not follow a discard out of a function.
bool Divergence::may_lack_neighbours(ir::Index derivative) const {
  return callee_may_terminate_ || context_.get<analysis::Uniformity>().runs_divergently(context_.block_of(derivative));
}

ir::Id Divergence::unmarked_descriptor(ir::Index index) const {
  const auto found = unmarked_.find(index);
  return found == unmarked_.end() ? ir::Id::None : found->second;
}

}  // namespace spvshrink::definedness
