#include <algorithm>
#include <bit>

#include "exec/definedness/interpreter.h"
#include "exec/definedness/memory_model.h"
#include "exec/texel_format.h"
#include "ir/queries.h"

namespace spvshrink::definedness {
namespace {

using ir::Op;
using Semantics = spv::MemorySemanticsMask;

// Texels are numbered as in an image of this side, which no device exceeds.
constexpr uint64_t kImageSide = 1 << 16;

constexpr uint32_t bits_of(Semantics semantics) { return static_cast<uint32_t>(semantics); }

// A write must give every channel of the image. Other formats are taken to have four.
bool has_one_channel(spv::ImageFormat format) {
  using enum spv::ImageFormat;
  return format == R32f || format == R32i || format == R32ui || format == R64i || format == R64ui;
}

// Of the atomics that commute, those that leave the same when they are done twice.
bool bears_repeating(Op atomic) {
  return atomic == Op::OpAtomicAnd || atomic == Op::OpAtomicOr || atomic == Op::OpAtomicSMin ||
         atomic == Op::OpAtomicUMin || atomic == Op::OpAtomicSMax || atomic == Op::OpAtomicUMax;
}

const ir::Instruction& image_type_of(const ir::Context& context, const ir::Instruction& access) {
  const ir::Id type = context.type_of(ir::ImageAccess(access).image());
  return context.definition(ir::is_pointer_type(context, type) ? ir::pointee_type(context, type) : type);
}

// The image operand that holds one offset or four, if there is one.
ir::Id texel_offsets_of(const ir::Instruction& sampling) {
  using enum spv::ImageOperandsMask;
  const auto mask = std::ranges::find(sampling.operands, ir::Operand::Kind::ImageOperandsMask, &ir::Operand::kind);
  if (mask == sampling.operands.end()) return ir::Id::None;
  const auto count = [&](spv::ImageOperandsMask bits) {
    return std::popcount(mask->word & static_cast<uint32_t>(bits));
  };
  if (count(Offsets) != 0) return sampling.operands.back().id();
  const auto position = 1 + count(Bias | Lod) + 2 * count(Grad);
  const bool has_offsets = count(ConstOffset | Offset | ConstOffsets) != 0 && position < sampling.operands.end() - mask;
  return has_offsets ? mask[position].id() : ir::Id::None;
}

}  // namespace

spv::Scope Interpreter::scope_of(ir::Id constant) const {
  return static_cast<spv::Scope>(
      program_.constants.value(constant).value_or(static_cast<uint32_t>(spv::Scope::Invocation)));
}

void Interpreter::check_agreement(ir::Index index, const Flow& flow) {
  if (program_.is_compute && program_.local_invocations() == 1) return;
  const ir::Op opcode = context_[index].opcode;
  if (flow.path != kAlways && has(opcode, ir::Trait::Derivative) && program_.divergence.may_lack_neighbours(index))
    suspect(Hazard::DivergentDerivative, index, tagged(code(opcode)), flow);
  for (const Cell& address : value(program_.divergence.unmarked_descriptor(index)).cells)
    suspect(Hazard::MissingNonUniform, index, address, flow);
}

void Interpreter::run_atomic(ir::Index index, Flow& flow) {
  const ir::Instruction& atomic = context_[index];
  const Value target = pointer(index, ir::Atomic(atomic).pointer(), flow);
  if (atomic.is(Op::OpAtomicStore)) return store(index, target, value(ir::AtomicStore(atomic).value()).cells, flow);
  if (atomic.is(Op::OpAtomicLoad)) {
    values_[index] = {load(index, target, 1, flow)};
    return;
  }
  // A result that depends on the order of invocations is no undefined behaviour, but no basis for a comparison either.
  bool is_used = false;
  for (const ir::Use& use : context_.uses(atomic.result)) is_used = is_used || !ir::is_descriptive(context_, use);
  const spv::Scope scope = scope_of(ir::Atomic(atomic).scope());
  const bool in_one_group = program_.launch.groups == std::array<uint32_t, 3>{1, 1, 1} ||
                            (target.place.global != nullptr && target.place.global->kind == Global::Kind::Workgroup);
  const bool for_all = spans_workgroups(scope) || (scope == spv::Scope::Workgroup && in_one_group);
  const bool commutes =
      has(atomic.opcode, ir::Trait::Commutes) && (!program_.may_repeat || bears_repeating(atomic.opcode));
  const auto kind = !is_used && for_all && commutes ? Access::Kind::Update : Access::Kind::Write;
  const Cell before = load(index, target, 1, flow, kind).front();
  Cell after = summary(atomic);
  after.absorb(before);
  store(index, target, std::span(&after, 1), flow, kind);
  values_[index] = {{{.identity = joiner_.fresh_identity(),
                      .history = mix(after.history, invocation_.number),
                      .foreign = after.foreign | foreign_bit(target.place.slot)}}};
}

void Interpreter::run_barrier(ir::Index index, Flow& flow) {
  const ir::Instruction& barrier = context_[index];
  const Cell operands = summary(barrier);
  writable(flow, kBarrierSlot).cells.front().absorb(operands);
  const spv::Scope scope = scope_of(ir::Barrier(barrier).memory_scope());
  const auto semantics = static_cast<uint32_t>(program_.constants.value(ir::Barrier(barrier).semantics()).value_or(0));
  const bool orders =
      (semantics & (bits_of(Semantics::AcquireRelease) | bits_of(Semantics::SequentiallyConsistent))) != 0;
  if ((spans_workgroups(scope) || scope == spv::Scope::Workgroup) && orders && flow.path == kAlways)
    epochs_.fenced |= semantics;
  if (!barrier.is(Op::OpControlBarrier)) return;

  const Suspicion divergence = suspicion(Hazard::DivergentBarrier, index, operands, flow);
  trace_.barriers.push_back(divergence);
  // Nothing is learnt by comparing an invocation that stands for all with itself.
  if (flow.path != kAlways && !invocation_.ids && (!program_.is_compute || program_.local_invocations() > 1))
    trace_.suspicions.push_back(divergence);
  if (flow.path != kAlways || scope_of(ir::Barrier(barrier).execution_scope()) != spv::Scope::Workgroup) return;
  constexpr std::array kByMemory = {Semantics::UniformMemory, Semantics::ImageMemory, Semantics::WorkgroupMemory};
  for (size_t memory = 0; memory < kByMemory.size(); ++memory)
    if ((epochs_.fenced & bits_of(kByMemory[memory])) != 0) ++epochs_.passed[memory];
}

Value Interpreter::texel_pointer(ir::Index index, const Flow& flow) {
  const ir::Instruction& instruction = context_[index];
  const ir::ImageAccess access(instruction);
  Value texel = value(access.image());
  if (texel.cells.size() != 1 || texel.place.global == nullptr) throw GiveUp();
  std::array<uint32_t, 3> size{};
  if (program_.launch.image_size && texel.place.global->binding)
    size = program_.launch.image_size(*texel.place.global->binding, image_type_of(context_, instruction));
  const size_t axes = std::min<size_t>(value(access.coordinate()).cells.size(), 3);
  for (size_t axis = 0; axis < axes; ++axis) {
    const Cell coordinate = cell(access.coordinate(), axis, flow);
    checked_index(index, coordinate, size[axis], flow);
    const Bounds reach = coordinate.range.bounds(false);
    const Wide last = axes == 1 ? UINT32_MAX : kImageSide - 1;
    texel.place.low = texel.place.low * kImageSide + static_cast<uint64_t>(reach.high <= last ? reach.low : 0);
    texel.place.high = texel.place.high * kImageSide + static_cast<uint64_t>(std::min(reach.high, last));
    texel.cells.front().absorb(coordinate);
  }
  // A level, a sample or an offset.
  for (size_t operand = instruction.is(Op::OpImageWrite) ? 3 : 2; operand < instruction.size(); ++operand) {
    for (size_t part = 0; part < value(instruction.id(operand)).cells.size(); ++part) {
      checked_index(index, cell(instruction.id(operand), part, flow), 1, flow);
      texel.cells.front().absorb(cell(instruction.id(operand), part, flow));
    }
  }
  return texel;
}

void Interpreter::check_within(ir::Index at, const Cell& integer, Bounds room, const Flow& flow) {
  const Interval range = flow.refined(integer).range;
  const Bounds reach = range.at_width(range.width() == 0 ? 32 : range.width()).bounds(room.low < 0);
  if (room.contains(reach.low) && room.contains(reach.high)) return;
  Cell cause = tagged(static_cast<uint64_t>(room.high));
  cause.absorb(integer);
  suspect(Hazard::OutsideDomain, at, cause, flow);
}

// An integer that its channel cannot hold is stored as an undefined value.
void Interpreter::check_texel_fits(ir::Index index, const Flow& flow) {
  const auto format = exec::texel_format(ir::ImageType(image_type_of(context_, context_[index])).format());
  if (!format || !format->numeric_type().ends_with("INT")) return;
  const std::vector<exec::ChannelBits> channels = exec::channel_bits(*format);
  const std::vector<Cell>& texel = value(ir::ImageWrite(context_[index]).texel()).cells;
  for (size_t at = 0; at < std::min(channels.size(), texel.size()); ++at) {
    const Wide count = Wide{1} << channels[at].count;
    const Wide least = format->numeric_type() == "SINT" ? -count / 2 : 0;
    check_within(index, texel[at], {least, least + count - 1}, flow);
  }
}

void Interpreter::check_texel_offsets(ir::Index index, const Flow& flow) {
  constexpr Bounds kOnEveryDevice{-8, 7};
  for (const Cell& offset : value(texel_offsets_of(context_[index])).cells)
    check_within(index, offset, kOnEveryDevice, flow);
}

bool Interpreter::run_image(ir::Index index, Flow& flow) {
  const ir::Instruction& instruction = context_[index];
  if (instruction.is(Op::OpSampledImage) || instruction.is(Op::OpImage)) {
    values_[index] = {{summary(instruction)}, value(ir::ImageAccess(instruction).image()).place};
  } else if (instruction.is(Op::OpImageTexelPointer)) {
    values_[index] = texel_pointer(index, flow);
  } else if (instruction.is(Op::OpImageRead) || instruction.is(Op::OpImageFetch) ||
             instruction.is(Op::OpImageSparseRead) || instruction.is(Op::OpImageSparseFetch)) {
    set_unknown(index, load(index, texel_pointer(index, flow), 1, flow).front());
  } else if (instruction.is(Op::OpImageWrite)) {
    const std::vector<Cell>& channels = value(ir::ImageWrite(instruction).texel()).cells;
    const spv::ImageFormat format = ir::ImageType(image_type_of(context_, instruction)).format();
    if (channels.size() < 4 && !has_one_channel(format))
      suspect(Hazard::NotUnderstood, index, tagged(mix(channels.size(), format)), Flow());
    check_texel_fits(index, flow);
    Cell colour;
    for (const Cell& channel : channels) colour.absorb(channel);
    store(index, texel_pointer(index, flow), std::span(&colour, 1), flow);
  } else if (instruction.is(Op::OpImageQuerySizeLod)) {
    checked_index(index, cell(ir::ImageSizeQuery(instruction).level(), 0, flow), 1, flow);
    set_unknown(index, summary(instruction));
  } else {
    return false;
  }
  return true;
}

}  // namespace spvshrink::definedness
