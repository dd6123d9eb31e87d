// Structured control flow, and calls.
#include <utility>

#include "generate/core/interface.h"
#include "generate/core/operands.h"
#include "generate/statements/counters.h"
#include "generate/statements/joins.h"
#include "generate/statements/statements.h"

namespace spvshrink::generate {
namespace {

constexpr uint32_t kMostRounds = 32;  // Of all the loops around a statement.
constexpr uint32_t kMostCallees = 4;
// A function may be called from loops.
constexpr uint32_t kCalleeRounds = 6;
constexpr uint32_t kCalleeDepth = 2;

// The flow inside a construct, for as long as this lives.
class Inside {
 public:
  Inside(Writer& w, bool is_uniform, bool is_selection) : flow_(w.frame.flow), outer_(w.frame.flow) {
    ++flow_.depth;
    // Those that part need not meet again, unless all had been together.
    if (outer_.company == Company::Branch) outer_.company = Company::Unknown;
    flow_.company = outer_.company;
    if (flow_.company != Company::All || is_uniform) return;
    flow_.company = is_selection ? Company::Branch : Company::Unknown;
    flow_.forbid_jumps();
  }
  Inside(const Inside&) = delete;
  ~Inside() { flow_ = outer_; }

 private:
  Flow& flow_;
  Flow outer_;
};

bool stays_together(Writer& w) { return w.frame.flow.company == Company::All && w.random.chance(0.5); }

Join* any_jump_target(Writer& w) {
  const Flow& flow = w.frame.flow;
  return w.random.one_of({flow.loop_merge, flow.loop_continue, flow.switch_merge});
}

void branch_on(Writer& w, const Value& condition, bool sense, Id target, Id other) {
  w.statement(Op::OpBranchConditional, {condition, sense ? target : other, sense ? other : target});
}

void write_return(Writer& w, size_t first) {
  const Value result = w.frame.result != nullptr ? any_value(w, w.frame.result, kPlain) : Value();
  if (result.type != nullptr) w.set_used(result.id);
  put_out_since(w, first);
  if (result.type != nullptr) return w.statement(Op::OpReturnValue, {result});
  w.statement(Op::OpReturn);
}

void write_discard(Writer& w) {
  const bool terminates = w.has_version(6) && w.random.chance(0.6);
  w.statement(terminates ? Op::OpTerminateInvocation : Op::OpKill);
}

// A block that nothing branches to. The block before it must have ended.
void write_orphan(Writer& w, Join& next) {
  const size_t first = w.frame.scope.size();
  w.out.begin_block(w.out.fresh_id());
  write_operation(w);
  // Only a block of the loop may branch to its continue target.
  if (&next != w.frame.flow.loop_continue && w.random.chance(0.5)) {
    w.statement(Op::OpBranch, {depart(w, next, false)});
  } else {
    w.statement(Op::OpUnreachable);
  }
  w.frame.scope.resize(first);
}

void leave_for(Writer& w, Join& target, size_t first) {
  depart(w, target);
  put_out_since(w, first);
  w.statement(Op::OpBranch, {target.label});
}

// Statements in the open block, and then a branch to `next`. A `jump_share` of such regions go elsewhere.
void write_region(Writer& w, Join& next, uint32_t statements, double jump_share) {
  const size_t first = w.frame.scope.size();
  if (!write_statements(w, statements)) return;
  const bool jumps = !w.frame.flow.is_in_continue_construct && w.random.chance(jump_share);
  Join* target = jumps ? any_jump_target(w) : nullptr;
  // What follows in main would mostly go untested.
  const bool leaves =
      jumps && target == nullptr && w.frame.flow.may_return && w.random.chance(w.frame.is_main ? 0.3 : 1);
  if (leaves && w.has(Feature::Demotion) && w.random.chance(0.6)) w.statement(Op::OpDemoteToHelperInvocation);
  if (leaves && w.has(Feature::Discards) && w.random.chance(0.6)) {
    write_discard(w);
  } else if (leaves && w.has(Feature::EarlyReturns)) {
    write_return(w, first);
  } else {
    leave_for(w, target != nullptr ? *target : next, first);
  }
  if (w.has(Feature::Unreachable) && w.frame.flow.may_return && w.random.chance(0.15)) write_orphan(w, next);
}

bool close_construct(Writer& w, const Join& merge) {
  if (arrive(w, merge)) return true;
  w.statement(Op::OpUnreachable);
  return false;
}

ir::Operand any_selection_control(Writer& w) {
  using enum spv::SelectionControlMask;
  return ir::literal(w.random.one_of({MaskNone, MaskNone, MaskNone, Flatten, DontFlatten}));
}

// One side can never be taken, though no constant says so.
bool write_impossible_branch(Writer& w) {
  const Type* type = w.types.any_integer();
  const Value never =
      w.emit(Op::OpUGreaterThan, w.types.boolean(), {masked(w, any_varying(w, type), 7), fixed(w, type, 7)});
  const Id dead = w.out.fresh_id();
  const Id merge = w.out.fresh_id();
  w.statement(Op::OpSelectionMerge, {merge, any_selection_control(w)});
  branch_on(w, never, true, dead, merge);
  w.out.begin_block(dead);
  w.statement(Op::OpUnreachable);
  w.out.begin_block(merge);
  return true;
}

// Distinct, and for the most part among the four values that the selector can have.
std::vector<uint64_t> any_case_values(Writer& w, uint64_t base, uint32_t width) {
  std::vector<uint64_t> values;
  for (uint32_t count = w.random.between(0, 5); count > 0; --count) {
    const uint64_t value =
        spirv::low_bits(w.random.chance(0.8) ? base + w.random.below(4) : any_bits(w.random, width), width);
    if (std::ranges::count(values, value) == 0) values.push_back(value);
  }
  return values;
}

class Loop {
 public:
  Loop(Writer& w, bool is_uniform, uint32_t most_rounds)
      : w_(w),
        shape_(w.random.one_of(
            {Shape::TestInHeader, Shape::TestInHeader, Shape::TestInBody, Shape::TestAtEnd, Shape::OneBlock})),
        sweeps_(w.has(Feature::Subscripts) && w.random.chance(0.7)),
        counter_(sweeps_ ? small_counter(w, most_rounds)
                         : any_counter(w, most_rounds, shape_ >= Shape::TestAtEnd, is_uniform)),
        merge_(new_join(w, 1)),
        latch_(new_join(w, 1, kPlain)) {}

  bool write() {
    open_header();
    Flow& flow = w_.frame.flow;
    flow.switch_merge = nullptr;
    if (sweeps_) w_.frame.small_counts.push_back(phis_.front());
    if (shape_ == Shape::OneBlock) {
      write_in_header();
    } else {
      write_body();
      write_latch();
    }
    if (sweeps_) w_.frame.small_counts.pop_back();
    if (!close_construct(w_, merge_)) return false;
    // Each feeds the other, which does not yet show in any output.
    for (const Value& value : cycle_) w_.set_used(value.id, false);
    return true;
  }

 private:
  enum class Shape : uint8_t { TestInHeader, TestInBody, TestAtEnd, OneBlock };

  void open_header() {
    std::vector<Value> starts = {counter_.start};
    for (const Type* type : any_phi_types(w_, 3)) starts.push_back(any_value(w_, type, kPlain));
    const Id before = w_.out.block();
    header_ = w_.out.fresh_id();
    w_.statement(Op::OpBranch, {header_});
    w_.out.begin_block(header_);
    for (const Value& start : starts) {
      Value phi = new_phi(w_, start.type);
      if (phi.type->has_floats()) phi.spread = kPlain;
      add_incoming(w_, phi, start, before);
      phis_.push_back(w_.keep(phi));
    }
    cycle_ = phis_;
  }

  void write_merge_instruction(Id continue_target) {
    using enum spv::LoopControlMask;
    w_.statement(Op::OpLoopMerge, {merge_.label, continue_target,
                                   ir::literal(w_.random.one_of({MaskNone, MaskNone, Unroll, Unroll, DontUnroll}))});
  }

  void begin_next_block() {
    const Id next = w_.out.fresh_id();
    w_.statement(Op::OpBranch, {next});
    w_.out.begin_block(next);
  }

  void enter_continue_construct() {
    w_.frame.flow.forbid_jumps();
    w_.frame.flow.is_in_continue_construct = true;
  }

  void write_body() {
    if (shape_ != Shape::TestInHeader) {
      write_merge_instruction(latch_.label);
      begin_next_block();
    }
    if (shape_ != Shape::TestAtEnd) {
      const Value condition = compared(w_, counter_, phis_.front());
      depart(w_, merge_);
      if (shape_ == Shape::TestInHeader) write_merge_instruction(latch_.label);
      const Id body = w_.out.fresh_id();
      branch_on(w_, condition, counter_.goes_on_if, body, merge_.label);
      w_.out.begin_block(body);
    }
    w_.frame.flow.loop_merge = &merge_;
    w_.frame.flow.loop_continue = &latch_;
    for (uint32_t count = sweeps_ ? w_.random.between(1, 3) : 0; count > 0; --count) write_subscripted(w_);
    write_region(w_, latch_, w_.random.between(1, sweeps_ ? 3 : 7), 0.06);
  }

  // Gives the next count.
  Value feed_phis(size_t first) {
    const Value count = stepped(w_, counter_, phis_.front());
    std::vector<Value> nexts = {count};
    for (size_t at = 1; at < phis_.size(); ++at) nexts.push_back(any_value(w_, phis_[at].type, kPlain));
    for (size_t at = 0; at < phis_.size(); ++at) add_incoming(w_, phis_[at], nexts[at], w_.out.block());
    put_out_since(w_, first);
    cycle_.insert(cycle_.end(), nexts.begin(), nexts.end());
    return count;
  }

  void write_latch() {
    if (!arrive(w_, latch_)) {
      for (const Value& phi : phis_) add_incoming(w_, phi, phi, latch_.label);
      return w_.statement(Op::OpBranch, {header_});
    }
    // What is in the scope since the header is out of it after the loop.
    const auto header_end = std::ranges::find(w_.frame.scope, phis_.back().id, &Value::id) + 1;
    const auto first = static_cast<size_t>(header_end - w_.frame.scope.begin());
    enter_continue_construct();
    write_statements(w_, w_.random.one_of({0, 0, 1, 3}));
    const Value count = feed_phis(first);
    if (shape_ != Shape::TestAtEnd) return w_.statement(Op::OpBranch, {header_});
    const Value condition = compared(w_, counter_, count);
    branch_on(w_, condition, counter_.goes_on_if, header_, depart(w_, merge_));
  }

  void write_in_header() {
    const size_t first = w_.frame.scope.size();
    enter_continue_construct();
    w_.frame.flow.may_branch = false;
    write_statements(w_, w_.random.between(1, 6));
    const Value condition = compared(w_, counter_, feed_phis(first));
    depart(w_, merge_);
    write_merge_instruction(header_);
    branch_on(w_, condition, counter_.goes_on_if, header_, merge_.label);
  }

  Writer& w_;
  Shape shape_;
  bool sweeps_;  // Through arrays.
  Counter counter_;
  Join merge_;
  Join latch_;
  Id header_ = Id::None;
  std::vector<Value> phis_;  // The first counts.
  std::vector<Value> cycle_;
};

bool is_local_variable(const Value& value) { return value.is_whole && value.type->storage == Storage::Function; }

// It has at most one pointer parameter, which nothing else can alias.
Callee write_function(Writer& w) {
  Callee callee{.result = w.random.chance(0.8) ? w.types.any_type() : nullptr};
  for (uint32_t count = w.random.between(0, 3); count > 0; --count) callee.parameters.push_back(w.types.any_type());
  if (const std::optional<Value> variable = recent(w, is_local_variable)) callee.parameters.push_back(variable->type);
  std::vector<Id> parameter_types;
  parameter_types.reserve(callee.parameters.size());
  for (const Type* type : callee.parameters) parameter_types.push_back(w.types.id(type));
  const Id result_type = callee.result != nullptr ? w.types.id(callee.result) : w.out.void_type();
  using enum spv::FunctionControlMask;
  const auto function =
      w.out.begin_function(result_type, parameter_types, w.random.one_of({MaskNone, MaskNone, Inline, DontInline}));
  callee.id = function.id;
  w.types.maybe_name(callee.id);

  const Flow flow{.may_return = true, .depth = std::max(w.frame.flow.depth + 1, kCalleeDepth), .rounds = kCalleeRounds};
  Frame caller = std::exchange(w.frame, {.flow = flow, .result = callee.result});
  w.frame.invocation = load_invocation(w);
  for (size_t at = 0; at < callee.parameters.size(); ++at) {
    const Type* type = callee.parameters[at];
    const bool is_pointer = type->is(Kind::Pointer);
    w.keep({.id = function.parameters[at],
            .type = type,
            .spread = type->has_floats() ? kPlain : Spread(),
            .is_writable = is_pointer,
            .is_whole = is_pointer});
  }
  if (write_statements(w, w.random.between(1, 9))) write_return(w, 0);
  w.out.end_function();
  w.frame = std::move(caller);
  return callee;
}

}  // namespace

bool write_selection(Writer& w) {
  if (w.has(Feature::Unreachable) && w.frame.flow.may_return && w.random.chance(0.15))
    return write_impossible_branch(w);
  const bool is_uniform = stays_together(w);
  const Value condition = any_condition(w, is_uniform);
  Join merge = new_join(w, 3);
  std::vector<Id> sides = {w.out.fresh_id()};
  if (w.random.chance(0.6)) sides.push_back(w.out.fresh_id());
  const Id other = sides.size() == 2 ? sides.back() : depart(w, merge);
  w.statement(Op::OpSelectionMerge, {merge.label, any_selection_control(w)});
  branch_on(w, condition, w.random.chance(0.7), sides.front(), other);
  const std::vector<Value> scope = w.frame.scope;
  for (const Id side : sides) {
    const Inside inside(w, is_uniform, true);
    w.out.begin_block(side);
    w.frame.scope = scope;
    write_region(w, merge, w.random.between(0, 5), merge.edges.empty() && side == sides.back() ? 0.1 : 0.35);
  }
  return close_construct(w, merge);
}

bool write_switch(Writer& w) {
  const bool is_uniform = stays_together(w);
  const Type* type = w.types.any_integer();
  const Value data = is_uniform ? resized(w, input_word(w, true), type) : any_value(w, type);
  const uint64_t base = w.random.chance(0.5) ? 0 : any_bits(w.random, type->width);
  Value selector = w.random.chance(0.85) ? masked(w, data, 3) : data;
  if (base != 0) selector = w.emit(Op::OpIAdd, type, {selector, fixed(w, type, base)});

  // Cases stand in the order of their values, since each may fall through only to the next.
  Join merge = new_join(w, 2);
  std::deque<Join> cases;
  const auto new_case = [&] { return depart(w, cases.emplace_back(new_join(w, 1))); };
  const auto past_all = [&] { return merge.edges.empty() ? depart(w, merge) : merge.label; };
  const bool has_default = w.random.chance(0.7);
  Arguments arguments = {selector, has_default ? new_case() : past_all()};
  for (const uint64_t value : any_case_values(w, base, type->width)) {
    for (const ir::Operand& part : w.out.literal_of(w.types.id(type), value)) arguments.emplace_back(part);
    const bool shares = !cases.empty() && w.random.chance(0.2);
    arguments.emplace_back(shares ? cases.back().label : new_case());
  }
  w.statement(Op::OpSelectionMerge, {merge.label, any_selection_control(w)});
  w.statement(Op::OpSwitch, arguments);

  for (size_t at = 0; at < cases.size(); ++at) {
    const Inside inside(w, is_uniform, false);
    w.frame.flow.switch_merge = &merge;
    arrive(w, cases[at]);
    const size_t first = w.frame.scope.size() - cases[at].types.size();
    put_out_since(w, first);
    const bool falls = at + 1 < cases.size() && w.random.chance(0.35);
    write_region(w, falls ? cases[at + 1] : merge, w.random.between(0, 4), 0.2);
  }
  return close_construct(w, merge);
}

bool write_loop(Writer& w) {
  const uint32_t most_rounds = std::min(kMostRounds / w.frame.flow.rounds, w.random.one_of({2U, 3U, 4U, 6U, 9U}));
  if (most_rounds == 0) return true;
  const bool is_uniform = stays_together(w);
  Loop loop(w, is_uniform, most_rounds);
  const Inside inside(w, is_uniform, false);
  w.frame.flow.rounds *= most_rounds;
  return loop.write();
}

// A break or continue needs no selection of its own.
void write_conditional_jump(Writer& w) {
  Join* target = any_jump_target(w);
  if (target == nullptr) return;
  const Value condition = any_condition(w, w.frame.flow.company == Company::All);
  depart(w, *target);
  const Id next = w.out.fresh_id();
  branch_on(w, condition, w.random.chance(0.5), target->label, next);
  w.out.begin_block(next);
}

void write_call(Writer& w) {
  // It might discard, which a continue construct must not; and depth bounds the nesting of calls.
  if (w.frame.flow.depth > kCalleeDepth || (w.has(Feature::Fragment) && !w.frame.flow.may_return)) return;
  const uint32_t choice = w.random.below(kMostCallees);
  if (choice >= w.callees.size()) {
    Callee added = write_function(w);
    w.callees.push_back(std::move(added));
  }
  const Callee callee = w.callees[std::min<size_t>(choice, w.callees.size() - 1)];
  Arguments arguments = {callee.id};
  for (const Type* type : callee.parameters) {
    if (!type->is(Kind::Pointer)) {
      arguments.emplace_back(any_value(w, type, kPlain));
      continue;
    }
    const auto variable = recent(w, [&](const Value& value) { return value.type == type && value.is_whole; });
    arguments.emplace_back(variable ? *variable : new_local_variable(w, type->element));
  }
  if (callee.result == nullptr) return w.call_without_result(arguments);
  Value result = w.emit(Op::OpFunctionCall, callee.result, arguments);
  if (result.type->has_floats()) result.spread = kPlain;
  w.keep(result);
}

// Its body is short, and no formula gives its result.
void write_long_loop(Writer& w) {
  const Type* type = w.types.integer(32, w.random.chance(0.5));
  const uint32_t least = (kMostShortRounds + 1) << w.random.below(9);
  Value limit = fixed(w, type, w.random.between(least, 2 * least));
  if (w.random.chance(0.3)) limit = w.emit(Op::OpIAdd, type, {limit, masked(w, any_varying(w, type), 15)});
  const Counter counter{.start = fixed(w, type, 0),
                        .step = fixed(w, type, 1),
                        .comparison = w.random.one_of({Op::OpULessThan, Op::OpSLessThan, Op::OpINotEqual}),
                        .limit = limit};
  const Value seed = any_value(w, type);
  const Id before = w.out.block();
  const auto [header, body, merge] = std::array{w.out.fresh_id(), w.out.fresh_id(), w.out.fresh_id()};
  w.statement(Op::OpBranch, {header});
  w.out.begin_block(header);
  const Value count = new_phi(w, type);
  const Value hash = new_phi(w, type);
  const Value condition = compared(w, counter, count);
  w.statement(Op::OpLoopMerge, {merge, body, ir::literal(spv::LoopControlMask::MaskNone)});
  branch_on(w, condition, true, body, merge);
  w.out.begin_block(body);
  add_incoming(w, count, counter.start, before);
  add_incoming(w, hash, seed, before);
  const Value product = w.emit(Op::OpIMul, type, {hash, fixed(w, type, w.random.bits() | 3)});
  add_incoming(w, hash, w.emit(w.random.one_of({Op::OpBitwiseXor, Op::OpIAdd}), type, {product, count}), body);
  add_incoming(w, count, stepped(w, counter, count), body);
  w.statement(Op::OpBranch, {header});
  w.out.begin_block(merge);
  put_out(w, w.keep(hash));
}

}  // namespace spvshrink::generate
