#include "exec/data_search/tracer.h"

#include <algorithm>
#include <cmath>

#include "exec/data_search/access_tracer.h"
#include "exec/data_search/port_tracer.h"
#include "exec/reference/machine/watcher.h"
#include "exec/reference/reference.h"

namespace spvshrink::exec::data_search {
namespace {

// A trace is a sample: of each stage the first groups, of each group a few lanes, and of each instruction its first
// rounds. Afterwards a register keeps the node that it had, which is of the same instruction.
constexpr uint32_t kFollowedGroups = 3;
constexpr size_t kFollowedLanes = 8;
constexpr uint8_t kFollowedRounds = 24;

// Follows the instructions of one run.
class StepTracer {
 public:
  StepTracer(Subject& subject, Trace& trace, const Outcome& start, const Inputs& inputs)
      : recorder_(subject, trace, start, inputs), trace_(trace), ports_(recorder_), accesses_(recorder_) {}

  void stop(const std::optional<Shortage>& shortage) {
    for (const Memory& memory : recorder_.start.memories)
      if (shortage && memory.slot == shortage->slot) recorder_.note_memory(memory);
    if (step_ == nullptr) return;
    for (const Lane lane : recorder_.lanes)
      for (const Register& operand : step_->operands) {
        for (const NodeId node : recorder_.shadow.of(operand, lane)) {
          trace_.suspects.push_back(node);
          note_use(node, *operand.type);
        }
      }
  }

  void start_group(Machine& machine) {
    if (recorder_.program != &machine.program) groups_ = 0;
    recorder_.program = &machine.program;
    step_ = nullptr;
    ++groups_;
    if (groups_ > kFollowedGroups) return;
    recorder_.shadow.clear(machine.program);
    rounds_.assign(machine.program.module.size(), 0);
    choose_lanes(machine);
    add_constants(machine);
    ports_.start_group(machine, groups_ == 1);
  }

  void finish_group(Machine& machine) {
    if (groups_ <= kFollowedGroups) ports_.finish_group(machine);
  }

  void before(Machine& machine, const Step& step) {
    step_ = &step;
    // The steps that the machine adds go with the instruction that they serve.
    const bool is_added = step.is(Op::OpNop);
    follows_step_ = groups_ <= kFollowedGroups && rounds_[step.source] < kFollowedRounds + (is_added ? 1 : 0);
    if (!follows_step_) return;
    if (!is_added) ++rounds_[step.source];
    accesses_.start_step();
    active_.clear();
    std::ranges::set_intersection(recorder_.lanes, machine.active(), std::back_inserter(active_));
    for (const Lane lane : active_) {
      if (step.is(Op::OpEmitVertex) || step.is(Op::OpEmitStreamVertex)) ports_.add_own_outputs(machine, lane);
      if (step.is(Op::OpBranchConditional) || step.is(Op::OpSwitch)) add_branch(machine, step, lane);
      recorder_.shadow.follow_control(machine.program, step, lane);
    }
  }

  // At a branch, the machine may try out addresses.
  void on_access(const AccessTracer::Access& access) {
    if (follows_step_ && step_ != nullptr && step_->run != nullptr) accesses_.add(access);
  }

  void after(Machine& machine, const Step& step) {
    if (!follows_step_) return;
    accesses_.finish_step(machine, step, active_);
    for (const Lane lane : active_) follow(machine, step, lane);
  }

 private:
  using Access = AccessTracer::Access;

  // The first few often have a job of their own.
  void choose_lanes(Machine& machine) {
    std::vector<Lane> real;
    for (const Lane lane : machine.active())
      if (!machine.state(lane).is_helper) real.push_back(lane);
    recorder_.lanes.clear();
    for (size_t at = 0; at < std::min(real.size(), kFollowedLanes); ++at)
      recorder_.lanes.push_back(
          real[at < 2 || real.size() <= kFollowedLanes ? at : 2 + (at - 2) * (real.size() - 3) / (kFollowedLanes - 3)]);
  }

  void add_constants(Machine& machine) {
    if (recorder_.subject.free_constants.empty() || recorder_.lanes.empty()) return;
    for (const auto& [id, constant] : reflect::spec_constants(recorder_.program->module)) {
      const Register& place = recorder_.program->register_of(constant);
      if (!recorder_.subject.free_constants.contains(id) || place.type == nullptr) continue;
      const Value& value = machine.value(place, 0);
      Node node = recorder_.start_node(value, *place.type);
      node.datum = recorder_.datum_at(kSpecSlot, {id, 0, place.type->width, encoding_of(*place.type)}, value.bits,
                                      kNoFeature, id);
      recorder_.shadow.of(place, 0).front() = recorder_.add_node(node);
    }
    accesses_.start_step();
    for (const Step& step : recorder_.program->constant_steps) follow(machine, step, recorder_.lanes.front());
  }

  void add_branch(Machine& machine, const Step& step, Lane lane) {
    const Value& value = machine.value(step[0], lane);
    const Operand selector = use_operand(machine, step, step[0], lane, 0);
    if (selector.node != kNoNode) trace_.conditions.push_back(selector.node);
    if (value.exact() && recorder_.subject.stages.contains(recorder_.program->shader.stage))
      add_branch_wishes(step, recorder_.site_of(step.source), selector, trace_);
  }

  // The first operation on a datum tells what it is. It says whether the node is one, and is used whole.
  bool note_use(NodeId node, const Type& type) {
    const uint32_t datum = trace_.nodes[node].datum;
    if (datum == kNoDatum || trace_.data[datum].field.width != type.width || type.width == 1) return false;
    std::optional<Encoding>& use = trace_.loads[trace_.data[datum].load].use;
    if (!use) use = encoding_of(type);
    return true;
  }

  Operand use_operand(Machine& machine, const Step& step, const Register& operand, Lane lane, uint32_t scalar) {
    const Operand used{recorder_.shadow.of(operand, lane)[scalar],
                       number_in(machine.value(operand, lane, scalar), *operand.type, orders_unsigned(step))};
    if (step.is(Op::OpSelect) || step.is(Op::OpBitcast) || !note_use(used.node, *operand.type)) return used;
    Node& node = trace_.nodes[used.node];
    node.kind = kind_of(*operand.type);
    node.value = used.number;
    node.fault_size = operand.type->is_float ? std::fabs(used.number) : 1;
    return used;
  }

  void follow(Machine& machine, const Step& step, Lane lane) {
    if (recorder_.shadow.follow_move(machine, step, lane)) {
      if (step.is(Op::OpLoad)) add_index_edges(machine, step, lane);
      return;
    }
    if (step.is(Op::OpStore) || step.is(Op::OpImageWrite)) return;
    const bool is_atomic = ir::is_atomic(step.opcode);
    bool has_lost_operand = false;
    operands_.resize(std::max(operands_.size(), step.operands.size()));
    for (size_t at = 0; at < step.operands.size(); ++at) {
      operands_[at].clear();
      for (uint32_t scalar = 0; scalar < step[at].size; ++scalar) {
        operands_[at].push_back(use_operand(machine, step, step[at], lane, scalar));
        has_lost_operand |= machine.value(step[at], lane, scalar).state > State::Ranged;
        if (is_atomic) recorder_.add_output(operands_[at].back().node, machine.value(step[at], lane, scalar));
      }
    }
    for (uint32_t component = 0; component < step.result.size; ++component)
      recorder_.shadow.of(step.result, lane)[component] =
          add_result(machine, step, lane, component, accesses_.of(lane), has_lost_operand);
  }

  // What is loaded from a variable also depends on the index.
  void add_index_edges(Machine& machine, const Step& step, Lane lane) {
    if (recorder_.shadow.of(step[0], lane).front() == kNoNode) return;
    const std::span<NodeId> result = recorder_.shadow.of(step.result, lane);
    for (size_t at = 0; at < result.size(); ++at) {
      const Node node =
          recorder_.start_node(machine.value(step.result, lane, at), scalar_loaded_by(machine.program, step, at));
      if (result[at] != kNoNode) trace_.edges.push_back({result[at], true, 1});
      trace_.edges.push_back({recorder_.shadow.of(step[0], lane).front()});
      result[at] = recorder_.add_node(node);
    }
  }

  NodeId add_result(Machine& machine, const Step& step, Lane lane, uint32_t component, std::span<const Access> accesses,
                    bool has_lost_operand) {
    const Value& value = machine.value(step.result, lane, component);
    Node node = recorder_.start_node(
        value, step.is(Op::OpLoad) ? scalar_loaded_by(machine.program, step, component) : *step.result.type, &step);
    const Computation computation{step, std::span(operands_).first(step.operands.size()),
                                  recorder_.site_of(step.source), component, node.value};
    add_slopes(computation, node, trace_.edges);
    for (size_t edge = node.first_edge; edge < trace_.edges.size() && !accesses.empty(); ++edge)
      if (accesses_.is_unused_level(step, lane, trace_.edges[edge].from, accesses.front()))
        trace_.edges[edge] = {trace_.edges[edge].from, true, 0};

    const auto holds_it = [&](const Access& access) { return access.scalar.bits == value.bits; };
    const auto source = component < accesses.size() && holds_it(accesses[component])
                            ? accesses.begin() + component
                            : std::ranges::find_if(accesses, holds_it);
    if (source != accesses.end()) node.datum = source->datum;
    if (source != accesses.end() && source->node != kNoNode) trace_.edges.push_back({source->node, true, 1});

    if (recorder_.subject.stages.contains(recorder_.program->shader.stage) && !has_lost_operand)
      node.is_lost ? wish_for_tame_operands(computation, trace_) : add_wishes(computation, trace_);
    const bool is_plain_address =
        step.result.width() == 0 && node.datum == kNoDatum && node.first_edge == trace_.edges.size();
    return is_plain_address ? kNoNode : recorder_.add_node(node);
  }

  Recorder recorder_;
  Trace& trace_;
  PortTracer ports_;
  AccessTracer accesses_;

  uint32_t groups_ = 0;          // Of the current stage.
  std::vector<uint8_t> rounds_;  // By instruction.
  const Step* step_ = nullptr;
  bool follows_step_ = false;
  std::vector<Lane> active_;
  std::vector<std::vector<Operand>> operands_;
};

// Starts anew with each run of the job.
class TracingWatcher final : public reference::Watcher {
 public:
  TracingWatcher(Subject& subject, Trace& trace) : subject_(subject), trace_(trace) {}

  void start_run(const Outcome& start, const Inputs& inputs) override {
    run_ = std::make_unique<StepTracer>(subject_, trace_, start, inputs);
  }
  void stop_run(const std::optional<Shortage>& shortage) override { run_->stop(shortage); }
  void start_group(Machine& machine) override { run_->start_group(machine); }
  void finish_group(Machine& machine) override { run_->finish_group(machine); }
  void before(Machine& machine, const Step& step) override { run_->before(machine, step); }
  void after(Machine& machine, const Step& step) override { run_->after(machine, step); }
  void on_access(Lane lane, Pointer place, uint32_t size, const Value& scalar, bool writes) override {
    run_->on_access({lane, place, size, scalar, writes});
  }

 private:
  Subject& subject_;
  Trace& trace_;
  std::unique_ptr<StepTracer> run_;
};

}  // namespace

TracedRun run_traced(const Job& job, Subject& subject, const std::stop_token& cancel) {
  TracedRun run;
  TracingWatcher watcher(subject, run.trace);
  run.outcome = reference::run_watched(job, &watcher, cancel);
  return run;
}

}  // namespace spvshrink::exec::data_search
