#include <algorithm>
#include <bit>

#include "exec/definedness/interpreter.h"
#include "ir/constants.h"
#include "ir/queries.h"

namespace spvshrink::definedness {
namespace {

using ir::Op;
using ir::Trait;

bool says_something_when_known(uint32_t operation) {
  return comparison_of(operation) || operation == code(Op::OpLogicalNot) || operation == code(Op::OpLogicalAnd) ||
         operation == code(Op::OpLogicalOr);
}

// The decorations NoSignedWrap and NoUnsignedWrap make overflow undefined.
bool must_not_wrap(const ir::Context& context, const ir::Instruction& instruction) {
  return ir::has_decoration(context, instruction.result, spv::Decoration::NoSignedWrap) ||
         ir::has_decoration(context, instruction.result, spv::Decoration::NoUnsignedWrap);
}

// Whether a subgroup operation is undefined for some operands, or in a subgroup of four.
bool has_subgroup_rules(const ir::Context& context, const ir::Instruction& instruction) {
  const spirv::Traits traits = traits_of(code(instruction.opcode));
  if (!traits.has(Trait::MayScan))
    return traits.has_any({Trait::NamesInvocation, Trait::ReadsBallot}) ||
           instruction.is(Op::OpGroupNonUniformInverseBallot);
  if (ir::GroupOperation(instruction).operation() != spv::GroupOperation::ClusteredReduce) return false;
  const uint64_t cluster = ir::constant_value(context, instruction.operands.back().id()).value_or(0);
  return !std::has_single_bit(cluster) || cluster > 4;
}

// Only the last addition of a saturating dot product may overflow. A scalar operand is four packed bytes.
bool may_overflow_early(const ir::Context& context, const ir::Instruction& dot) {
  if (!dot.is(Op::OpSDotAccSat) && !dot.is(Op::OpUDotAccSat) && !dot.is(Op::OpSUDotAccSat)) return false;
  const ir::Id factors = context.type_of(ir::Binary(dot).left());
  const ir::Id factor = ir::component_type(context, factors);
  return 2 * (factor == factors ? 8 : ir::scalar_width(context, factor)) >= ir::scalar_width(context, dot.type);
}

}  // namespace

const Value& Interpreter::value(ir::Id id) const {
  const ir::Index index = context_.index_of(id);
  return index.valid() ? values_[index] : nothing_;
}

Value Interpreter::refined_value(ir::Id id, const Flow& flow) const {
  Value copy = value(id);
  for (Cell& scalar : copy.cells) scalar = flow.refined(scalar);
  return copy;
}

Cell Interpreter::cell(ir::Id id, size_t component, const Flow& flow) const {
  const std::vector<Cell>& cells = value(id).cells;
  if (cells.empty()) throw GiveUp();
  Cell scalar = flow.refined(cells[std::min(component, cells.size() - 1)]);
  scalar.range = scalar.range.at_width(program_.width(context_.type_of(id)));
  return scalar;
}

Cell Interpreter::summary(const ir::Instruction& instruction) const {
  Cell all =
      tagged(mix(code(instruction.opcode), program_.width(instruction.type), program_.cell_count(instruction.type)));
  for (const ir::Operand& operand : instruction.operands) {
    if (!operand.is_id()) all.absorb(tagged(operand.word));
    for (const Cell& scalar : value(operand.id()).cells) all.absorb(scalar);
  }
  return all;
}

void Interpreter::set_unknown(ir::Index index, const Cell& source) {
  const uint64_t count = program_.cell_count(context_[index].type);
  if (count > kMostCells) throw GiveUp();
  Value& result = values_[index];
  result.place = {};
  result.cells.resize(count);
  for (size_t component = 0; component < count; ++component) {
    result.cells[component] = tagged(component);
    result.cells[component].absorb(source);
  }
}

void Interpreter::set_undefined(std::vector<Cell>& cells, uint64_t count) {
  cells.assign(count, Cell{.history = kNeverWritten, .undefined = true});
  for (Cell& scalar : cells) scalar.identity = joiner_.fresh_identity();
}

void Interpreter::run_instruction(ir::Index index, Flow& flow) {
  const ir::Instruction& instruction = context_[index];
  const uint64_t count = program_.cell_count(instruction.type);
  if (count > kMostCells) throw GiveUp();
  spend(count / 4);
  const ir::ExtendedSet set = ir::extended_set(context_, instruction);
  if (ir::is_line(instruction.opcode) || instruction.is(Op::OpNop) || set == ir::ExtendedSet::DebugInfo ||
      set == ir::ExtendedSet::NonSemantic)
    return;
  const uint32_t operation =
      set == ir::ExtendedSet::Glsl ? kGlsl + ir::ExtInst(instruction).number() : code(instruction.opcode);
  if (!program_.understood[index]) suspect(Hazard::NotUnderstood, index, summary(instruction), flow);
  check_agreement(index, flow);
  if (instruction.is(Op::OpSelect)) {
    run_select(index, flow);
  } else if (traits_of(operation).has(Trait::Componentwise)) {
    run_componentwise(index, operation, flow);
  } else if (!run_memory(index, flow) && !run_composite(index, flow) && !run_image(index, flow) &&
             !run_helper_instruction(index, flow)) {
    run_opaque(index, operation, flow);
  }
  allow_for_demotion(index, flow);
  if (!program_.relaxed[index]) return;
  for (Cell& scalar : values_[index].cells) scalar = relaxed(scalar, instruction.type);
}

void Interpreter::run_componentwise(ir::Index index, uint32_t operation, const Flow& flow) {
  const ir::Instruction& instruction = context_[index];
  const size_t first = operation >= kGlsl ? 2 : 0;
  std::array<Cell, 4> storage;
  if (instruction.size() <= first || instruction.size() - first > storage.size()) throw GiveUp();
  const std::span<Cell> operands(storage.data(), instruction.size() - first);
  const uint32_t width = program_.width(instruction.type);
  const bool is_real = ir::is_ieee_float(context_, ir::component_type(context_, instruction.type));
  if (!is_real && must_not_wrap(context_, instruction))
    suspect(Hazard::OutsideDomain, index, summary(instruction), flow);

  std::vector<Cell>& results = values_[index].cells;
  results.resize(program_.cell_count(instruction.type));
  for (size_t component = 0; component < results.size(); ++component) {
    Cell result = tagged(mix(operation, width));
    for (size_t operand = 0; operand < operands.size(); ++operand) {
      const ir::Id id = instruction.id(first + operand);
      operands[operand] = cell(id, component, flow);
      if (program_.relaxed[index]) operands[operand] = relaxed(operands[operand], context_.type_of(id));
      operands[operand].range = operands[operand].range.at_width(program_.width(context_.type_of(id)));
      result.absorb(operands[operand]);
    }

    auto risk = integer_risk(operation, operands);
    if (!risk) risk = real_risk(operation, operands, width);
    if (risk) {
      Cell cause = tagged(mix(operation, width));
      for (size_t operand = 0; operand < operands.size(); ++operand)
        if ((risk->operands >> operand & 1) != 0) cause.absorb(operands[operand]);
      suspect(risk->hazard, index, cause, flow);
    } else if (is_real) {
      result.reals = real_result(operation, operands, width);
    } else {
      result.range = integer_result(operation, operands, width);
    }

    if (instruction.is(Op::OpIAdd)) result.identity = operands.front().identity + operands.back().identity;
    if (instruction.is(Op::OpISub)) result.identity = operands.front().identity - operands.back().identity;
    if (const auto known = result.range.constant()) {
      result = Cell::constant(*known, width);
    } else if (says_something_when_known(operation)) {
      conditions_[result.identity] = {operation, operands.front(), operands.back()};
    }
    results[component] = result;
  }
}

void Interpreter::run_select(ir::Index index, const Flow& flow) {
  const ir::Select select(context_[index]);
  const Value a = refined_value(select.if_true(), flow);
  const Value b = refined_value(select.if_false(), flow);
  if (a.cells.size() != b.cells.size()) throw GiveUp();
  Value result{a.cells, either_place(a.place, b.place)};
  for (size_t component = 0; component < result.cells.size(); ++component) {
    const Cell condition = cell(select.condition(), component, flow);
    const auto known = condition.range.constant();
    result.cells[component] = known ? (*known != 0 ? a : b).cells[component]
                                    : joiner_.either(a.cells[component], b.cells[component], condition);
  }
  values_[index] = std::move(result);
}

bool Interpreter::run_composite(ir::Index index, const Flow& flow) {
  const ir::Instruction& instruction = context_[index];
  const uint64_t count = program_.cell_count(instruction.type);
  const auto part = [&](ir::Id id) -> const std::vector<Cell>& { return value(id).cells; };
  // Where `length` scalars start in the composite, going by the instruction's literals.
  const auto start_in = [&](ir::Id composite, uint64_t length) {
    uint64_t start = 0;
    ir::Id type = context_.type_of(composite);
    for (const ir::Operand& element : instruction.operands) {
      if (element.is_id()) continue;
      start += program_.cell_offset(type, element.word);
      type = ir::element_type(context_, type, element.word);
    }
    if (start + length > part(composite).size()) throw GiveUp();
    return static_cast<std::ptrdiff_t>(start);
  };
  const auto holds_integers = [&](ir::Id type) {
    return context_.definition(ir::component_type(context_, type)).is(Op::OpTypeInt);
  };

  Value result;
  const ir::Id copied = ir::Unary(instruction).operand();
  if (instruction.is(Op::OpCopyObject) || instruction.is(Op::OpCopyLogical) ||
      (instruction.is(Op::OpBitcast) && holds_integers(instruction.type) && holds_integers(context_.type_of(copied)) &&
       part(copied).size() == count)) {
    result = value(copied);
  } else if (instruction.is(Op::OpUndef)) {
    set_undefined(result.cells, count);
  } else if (instruction.is(Op::OpCompositeConstruct)) {
    for (const ir::Operand& operand : instruction.operands)
      result.cells.insert(result.cells.end(), part(operand.id()).begin(), part(operand.id()).end());
  } else if (instruction.is(Op::OpCompositeExtract)) {
    const ir::Id whole = ir::CompositeExtract(instruction).composite();
    std::copy_n(part(whole).begin() + start_in(whole, count), count, std::back_inserter(result.cells));
  } else if (instruction.is(Op::OpCompositeInsert)) {
    const ir::Id whole = ir::CompositeInsert(instruction).composite();
    const std::vector<Cell>& object = part(ir::CompositeInsert(instruction).object());
    result.cells = part(whole);
    std::copy(object.begin(), object.end(), result.cells.begin() + start_in(whole, object.size()));
  } else if (instruction.is(Op::OpVectorShuffle)) {
    const ir::VectorShuffle shuffle(instruction);
    std::vector<Cell> both = part(shuffle.left());
    both.insert(both.end(), part(shuffle.right()).begin(), part(shuffle.right()).end());
    set_undefined(result.cells, count);
    for (size_t component = 0; component < count; ++component)
      if (shuffle.source(component) < both.size()) result.cells[component] = both[shuffle.source(component)];
  } else if (instruction.is(Op::OpVectorExtractDynamic) || instruction.is(Op::OpVectorInsertDynamic)) {
    result.cells = dynamic_element(index, flow);
  } else {
    return false;
  }
  values_[index] = std::move(result);
  return true;
}

std::vector<Cell> Interpreter::dynamic_element(ir::Index index, const Flow& flow) {
  const ir::DynamicElement access(context_[index]);
  std::vector<Cell> cells = refined_value(access.vector(), flow).cells;
  if (cells.empty()) throw GiveUp();
  const Cell position = cell(access.index(), 0, flow);
  const Bounds reach = checked_index(index, position, cells.size(), flow);
  const bool inserts = context_[index].is(Op::OpVectorInsertDynamic);
  Cell element = inserts ? cell(access.inserted(), 0, flow) : cells[static_cast<size_t>(reach.low)];
  for (auto at = static_cast<size_t>(reach.low); at <= reach.high; ++at) {
    const Cell either = joiner_.either(element, cells[at], position);
    (inserts ? cells[at] : element) = reach.low == reach.high ? element : either;
  }
  return inserts ? cells : std::vector{element};
}

Bounds Interpreter::checked_index(ir::Index at, const Cell& position, uint64_t count, const Flow& flow) {
  require_defined(at, position, flow);
  const Bounds reach = position.range.bounds(true);
  if (reach.low >= 0 && reach.high < count) return reach;
  Cell cause = tagged(count);
  cause.absorb(position);
  suspect(Hazard::OutOfBounds, at, cause, flow);
  return {0, Wide{std::max<uint64_t>(count, 1)} - 1};
}

void Interpreter::run_opaque(ir::Index index, uint32_t operation, Flow& flow) {
  const ir::Instruction& instruction = context_[index];
  const spirv::Traits traits = traits_of(operation);
  Cell source = summary(instruction);
  const bool is_pure = traits.has_any({Trait::Pure, Trait::Observes});
  if (!is_pure && !traits.has(Trait::WritesPointers)) {
    const bool in_subgroup = traits.has(Trait::Subgroup);
    if (in_subgroup) trace_.subgroup_operands += mix(source.history, flow.path, invocation_.number);
    Cell cause = tagged(mix(operation, program_.local_invocations()));
    // Only what follows the scope and the value decides whether a shuffle or a cluster is defined.
    const size_t first_decisive = traits.has(Trait::MayScan) ? 3 : 2;
    for (size_t operand = std::min(instruction.size() - 1, first_decisive); operand < instruction.size(); ++operand)
      for (const Cell& scalar : value(instruction.id(operand)).cells) cause.absorb(scalar);
    if (!in_subgroup) cause.absorb(source);
    if (!in_subgroup || has_subgroup_rules(context_, instruction)) suspect(Hazard::NotUnderstood, index, cause, flow);
    source.identity = joiner_.fresh_identity();
    source.history = mix(source.history, flow.path, invocation_.number);
    if (in_subgroup) source.foreign |= kSubgroupBit;
  }
  const std::vector<Cell>& argument = value(ir::ExtInst(instruction).first_argument()).cells;
  if (operation >= kGlsl && !argument.empty())
    if (const auto risk = real_risk(operation, argument, program_.width(instruction.type)))
      suspect(risk->hazard, index, source, flow);
  if (may_overflow_early(context_, instruction)) suspect(Hazard::OutsideDomain, index, source, flow);
  if (traits.has(Trait::Texture)) check_texel_offsets(index, flow);
  set_unknown(index, source);
  if (operation == kGlsl + GLSLstd450Length || operation == kGlsl + GLSLstd450Distance ||
      (instruction.is(Op::OpDot) && ir::Binary(instruction).left() == ir::Binary(instruction).right()))
    for (Cell& result : values_[index].cells) result.reals.low = 0;

  if (is_pure) return;
  for (const ir::Operand& operand : instruction.operands) {
    const uint64_t count = program_.cell_count(ir::pointee_type(context_, context_.type_of(operand.id())));
    if (count == 0) continue;
    if (count > kMostCells) throw GiveUp();
    std::vector<Cell> written(count, source);
    for (Cell& scalar : written) scalar.identity = joiner_.fresh_identity();
    store(index, pointer(index, operand.id(), flow), written, flow);
  }
}

}  // namespace spvshrink::definedness
