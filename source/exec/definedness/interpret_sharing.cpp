#include "exec/definedness/interpreter.h"
#include "ir/queries.h"

namespace spvshrink::definedness {
namespace {

using ir::Op;
using Semantics = spv::MemorySemanticsMask;

// Texels are numbered as in an image of this side, which no device exceeds.
constexpr uint64_t kImageSide = 1 << 16;

constexpr uint32_t bits_of(Semantics semantics) { return static_cast<uint32_t>(semantics); }

bool order_is_irrelevant(Op opcode) { return opcode >= Op::OpAtomicIIncrement && opcode <= Op::OpAtomicXor; }

}  // namespace

void Interpreter::run_atomic(ir::Index index, Flow& flow) {
  const ir::Instruction& atomic = context_[index];
  const Value target = pointer(index, atomic.id(0), flow);
  if (atomic.is(Op::OpAtomicStore)) return store(index, target, value(atomic.id(3)).cells, flow);
  if (atomic.is(Op::OpAtomicLoad)) {
    values_[index] = {load(index, target, 1, flow)};
    return;
  }
  // A result that depends on the order of invocations is no undefined behaviour, but no basis for a comparison either.
  bool is_used = false;
  for (const ir::Use& use : context_.uses(atomic.result)) is_used = is_used || !ir::is_descriptive(context_, use);
  const bool for_all = cell(atomic.id(1), 0, flow).range.bounds(false).high <=
                       static_cast<uint32_t>(program_.launch.groups == std::array<uint32_t, 3>{1, 1, 1} ||
                                                     (target.place.global != nullptr &&
                                                      target.place.global->kind == Global::Kind::Workgroup)
                                                 ? spv::Scope::Workgroup
                                                 : spv::Scope::Device);
  const auto kind =
      !is_used && for_all && order_is_irrelevant(atomic.opcode) ? Access::Kind::Update : Access::Kind::Write;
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
  const auto operand = [&](size_t from_end) {
    return cell(barrier.id(barrier.size() - from_end), 0, flow).range.constant().value_or(0);
  };
  constexpr auto kWorkgroup = static_cast<uint32_t>(spv::Scope::Workgroup);
  const bool covers_workgroup =
      operand(2) <= kWorkgroup || operand(2) == static_cast<uint32_t>(spv::Scope::QueueFamily);
  const bool orders =
      (operand(1) & (bits_of(Semantics::AcquireRelease) | bits_of(Semantics::SequentiallyConsistent))) != 0;
  if (covers_workgroup && orders && flow.path == kAlways) epochs_.fenced |= static_cast<uint32_t>(operand(1));
  if (!barrier.is(Op::OpControlBarrier)) return;

  const Suspicion divergence = suspicion(Hazard::DivergentBarrier, index, operands, flow);
  trace_.barriers.push_back(divergence);
  // Nothing is learnt by comparing an invocation that stands for all with itself.
  if (flow.path != kAlways && !invocation_.ids && (!program_.is_compute || program_.local_invocations() > 1))
    trace_.suspicions.push_back(divergence);
  if (flow.path != kAlways || operand(3) != kWorkgroup) return;
  if ((epochs_.fenced & bits_of(Semantics::WorkgroupMemory)) != 0) ++epochs_.workgroup;
  if ((epochs_.fenced & bits_of(Semantics::UniformMemory)) != 0) ++epochs_.resources;
}

// Operand 0 is the image, or a pointer to it, and operand 1 the coordinates.
Value Interpreter::texel_pointer(ir::Index index, const Flow& flow) {
  const ir::Instruction& instruction = context_[index];
  Value texel = value(instruction.id(0));
  if (texel.cells.size() != 1 || texel.place.global == nullptr) throw GiveUp();
  const ir::Id type = context_.type_of(instruction.id(0));
  const ir::Instruction& image =
      context_.definition(ir::is_pointer_type(context_, type) ? ir::pointee_type(context_, type) : type);
  std::array<uint32_t, 3> size{};
  if (program_.launch.image_size && texel.place.global->binding)
    size = program_.launch.image_size(*texel.place.global->binding, image);
  const size_t axes = std::min<size_t>(value(instruction.id(1)).cells.size(), 3);
  for (size_t axis = 0; axis < axes; ++axis) {
    const Cell coordinate = cell(instruction.id(1), axis, flow);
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

bool Interpreter::run_image(ir::Index index, Flow& flow) {
  const ir::Instruction& instruction = context_[index];
  if (instruction.is(Op::OpSampledImage) || instruction.is(Op::OpImage)) {
    values_[index] = {{summary(instruction)}, value(instruction.id(0)).place};
  } else if (instruction.is(Op::OpImageTexelPointer)) {
    values_[index] = texel_pointer(index, flow);
  } else if (instruction.is(Op::OpImageRead) || instruction.is(Op::OpImageFetch)) {
    set_unknown(index, load(index, texel_pointer(index, flow), 1, flow).front());
  } else if (instruction.is(Op::OpImageWrite)) {
    Cell colour = Cell();
    for (const Cell& channel : value(instruction.id(2)).cells) colour.absorb(channel);
    store(index, texel_pointer(index, flow), std::span(&colour, 1), flow);
  } else {
    return false;
  }
  return true;
}

}  // namespace spvshrink::definedness
