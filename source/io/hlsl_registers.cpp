#include "io/hlsl_registers.h"

#include <algorithm>
#include <map>

#include "ir/editor.h"
#include "ir/queries.h"
#include "reflect/bindings.h"

namespace spvshrink::io {
namespace {

const ir::Instruction& resource_type(const ir::Context& context, ir::Index binding) {
  return reflect::descriptor_type(context, ir::Decoration(context[binding]).target());
}

bool is_texture_and_sampler(const ir::Instruction& texture, const ir::Instruction& sampler) {
  return texture.is(ir::Op::OpTypeImage) && ir::ImageType(texture).sampled() == 1 &&
         ir::ImageType(texture).dim() != spv::Dim::Buffer && sampler.is(ir::Op::OpTypeSampler);
}

}  // namespace

ir::Module with_separate_bindings(ir::Module module) {
  const ir::Context context(std::move(module));
  std::map<std::pair<uint32_t, uint32_t>, std::vector<ir::Index>> by_slot;
  uint32_t highest = 0;
  for (const ir::Index index : context.section(ir::Section::Annotations)) {
    const ir::Decoration binding(context[index]);
    if (!context[index].is(ir::Op::OpDecorate) || binding.kind() != spv::Decoration::Binding) continue;
    const uint32_t set = ir::decoration_value(context, binding.target(), spv::Decoration::DescriptorSet).value_or(0);
    by_slot[{set, binding.value()}].push_back(index);
    highest = std::max(highest, binding.value());
  }
  ir::Editor editor(context);
  for (const auto& [slot, sharing] : by_slot) {
    const ir::Instruction& first = resource_type(context, sharing.front());
    const ir::Instruction& last = resource_type(context, sharing.back());
    if (sharing.size() == 2 && (is_texture_and_sampler(first, last) || is_texture_and_sampler(last, first))) continue;
    for (size_t at = 1; at < sharing.size(); ++at) editor.modify(sharing[at]).operands.back() = ir::literal(++highest);
  }
  return editor.finish();
}

}  // namespace spvshrink::io
