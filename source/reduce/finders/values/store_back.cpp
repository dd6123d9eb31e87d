#include <unordered_map>

#include "analysis/control/cfg.h"
#include "ir/queries.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {
namespace {

using ir::Op;

bool points_into_buffer(const ir::Context& context, ir::Id pointer) {
  const spv::StorageClass storage = ir::storage_class_of(context, pointer);
  return storage == spv::StorageClass::Uniform || storage == spv::StorageClass::StorageBuffer;
}

// Pointer types are shared between blocks, so all uniform blocks change together.
void make_buffers_writable(Draft& draft, std::span<const ir::Index> /*stores*/) {
  const ir::Context& context = draft.context();
  const bool has_buffer_blocks = context.module().version < ir::spirv_version(1, 4);
  for (const ir::Index index : context.globals()) {
    const ir::Instruction& global = context[index];
    if ((global.is(Op::OpDecorate) || global.is(Op::OpMemberDecorate)) &&
        ir::Decoration(global).kind() == spv::Decoration::NonWritable)
      draft.remove(index);
    const bool has_storage = global.is(Op::OpTypePointer) || global.is(Op::OpVariable);
    if (!has_storage || ir::Variable(global).storage() != spv::StorageClass::Uniform) continue;
    if (!has_buffer_blocks) {
      draft.modify(index).operands[ir::Variable::storage_at] = ir::literal(spv::StorageClass::StorageBuffer);
    } else if (global.is(Op::OpTypePointer)) {
      for (const ir::Use& use : context.uses(ir::PointerType(global).pointee()))
        if (context[use.user].is(Op::OpDecorate) && ir::Decoration(context[use.user]).kind() == spv::Decoration::Block)
          draft.modify(use.user).operands.back() = ir::literal(spv::Decoration::BufferBlock);
    }
  }
}

// The first operand that is computed in a function.
ir::Id computed_input(const ir::Context& context, ir::Id value) {
  for (const ir::Operand& operand : context.definition(value).operands)
    if (context.block_of(context.index_of(operand.id())).valid()) return operand.id();
  return ir::Id::None;
}

}  // namespace

// A wrong result needs an input and an output. Where the output is a buffer of its own, and the value is converted to
// suit it, one buffer can be both: the store goes to a place that was read, with the last value of that place's type.
Opportunities find_stores_to_send_back(const ir::Context& context) {
  constexpr size_t kMostConversions = 4;
  const auto& dominators = context.get<analysis::Dominators>();
  Opportunities found;
  for (const ir::FunctionId function : context.functions()) {
    std::unordered_map<ir::Id, ir::Id> read_from;  // By type.
    for (const ir::Index index : context.function(function).all) {
      const ir::Instruction& access = context[index];
      if (access.is(Op::OpLoad) && points_into_buffer(context, ir::Load(access).pointer()))
        read_from.try_emplace(access.type, ir::Load(access).pointer());
      if (!access.is(Op::OpStore)) continue;
      ir::Id value = ir::Store(access).value();
      for (size_t step = 0; step < kMostConversions && !read_from.contains(context.type_of(value)); ++step)
        value = computed_input(context, value);
      const auto place = read_from.find(context.type_of(value));
      if (place == read_from.end() || place->second == ir::Store(access).pointer() ||
          !dominators.available(place->second, index) || !dominators.available(value, index))
        continue;
      found.push_back({key_of(access), 1, [index, pointer = place->second, value](Draft& draft) {
                         draft.modify(index).operands = {pointer, value};
                         draft.batch(make_buffers_writable, index);
                       }});
    }
  }
  return found;
}

}  // namespace spvshrink::reduce
