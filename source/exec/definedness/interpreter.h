#pragma once

#include <map>
#include <unordered_set>

#include "exec/definedness/ranges/operations.h"
#include "exec/definedness/trace.h"

namespace spvshrink::definedness {

// Which invocation runs. Without ids it stands for any of them.
struct Invocation {
  struct Ids {
    std::array<uint32_t, 3> local;
    std::array<uint32_t, 3> group;
  };

  std::optional<Ids> ids;
  uint64_t number = 0;
};

// Executes invocations on ranges. Its parts are in the interpret_*.cpp files.
class Interpreter {
 public:
  explicit Interpreter(const Program& program);

  Trace run(const Invocation& invocation, size_t most_steps);

 private:
  // Thrown when the shader is too large or too odd.
  struct GiveUp {};

  // The flows that wait in a function or in one round of a loop.
  struct Region {
    ir::FunctionId function;
    size_t callers_variables = 0;
    std::map<uint32_t, Flow> waiting;  // By the position of their block.
    std::optional<Flow> returned;
  };

  // A boolean whose truth says something about its operands.
  struct Condition {
    uint32_t operation;
    Cell a;
    Cell b;
  };

  // A boolean phi, as from && or ||, that can have this truth by one way only.
  struct Shortcut {
    bool truth;
    Cell incoming;
    std::vector<Flow::Fact> facts;
  };

  // The barriers so far that every invocation passes, and that order a kind of memory.
  struct Epochs {
    std::array<uint32_t, 3> passed = {};  // By Global::Memory.
    uint32_t fenced = 0;                  // The memory semantics of the fences since the last access.
  };

  class LoopRunner;

  // interpreter.cpp
  void evaluate_declaration(ir::Index index);
  Flow initial_flow();
  std::vector<Cell> invocation_id(spv::BuiltIn built_in) const;
  std::shared_ptr<Variable> new_variable(const ir::Instruction& declaration);
  void check_outputs(const Flow& flow);
  void spend(size_t steps);
  // `cause` depends on all that decides the hazard, the path aside.
  Suspicion suspicion(Hazard hazard, ir::Index at, const Cell& cause, const Flow& flow) const;
  void suspect(Hazard hazard, ir::Index at, const Cell& cause, const Flow& flow);
  void require_defined(ir::Index at, const Cell& cell, const Flow& flow);

  // interpret_control.cpp
  std::optional<Flow> run_function(ir::FunctionId function, Flow flow);
  // Runs the waiting blocks at positions from `first` up to `limit`.
  void run_blocks(Region& region, uint32_t first, uint32_t limit);
  void run_block(Region& region, ir::BlockId block, Flow flow);
  bool run_call(ir::Index index, Flow& flow);
  void run_terminator(Region& region, ir::BlockId block, Flow flow);
  void run_conditional(Region& region, ir::BlockId block, Flow flow);
  void run_switch(Region& region, ir::BlockId block, Flow flow);
  void follow(Region& region, ir::BlockId from, ir::Id label, Flow flow);
  bool assume(Flow& flow, const Cell& condition, bool truth, int depth = 0);
  bool assume_shortcut(Flow& flow, const Shortcut& shortcut, int depth);
  void join(Flow& into, const Flow& other);
  void join_into(std::optional<Flow>& into, Flow flow);
  void wait_at(Region& region, uint32_t position, Flow flow);

  // interpret_loops.cpp
  void run_loop(Region& region, ir::BlockId header, Flow entry);

  // interpret_values.cpp
  const Value& value(ir::Id id) const;
  Value refined_value(ir::Id id, const Flow& flow) const;
  // One scalar of a value, at its type's width. A scalar stands for each of a vector's.
  Cell cell(ir::Id id, size_t component, const Flow& flow) const;
  // An unknown that depends on the instruction's kind and on all its operands.
  Cell summary(const ir::Instruction& instruction) const;
  // Sets each scalar of the result to an unknown of its own that depends on `source`.
  void set_unknown(ir::Index index, const Cell& source);
  void set_undefined(std::vector<Cell>& cells, uint64_t count);
  void run_instruction(ir::Index index, Flow& flow);
  void run_componentwise(ir::Index index, uint32_t operation, const Flow& flow);
  bool run_composite(ir::Index index, const Flow& flow);
  std::vector<Cell> dynamic_element(ir::Index index, const Flow& flow);
  void run_select(ir::Index index, const Flow& flow);
  void run_opaque(ir::Index index, uint32_t operation, Flow& flow);
  // The part of the index's range that is below `count`.
  Bounds checked_index(ir::Index at, const Cell& position, uint64_t count, const Flow& flow);

  // interpret_precision.cpp
  Cell relaxed(Cell scalar, ir::Id type);

  // interpret_memory.cpp
  bool run_memory(ir::Index index, Flow& flow);
  void run_access_chain(ir::Index index, const Flow& flow);
  void run_array_length(ir::Index index);
  Variable& writable(Flow& flow, uint32_t slot);
  const Value& pointer(ir::Index at, ir::Id id, const Flow& flow);
  std::vector<Cell> load(ir::Index at, const Value& from, uint64_t count, const Flow& flow,
                         Access::Kind kind = Access::Kind::Read);
  void store(ir::Index at, const Value& to, std::span<const Cell> cells, Flow& flow,
             Access::Kind kind = Access::Kind::Write);
  Access* record(ir::Index at, const Value& target, uint64_t count, Access::Kind kind, Cell cause, const Flow& flow);

  // interpret_sharing.cpp
  spv::Scope scope_of(ir::Id constant) const;
  Value texel_pointer(ir::Index index, const Flow& flow);
  void check_within(ir::Index at, const Cell& integer, Bounds room, const Flow& flow);
  void check_texel_fits(ir::Index index, const Flow& flow);
  void check_texel_offsets(ir::Index index, const Flow& flow);
  bool run_image(ir::Index index, Flow& flow);
  void run_atomic(ir::Index index, Flow& flow);
  void check_agreement(ir::Index index, const Flow& flow);
  void run_barrier(ir::Index index, Flow& flow);

  // interpret_helpers.cpp
  // Nothing unless the invocation may have been demoted.
  static const Cell* demotion(const Flow& flow);
  bool run_helper_instruction(ir::Index index, Flow& flow);
  // Amends the result of an instruction that has just run.
  void allow_for_demotion(ir::Index index, const Flow& flow);

  const Program& program_;
  const ir::Context& context_;
  // By the index of the definition. Vulkan has no recursion, so one table serves all calls.
  std::vector<Value> values_;
  Value nothing_;
  Global device_memory_;
  Joiner joiner_;
  std::unordered_set<uint32_t> summarized_loops_;  // Unrolling them has failed before.
  std::unordered_map<uint64_t, Condition> conditions_;
  std::unordered_map<uint64_t, Shortcut> shortcuts_;
  std::vector<ir::FunctionId> call_stack_;
  size_t depth_ = 0;
  size_t most_steps_ = 0;
  Invocation invocation_;
  Epochs epochs_;
  Trace trace_;
};

// The history of a scalar that nothing has written.
constexpr uint64_t kNeverWritten = 0xDEF;

// The path of what always runs.
constexpr uint64_t kAlways = 0xA1A1A1A1;

}  // namespace spvshrink::definedness
