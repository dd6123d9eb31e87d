#include "analysis/loops/loops.h"

#include <algorithm>
#include <set>

namespace spvshrink::analysis {
namespace {

using ir::BlockId;
using ir::Op;
using spirv::Comparison;

// For how many values of first, first + step, ... the comparison with `bound` holds. Nothing if they wrap around first.
std::optional<uint64_t> count_while(Comparison stays, int64_t first, int64_t step, int64_t bound, uint32_t width) {
  const int64_t range = int64_t{1} << std::min(width, 32U);
  const int64_t lowest = stays.is_signed ? -range / 2 : 0;
  const auto fits = [&](int64_t value) { return lowest <= value && value < lowest + range; };
  if (width <= 32 && first < lowest) first += range;
  if (width <= 32 && bound < lowest) bound += range;
  if (!fits(first) || !fits(bound) || step == 0 || step < -range || step > range) return std::nullopt;

  if (!stays.holds(first, bound)) return 0;
  const int64_t steps_to_bound = std::max<int64_t>((bound - first) / step, 0);
  for (const int64_t count : {steps_to_bound, steps_to_bound + 1})
    if (fits(first + count * step) && !stays.holds(first + count * step, bound)) return count;
  return std::nullopt;
}

BlockId find_preheader(const ir::Context& context, BlockId header) {
  const std::span<const BlockId> sources = context.get<Cfg>().predecessors(header);
  if (sources.size() != 2) return {};
  const BlockId outside = sources[sources[0] == context.get<Constructs>().latch(header) ? 1 : 0];
  return context.get<Constructs>().in_structure(outside) ? outside : BlockId();
}

}  // namespace

Loops::Loops(const ir::Context& context)
    : context_(context),
      constructs_(context.get<Constructs>()),
      values_(context.get<LinearValues>()),
      number_(context.blocks().size()) {
  for (const BlockId header : constructs_.headers()) {
    if (!constructs_.is_loop(header)) continue;
    number_[header] = static_cast<uint32_t>(loops_.size());
    find_phi_inductions(loops_.emplace_back(Loop{header, find_preheader(context, header)}));
  }
  // A variable can be an induction variable only where some load reads what an iteration began with.
  std::set<Symbol> tried;
  for (const ir::Index index : context.code()) {
    if (!context[index].is(Op::OpLoad) || integer_width(context, context[index].type) == 0) continue;
    const Linear loaded = values_.of(context[index].result);
    for (const Linear::Term& term : loaded.terms())
      if (term.symbol.kind == Symbol::Kind::AtHeader && term.symbol.id == ir::Load(context[index]).pointer() &&
          tried.insert(term.symbol).second)
        find_variable_inductions(term.symbol);
  }
  for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
    if (const BlockId outer = constructs_.enclosing_loop(loop->header); outer.valid())
      loops_[number_[outer]].height = std::max(at(outer).height, loop->height + 1);
    find_trip_count(*loop);
  }
}

void Loops::find_trip_count(Loop& loop) const {
  const Cfg& cfg = context_.get<Cfg>();
  const BlockId merge = constructs_.merge_block(loop.header);
  for (const BlockId exit : cfg.predecessors(merge)) {
    // In `if (c) break;` the block that leaves follows the one that decides.
    const bool only_breaks = cfg.successors(exit).size() == 1 && cfg.predecessors(exit).size() == 1;
    const BlockId test = only_breaks ? cfg.predecessors(exit)[0] : exit;
    const BlockId way_out = only_breaks ? exit : merge;
    const std::optional<uint64_t> count = count_trips(loop, test, way_out);
    if (!count || (loop.trip_count && *loop.trip_count <= *count)) continue;
    loop.trip_count = count;
    loop.exit_test = test;
    loop.way_out = way_out;
  }
}

void Loops::add_induction(Loop& loop, ir::Id id, const Linear& start, const Linear& next) {
  const Symbol symbol{Symbol::Kind::AtHeader, id, context_.block(loop.header).label};
  const Linear step = next.plus(Linear(next.width(), symbol), -1);
  if (!step.is_constant()) {
    const auto is_specialized = [&](const Linear::Term& term) {
      return ir::is_spec_constant(context_.definition(term.symbol.id).opcode);
    };
    if (std::ranges::all_of(step.terms(), is_specialized)) loop.specialized_inductions.push_back({id, start, step});
    return;
  }
  induction_numbers_[symbol] = loop.inductions.size();
  loop.inductions.push_back({id, start, step.constant()});
}

void Loops::find_phi_inductions(Loop& loop) {
  if (!loop.preheader.valid()) return;
  for (const ir::Index index : context_.phis(loop.header)) {
    const ir::Phi phi(context_[index]);
    if (integer_width(context_, context_[index].type) == 0 || phi.count() != 2) continue;
    const size_t entering = phi.parent(0) == context_.block(loop.preheader).label ? 0 : 1;
    add_induction(loop, context_[index].result, values_.of(phi.value(entering)), values_.of(phi.value(1 - entering)));
  }
}

void Loops::find_variable_inductions(const Symbol& symbol) {
  Loop& loop = loops_[number_[context_.block_labelled(symbol.loop)]];
  if (!loop.preheader.valid()) return;
  const std::optional<Linear> next =
      values_.of_variable(symbol.id, context_.block(constructs_.latch(loop.header)).terminator);
  if (!next) return;
  const Linear unknown_start(next->width(), Symbol{Symbol::Kind::AtEntry, symbol.id, symbol.loop});
  add_induction(loop, symbol.id,
                values_.of_variable(symbol.id, context_.block(loop.preheader).terminator).value_or(unknown_start),
                *next);
}

const Induction* Loops::induction(ir::Id id, ir::Id loop) const {
  const auto found = induction_numbers_.find({Symbol::Kind::AtHeader, id, loop});
  return found == induction_numbers_.end() ? nullptr : &at(context_.block_labelled(loop)).inductions[found->second];
}

std::optional<uint64_t> Loops::count_trips(const Loop& loop, BlockId test, BlockId way_out) const {
  const ir::BranchConditional branch(context_.terminator(test));
  const ir::Instruction& condition = context_.definition(branch.condition());
  std::optional<Comparison> stays = spirv::comparison_of(condition.opcode);
  if (!stays || !context_.terminator(test).is(Op::OpBranchConditional) ||
      constructs_.innermost_loop(test) != loop.header ||
      !context_.get<Dominators>().dominates(test, constructs_.latch(loop.header)))
    return std::nullopt;
  if (context_.block_labelled(branch.if_true()) == way_out) stays = stays->negated();

  Linear counter = values_.of(ir::Binary(condition).left());
  Linear bound = values_.of(ir::Binary(condition).right());
  if (counter.width() == 0) return std::nullopt;  // Booleans.
  if (counter.is_constant()) {
    std::swap(counter, bound);
    std::swap(stays->less, stays->greater);
  }
  if (!bound.is_constant() || counter.terms().size() != 1) return std::nullopt;
  const Linear::Term term = counter.terms()[0];
  const bool is_own =
      term.symbol.kind == Symbol::Kind::AtHeader && term.symbol.loop == context_.block(loop.header).label;
  const Induction* variable = is_own ? induction(term.symbol.id, term.symbol.loop) : nullptr;
  if (variable == nullptr || !variable->start.is_constant()) return std::nullopt;
  const int64_t step = Linear(counter.width(), variable->step).times(term.factor).constant();
  return count_while(*stays, counter.substituted(term, variable->start).constant(), step, bound.constant(),
                     counter.width());
}

std::optional<uint64_t> Loops::last_iteration(BlockId header, BlockId block) const {
  const Loop& loop = at(header);
  if (!loop.trip_count || *loop.trip_count == 0) return loop.trip_count;
  const auto& dominators = context_.get<Dominators>();
  const bool follows_test =
      block != loop.exit_test && block != loop.way_out && dominators.dominates(loop.exit_test, block);
  return *loop.trip_count - (follows_test ? 1 : 0);
}

}  // namespace spvshrink::analysis
