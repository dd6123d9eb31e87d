#include "exec/reference/stage_interface.h"

#include "exec/reference/pipeline.h"
#include "ir/queries.h"
#include "reflect/varyings.h"

namespace spvshrink::exec::reference {
namespace {

using spv::Decoration;

const Type& scalar_type_in(const Type& type) {
  const Type* scalar = &type;
  while (scalar->element != nullptr) scalar = scalar->element;
  return *scalar;
}

void add_built_in(uint32_t built_in, ir::Id variable, uint32_t first, const Type& type, std::vector<Port>& ports) {
  for (uint32_t at = 0; at < type.size; ++at)
    ports.push_back({{true, built_in, at}, variable, first + at, &scalar_type_in(type)});
}

void add_leaf(const Program& program, ir::Id variable, const reflect::Leaf& leaf, std::vector<Port>& ports) {
  Port port{.variable = variable};
  const auto note = [&port](auto has) {
    port.is_flat |= has(Decoration::Flat);
    port.is_linear |= has(Decoration::NoPerspective);
    port.is_relaxed |= has(Decoration::RelaxedPrecision);
  };
  note([&](Decoration kind) { return ir::has_decoration(program.module, variable, kind); });
  const Type* type = &program.types[program.shader.pointee(variable)];
  for (const uint32_t index : leaf.path) {
    const bool is_struct = type->is(Op::OpTypeStruct);
    note([&](Decoration kind) {
      return is_struct && ir::find_member_decoration(program.module, type->id, index, kind) != nullptr;
    });
    port.scalar += is_struct ? type->members[index].first : index * type->element->size;
    type = is_struct ? type->members[index].type : type->element;
  }
  port.type = &scalar_type_in(*type);
  port.key = {false, leaf.location, leaf.component / (leaf.width() == 64 ? 2 : 1)};
  for (uint32_t at = 0; at < leaf.count; ++at, ++port.scalar, ++port.key.component) ports.push_back(port);
}

}  // namespace

std::vector<Port> ports_of(const Program& program, spv::StorageClass side) {
  const std::vector<ir::Id> variables = variables_of(program, side);
  std::vector<Port> ports;
  for (const ir::Id variable : variables) {
    const Type& type = program.types[program.shader.pointee(variable)];
    if (const auto built_in = ir::decoration_value(program.module, variable, Decoration::BuiltIn))
      add_built_in(*built_in, variable, 0, type, ports);
    for (uint32_t member = 0; member < type.members.size(); ++member)
      if (const auto built_in = ir::decoration_value(program.module, type.id, member, Decoration::BuiltIn))
        add_built_in(*built_in, variable, type.members[member].first, *type.members[member].type, ports);
  }
  for (const reflect::Varying& varying : reflect::interface_of(program.shader, side).varyings)
    if (std::ranges::count(variables, varying.variable) != 0)
      for (const reflect::Leaf& leaf : varying.leaves) add_leaf(program, varying.variable, leaf, ports);
  return ports;
}

}  // namespace spvshrink::exec::reference
