#include "exec/reference/machine/machine.h"

#include <cstring>
#include <numeric>

#include "exec/reference/machine/watcher.h"
#include "exec/subgroups.h"
#include "support/hash.h"

namespace spvshrink::exec::reference {
namespace {

// Scalars times lanes: about a millisecond.
constexpr size_t kWorkBetweenChecks = 150000;
constexpr size_t kMostUniformValues = size_t{1} << 22;

uint32_t lanes_in_subgroup(const Program& program, const Inputs& inputs) {
  constexpr uint32_t kQuadLanes = 4;
  const uint32_t size = inputs.subgroup_size == kAnySubgroups ? Inputs().subgroup_size : inputs.subgroup_size;
  return program.shader.stage == Model::GLCompute ? size : std::max(size, kQuadLanes);
}

}  // namespace

Machine::Machine(const Program& code, Resources& shared)
    : program(code),
      resources(shared),
      subgroup_size(lanes_in_subgroup(code, shared.inputs)),
      knows_subgroups(code.shader.stage == Model::GLCompute && shared.inputs.subgroup_size != kAnySubgroups &&
                      !code.shader.find_mode(spv::ExecutionMode::DerivativeGroupQuadsNV)),
      convergence(code),
      parameter_aliases(code),
      registers_(program.register_file_size + 1),
      memories_(program.objects.size()),
      lanes_(1),
      active_{0},
      is_reached_(program.blocks.size()),
      dependent_code_(program) {
  std::ranges::copy(program.constants, registers_.begin());
  run_steps(program.constant_steps);
  for (uint32_t number = 0; number < program.objects.size(); ++number) {
    const Object::Kind kind = program.objects[number].kind;
    if (kind == Object::Kind::Push) memories_[number] = &resources.push();
    if (kind == Object::Kind::Descriptor && bound_to(number) != nullptr) memories_[number] = &bound_to(number)->cells;
  }
  for (size_t number = 0; program.first_addressed != 0 && number < resources.addressed().size(); ++number)
    memories_[program.first_addressed + number] = &resources.addressed()[number]->cells;
}

void Machine::fail(const Step& step, Lane lane, const std::string& what) const {
  throw Fault{what, access(step, lane)};
}

void Machine::note_helper_dependence(Lane lane) {
  if (!lanes_[lane].is_on_seam) return;
  for (Lane other = lane & ~3U; other <= (lane | 3U); ++other) lanes_[other].has_unsure_quad = true;
}

Request Machine::request(const Step& step, Lane lane, Pointer place, Sharing stated) const {
  const Object& object = program.objects[place.object];
  // The older memory models share a workgroup's variables, and what is Coherent.
  const Sharing declared{.is_private = object.kind != Object::Kind::Workgroup && !object.is_coherent_at(place.offset)};
  const Sharing sharing = program.has_vulkan_memory_model && !object.is_captured ? stated : declared;
  return {access(step, lane, sharing.is_private), sharing.coherence, object.declaration};
}

Value Machine::load(const Step& step, Lane lane, Pointer place, uint32_t size, Sharing stated) {
  SharedMemory& memory = *memories_[place.object];
  // A helper runs beside the fragment that another triangle has at its pixel. That is no race, but has no order either.
  Value loaded = lanes_[lane].is_helper || memory.is_constant()
                     ? memory.peek(place.offset, size)
                     : memory.load(place.offset, size, request(step, lane, place, stated), resources.ordering);
  if (resources.watcher != nullptr) resources.watcher->on_access(lane, place, size, loaded, false);
  if (memory.is_constant()) return loaded;
  if (loaded.undefined() && loaded.cause() == Cause::Unwritten)
    loaded = undefined_value(Cause::Uninitialized, loaded.origin());
  if (may_repeat() && memory.watch(place.offset, size, resources.known_changes)) loaded = made_undecided(loaded);
  return loaded;
}

// Invocations may all write one value to an output that they share, as most do with the levels of tessellation.
bool Machine::repeats_output(const Step& step, Lane lane, Pointer place, const Value& scalar) {
  const Value held = memories_[place.object]->peek(place.offset, 1);
  const Access own = access(step, lane);
  std::vector<Access>& repeats = repeated_outputs_[place.bits()];
  if (!held.undefined() && held.state == scalar.state && held.bits == scalar.bits && held.low == scalar.low &&
      held.high == scalar.high) {
    std::erase_if(repeats, [&](const Access& earlier) { return earlier.invocation == own.invocation; });
    repeats.push_back(own);
    return true;
  }
  for (const Access& earlier : std::exchange(repeats, {}))
    if (resources.ordering.order(earlier, own, Storage::Workgroup) == Order::Concurrent)
      throw Fault{"a data race", own, earlier};
  return false;
}

void Machine::store(const Step& step, Lane lane, Pointer place, uint32_t size, Sharing stated, const Value& scalar) {
  if (program.objects[place.object].is_captured && repeats_output(step, lane, place, scalar)) return;
  SharedMemory& memory = *memories_[place.object];
  if (resources.watcher != nullptr) resources.watcher->on_access(lane, place, size, scalar, true);
  const bool is_also_read = may_repeat() && memory.is_among(place.offset, size, resources.known_changes);
  memory.store(place.offset, size, is_also_read ? made_undecided(scalar) : scalar, request(step, lane, place, stated),
               resources.ordering);
}

bool Machine::is_as_in_earlier_groups(const Step& step, uint64_t part, uint64_t value) {
  // The invocation group of a dispatch is one workgroup.
  if (has_workgroups(program.shader.stage)) return true;
  if (uniform_values_.size() > kMostUniformValues)
    unsupported("the shader indexes descriptors more often than the reference can follow");
  return uniform_values_.try_emplace(hash_combine(convergence.instance(step), part), value).first->second == value;
}

void Machine::copy(const Register& from, const Register& to) {
  const size_t size = std::min(from.size, to.size);
  if (active_.empty() || size == 0) return;
  const size_t from_stride = from.stride;
  const size_t to_stride = to.stride;
  const Value* source = &registers_[from.base];
  Value* target = &registers_[to.base];
  if (from_stride == size && to_stride == size && active_.back() - active_.front() + 1 == active_.size()) {
    std::copy_n(source + active_.front() * size, active_.size() * size, target + active_.front() * size);
  } else if (size <= 4) {
    for (size_t at = 0; at < size; ++at)
      for (const Lane lane : active_) target[lane * to_stride + at] = source[lane * from_stride + at];
  } else {
    for (const Lane lane : active_) std::copy_n(source + lane * from_stride, size, target + lane * to_stride);
  }
}

bool Machine::is_uniform(const Register& operand) const {
  if (operand.stride == 0 || active_.size() < 2) return true;
  const auto of = [&](Lane lane) -> const void* { return &registers_[operand.base + size_t{lane} * operand.stride]; };
  const size_t bytes = operand.size * sizeof(Value);
  if (active_.back() - active_.front() + 1 == active_.size())
    return std::memcmp(of(active_[0]), of(active_[1]), (active_.size() - 1) * bytes) == 0;
  return std::ranges::all_of(active_, [&](Lane lane) { return std::memcmp(of(lane), of(active_[0]), bytes) == 0; });
}

void Machine::execute(const Step& step) {
  // Another descriptor may write what a window shows.
  if (!step.is_shareable || active_.size() < 2 || (step.is(Op::OpLoad) && !resources.inputs.windows.empty()) ||
      !std::ranges::all_of(step.operands, [this](const Register& operand) { return is_uniform(operand); }))
    return step.run(*this, step);
  // Less is asked of the others.
  const auto strictest = std::ranges::find_if(
      active_, [this](Lane lane) { return !lanes_[lane].is_helper && lanes_[lane].doubt == nullptr; });
  if (strictest == active_.end()) return step.run(*this, step);
  const Lane chosen = *strictest;
  one_lane_.assign(1, chosen);
  active_.swap(one_lane_);
  step.run(*this, step);
  active_.swap(one_lane_);
  copy({.base = step.result.base + chosen * step.result.stride, .size = step.result.size}, step.result);
}

void Machine::run_steps(const std::vector<Step>& steps) {
  for (const Step& step : steps) step.run(*this, step);
}

void Machine::run_step(const Step& step) {
  if (resources.watcher == nullptr) {
    execute(step);
  } else {
    resources.watcher->before(*this, step);
    // It must see the accesses of each lane.
    step.is(Op::OpLoad) ? step.run(*this, step) : execute(step);
    resources.watcher->after(*this, step);
  }
  if (step.leaves_floats && !resources.has_integers_left_open_by_floats) note_open_integers(step.result);
}

void Machine::note_open_integers(const Register& result) {
  for (const Lane lane : active_)
    for (const Value& scalar : values(result, lane))
      if (scalar.state == State::Undecided) resources.has_integers_left_open_by_floats = true;
}

void Machine::reset_workgroup_memory() {
  workgroup_memories_.clear();
  repeated_outputs_.clear();
  const Shader& shader = program.shader;
  uint64_t size_of_blocks = 0;
  for (const Object& object : program.objects)
    if (object.kind == Object::Kind::Workgroup && object.has_layout)
      size_of_blocks = std::max(size_of_blocks, shader.layout.size_of(shader.pointee(object.variable)));
  SharedMemory* blocks = nullptr;
  for (uint32_t number = 0; number < program.objects.size(); ++number) {
    const Object& object = program.objects[number];
    if (object.kind != Object::Kind::Workgroup) continue;
    const ir::Index declared = program.module.index_of(object.variable);
    // The only one that Vulkan allows is zero, except for an output.
    const ir::Id initializer = ir::Variable(program.module[declared]).initializer();
    const bool is_zeroed = initializer != ir::Id::None;
    if (object.has_layout && blocks != nullptr) {
      for (uint32_t at = 0; is_zeroed && at < shader.layout.size_of(shader.pointee(object.variable));
           at += blocks->shape().cell_size)
        blocks->poke(at, blocks->shape().cell_size, {});
      memories_[number] = blocks;
      continue;
    }
    const Value initial =
        is_zeroed ? Value{} : undefined_value(object.is_captured ? Cause::Unwritten : Cause::Uninitialized, declared);
    const auto size =
        static_cast<uint32_t>(object.has_layout ? size_of_blocks : program.types[shader.pointee(object.variable)].size);
    const SharedMemory::Shape shape{resources.spare_number(number),
                                    Storage::Workgroup,
                                    true,
                                    size,
                                    object.has_layout ? program.types.narrowest() : 1,
                                    [initial](uint32_t) { return initial; }};
    memories_[number] = workgroup_memories_.emplace_back(std::make_unique<SharedMemory>(shape, resources.budget)).get();
    if (object.has_layout) blocks = memories_[number];
    for (uint32_t at = 0; object.is_captured && is_zeroed && at < size; ++at)
      memories_[number]->poke(at, 1, value(program.register_of(initializer), 0, at));
  }
}

void Machine::start_group(uint32_t lanes) {
  resources.check_time();
  resources.ordering.start_group(lanes, subgroup_size);
  lanes_.assign(lanes, {.next_block = program.routines[program.module.function_named(program.shader.function)].entry});
  active_.resize(lanes);
  std::iota(active_.begin(), active_.end(), 0);
  callers_ = active_;
  frames_ = {{}};
  has_doubts_ = false;
  convergence.start_group(lanes);
  parameter_aliases.start_group();
  reset_workgroup_memory();
  run_steps(program.variable_steps);
}

void Machine::run_group() {
  Watcher* const watcher = resources.watcher;
  if (watcher != nullptr) watcher->start_group(*this);
  for (const Step* step = enter_earliest_block(); step != nullptr;) {
    for (; step->run != nullptr; ++step) run_step(*step);
    if (watcher != nullptr) watcher->before(*this, *step);
    if (step->is(Op::OpFunctionCall)) {
      step = call(*step);
    } else {
      leave_block(*step);
      step = enter_earliest_block();
    }
  }
  if (watcher != nullptr) watcher->finish_group(*this);
}

const Step* Machine::enter_earliest_block() {
  const std::span<const Lane> candidates = std::span(callers_).subspan(frames_.back().first_lane);
  uint32_t earliest = kNoBlock;
  for (const Lane lane : candidates) earliest = std::min(earliest, lanes_[lane].next_block);
  block_ = earliest;
  if (block_ == kNoBlock) return finish_call();
  active_.resize(candidates.size());
  active_.erase(
      std::ranges::copy_if(candidates, active_.begin(), [&](Lane lane) { return lanes_[lane].next_block == earliest; })
          .out,
      active_.end());

  const Block& block = program.blocks[block_];
  resources.course.steps += (block.phis.size() + block.body.size()) * active_.size();
  if (resources.course.steps > resources.inputs.step_limit) throw OutOfSteps();
  work_since_check_ += block.work * active_.size();
  if (work_since_check_ > kWorkBetweenChecks) {
    work_since_check_ = 0;
    resources.check_time();
  }
  if (!is_reached_[block_])
    resources.course.blocks.push_back({program.shader.stage, program.module.block(block.id).label});
  is_reached_[block_] = true;
  for (const Step& phi : block.phis) run_step(phi);
  if (has_doubts_) end_doubts_at(block);
  convergence.enter_block(*this, block.id);
  return block.body.data();
}

const Step* Machine::call(const Step& step) {
  const Routine& callee = program.routines[step[ir::Call::callee_at].literal()];
  for (size_t number = 0; number < callee.parameters.size(); ++number)
    copy(step[1 + number], callee.parameters[number]);
  for (const Lane lane : active_) lanes_[lane].next_block = callee.entry;
  convergence.call(*this, step);
  parameter_aliases.call(*this, step);
  frames_.push_back({&step, block_, callers_.size()});
  callers_.insert(callers_.end(), active_.begin(), active_.end());
  return enter_earliest_block();
}

const Step* Machine::finish_call() {
  const Frame frame = frames_.back();
  if (frame.call == nullptr) return nullptr;
  active_.clear();
  for (const Lane lane : std::span(callers_).subspan(frame.first_lane)) {
    LaneState& returned = lanes_[lane];
    if (returned.is_killed) continue;
    active_.push_back(lane);
    if (returned.doubt == nullptr || returned.doubt_depth != frames_.size()) continue;
    for (Value& result : values(frame.call->result, lane)) result = made_undecided(result);
    returned.doubt = nullptr;
  }
  convergence.finish_call(*this);
  parameter_aliases.finish_call();
  callers_.resize(frame.first_lane);
  frames_.pop_back();
  block_ = frame.calling_block;
  return active_.empty() ? &program.blocks[block_].body.back() : frame.call + 1;
}

void Machine::leave_block(const Step& terminator) {
  const bool is_branch = ir::is_branch(terminator.opcode);
  convergence.leave_block(*this, program.blocks[block_].id);
  const bool chooses = is_branch && !terminator.is(Op::OpBranch);
  const uint32_t only_target = is_branch && !chooses ? terminator[ir::Branch::target_at].literal() : kNoBlock;
  for (const Lane lane : active_) {
    lanes_[lane].previous_block = block_;
    lanes_[lane].next_block = chooses ? successor(terminator, lane) : only_target;
    if (is_branch) continue;
    if (terminator.is(Op::OpUnreachable)) fail(terminator, lane, "unreachable code is reached");
    if (terminator.is(Op::OpReturnValue)) copy(terminator[ir::Return::value_at], frames_.back().call->result, lane);
    if (terminator.is(Op::OpEmitMeshTasksEXT)) on_emit(terminator, lane);
    if (!ir::is_return(terminator.opcode)) lanes_[lane].is_killed = true;
  }
}

// A helper's atomics give it no value, and it may lie outside a function's domain. Since it has no effects, either way
// will do for it, unless that may keep it in a loop.
Value Machine::condition_of(const Step& branch, Lane lane) {
  const Value& condition = value(branch[0], lane);
  if (condition.undefined() && lanes_[lane].is_helper && !dependent_code_.after(block_).has_loop)
    return undecided_value(0);
  return defined(condition, branch, lane, "a branch");
}

uint32_t Machine::successor(const Step& branch, Lane lane) {
  const Value condition = condition_of(branch, lane);
  convergence.branch(lane, branch, condition);
  if (!condition.exact() && lanes_[lane].doubt == nullptr) start_doubt(lane);
  if (branch.is(Op::OpBranchConditional))
    return branch[condition.bits != 0 ? ir::BranchConditional::if_true_at : ir::BranchConditional::if_false_at]
        .literal();
  const uint32_t words = branch[0].width() > 32 ? 2 : 1;
  for (size_t at = ir::Switch::default_target_at + 1; at + words < branch.operands.size(); at += words + 1) {
    const uint64_t label = branch[at].literal() | (words == 2 ? uint64_t{branch[at + 1].literal()} << 32 : 0);
    if (spirv::low_bits(label, branch[0].width()) == condition.bits) return branch[at + words].literal();
  }
  return branch[ir::Switch::default_target_at].literal();
}

}  // namespace spvshrink::exec::reference
