#include "exec/definedness/interpreter.h"

#include "ir/queries.h"

namespace spvshrink::definedness {

using ir::Op;

Interpreter::Interpreter(const Program& program)
    : program_(program),
      context_(program.context),
      values_(context_.size()),
      device_memory_{.slot = kDeviceMemorySlot} {
  device_memory_.overlaid = true;
  for (const Global& global : program_.globals)
    values_[context_.index_of(global.id)] = {{tagged(ir::raw(global.id))}, {global.slot, &global}};
  for (const ir::Index index : context_.section(ir::Section::Declarations)) evaluate_declaration(index);
}

void Interpreter::evaluate_declaration(ir::Index index) {
  const ir::Instruction& declaration = context_[index];
  const uint64_t count = program_.cell_count(declaration.type);
  if (!(ir::is_constant(declaration.opcode) || declaration.is(Op::OpUndef)) || count > kMostCells) return;
  std::vector<Cell>& cells = values_[index].cells;
  const uint32_t width = program_.width(declaration.type);
  if (declaration.is(Op::OpUndef)) {
    set_undefined(cells, count);
  } else if (declaration.is(Op::OpConstantNull)) {
    cells.assign(count, Cell::zero());
  } else if (const auto real = ir::constant_real(context_, declaration.result)) {
    const uint64_t bits = ir::scalar_bits(context_, declaration);
    cells = {bits == 0 ? Cell::zero() : tagged(mix(width, bits))};
    cells[0].reals = real_constant(*real, width);
  } else if (declaration.is(Op::OpConstantComposite) || declaration.is(Op::OpSpecConstantComposite)) {
    for (const ir::Operand& part : declaration.operands)
      if (cells.size() < count) cells.insert(cells.end(), value(part.id()).cells.begin(), value(part.id()).cells.end());
  } else {
    Cell source = summary(declaration);
    source.absorb(tagged(ir::raw(declaration.result)));
    set_unknown(index, source);
    if (!ir::is_integer_or_boolean(context_, ir::component_type(context_, declaration.type))) return;
    for (size_t component = 0; component < count; ++component) {
      const spirv::Evaluation known = program_.constants.component(declaration.result, component);
      if (known.fault != spirv::Fault::NotUnderstood) cells[component].undefined = true;
      if (known.value()) cells[component] = Cell::constant(known.bits, width);
    }
  }
}

Trace Interpreter::run(const Invocation& invocation, size_t most_steps) {
  invocation_ = invocation;
  most_steps_ = most_steps;
  trace_ = {};
  epochs_ = {};
  depth_ = 0;
  call_stack_.clear();
  conditions_.clear();
  shortcuts_.clear();
  try {
    if (const std::optional<Flow> end = run_function(program_.entry, initial_flow())) check_outputs(*end);
  } catch (const GiveUp&) {
    trace_.complete = false;
  }
  return std::move(trace_);
}

Flow Interpreter::initial_flow() {
  Flow flow{.path = kAlways};
  flow.variables.resize(program_.slots);
  const auto whole = [](uint32_t name, const Cell& contents) {
    return std::make_shared<Variable>(Variable{name, false, {contents}});
  };
  flow.variables[kBarrierSlot] = whole(0, Cell());
  flow.variables[kDemotionSlot] = whole(1, Cell());
  flow.variables[kDeviceMemorySlot] = whole(0, tagged(kDeviceMemorySlot));
  for (const Global& global : program_.globals) {
    std::shared_ptr<Variable>& variable = flow.variables[global.slot];
    if (global.built_in) {
      variable = std::make_shared<Variable>(Variable{ir::raw(global.id), true, invocation_id(*global.built_in)});
    } else if (global.kind == Global::Kind::Resource) {
      variable =
          whole(ir::raw(global.id), tagged(global.binding ? mix(global.binding->set, global.binding->binding) : 0));
    } else {
      variable = new_variable(context_.definition(global.id));
    }
  }
  return flow;
}

std::vector<Cell> Interpreter::invocation_id(spv::BuiltIn built_in) const {
  const std::array<uint32_t, 3>& size = program_.local_size;
  const std::array<uint32_t, 3>& groups = program_.launch.groups;
  const auto at = [&](const Invocation::Ids& ids, size_t axis) -> Wide {
    // clang-format off
    switch (built_in) {
      case spv::BuiltIn::NumWorkgroups: return groups[axis];
      case spv::BuiltIn::WorkgroupSize: return size[axis];
      case spv::BuiltIn::WorkgroupId: return ids.group[axis];
      case spv::BuiltIn::LocalInvocationId: return ids.local[axis];
      case spv::BuiltIn::GlobalInvocationId: return Wide{ids.group[axis]} * size[axis] + ids.local[axis];
      default: return (Wide{ids.local[2]} * size[1] + ids.local[1]) * size[0] + ids.local[0];
    }
    // clang-format on
  };
  const Invocation::Ids first = invocation_.ids.value_or(Invocation::Ids{});
  const Invocation::Ids last = invocation_.ids.value_or(
      Invocation::Ids{{size[0] - 1, size[1] - 1, size[2] - 1}, {groups[0] - 1, groups[1] - 1, groups[2] - 1}});
  std::vector<Cell> cells;
  for (size_t axis = 0; axis < (built_in == spv::BuiltIn::LocalInvocationIndex ? 1 : 3); ++axis) {
    const Interval range = Interval::of({at(first, axis), at(last, axis)}, 32);
    cells.push_back(range.constant() ? Cell::constant(*range.constant(), 32)
                                     : tagged(mix(0x1D, built_in, axis, range.span())));
    cells.back().range = range;
  }
  return cells;
}

std::shared_ptr<Variable> Interpreter::new_variable(const ir::Instruction& declaration) {
  const uint64_t count = program_.cell_count(ir::pointee_type(context_, declaration.type));
  auto variable = std::make_shared<Variable>(Variable{ir::raw(declaration.result), count <= kMostCells});
  const ir::Id initializer = ir::Variable(declaration).initializer();
  const std::vector<Cell>& initial = value(initializer).cells;
  if (variable->by_scalar && initial.size() == count) {
    variable->cells = initial;
  } else if (!variable->by_scalar && initializer != ir::Id::None) {
    variable->cells = {tagged(ir::raw(initializer))};
  } else {
    set_undefined(variable->cells, variable->by_scalar ? count : 1);
  }
  spend(variable->cells.size() / 4);
  return variable;
}

void Interpreter::check_outputs(const Flow& flow) {
  for (const Global& global : program_.globals) {
    if (!global.is_output) continue;
    const std::vector<Cell>& cells = flow.variables[global.slot]->cells;
    for (size_t index = 0; index < cells.size(); ++index) {
      Cell cause = tagged(mix(ir::raw(global.id), index));
      cause.absorb(cells[index]);
      if (demotion(flow) != nullptr && cells[index].history != kNeverWritten) cause.absorb(*demotion(flow));
      // What is never written is as undefined on any path.
      require_defined(context_.index_of(global.id), cause, Flow());
    }
  }
}

void Interpreter::spend(size_t steps) {
  trace_.steps += steps;
  if (trace_.steps > most_steps_) throw GiveUp();
}

Suspicion Interpreter::suspicion(Hazard hazard, ir::Index at, const Cell& cause, const Flow& flow) const {
  Cell all = cause;
  if (const Cell* when = demotion(flow)) all.absorb(*when);
  return {{hazard, at, mix(all.history, hazard, flow.path)}, all.foreign | flow.foreign};
}

void Interpreter::suspect(Hazard hazard, ir::Index at, const Cell& cause, const Flow& flow) {
  trace_.suspicions.push_back(suspicion(hazard, at, cause, flow));
}

// Copying an undefined value does no harm until it decides something or leaves the shader.
void Interpreter::require_defined(ir::Index at, const Cell& cell, const Flow& flow) {
  if (cell.undefined) suspect(Hazard::Undef, at, cell, flow);
}

}  // namespace spvshrink::definedness
