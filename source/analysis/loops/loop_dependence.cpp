#include "analysis/loops/loop_dependence.h"

#include <algorithm>

#include "analysis/control/cfg.h"
#include "analysis/control/constructs.h"

namespace spvshrink::analysis {
namespace {

constexpr size_t kMostPairedAccesses = 256;

using DirectionVector = std::vector<DirectionSet>;

size_t count_common_loops(const LoopAccess& a, const LoopAccess& b) {
  return static_cast<size_t>(std::mismatch(a.loops.begin(), a.loops.end(), b.loops.begin(), b.loops.end()).first -
                             a.loops.begin());
}

bool runs_in_every_iteration(const ir::Context& context, ir::BlockId header, ir::BlockId block) {
  const ir::BlockId end = context.get<Constructs>().continue_target(header);
  return end.valid() && context.get<Dominators>().dominates(block, end);
}

// Nothing if the two never touch the same memory.
std::optional<DirectionVector> compare_accesses(const ir::Context& context, const LoopAccess& a, const LoopAccess& b) {
  SubscriptSystem system{count_common_loops(a, b)};
  const size_t common = system.common_loops;
  const auto unknown_of = [&](bool is_second, size_t level) {
    if (level < common) return 2 * level + (is_second ? 1 : 0);
    return common + level + (is_second ? a.loops.size() - common : 0);
  };
  system.highest.resize(a.loops.size() + b.loops.size());
  system.may_skip.resize(system.highest.size());
  for (const bool is_second : {false, true}) {
    const LoopAccess& side = is_second ? b : a;
    const ir::BlockId block = context.block_of(side.instruction);
    for (size_t level = 0; level < side.loops.size(); ++level) {
      const size_t unknown = unknown_of(is_second, level);
      system.highest[unknown] = context.get<Loops>().last_iteration(side.loops[level], block);
      system.may_skip[unknown] = !runs_in_every_iteration(context, side.loops[level], block);
    }
  }

  const size_t shared =
      a.base != ir::Id::None && a.base == b.base ? std::min(a.subscripts.size(), b.subscripts.size()) : 0;
  for (size_t number = 0; number < shared; ++number) {
    if (!a.subscripts[number] || !b.subscripts[number] ||
        a.subscripts[number]->width() != b.subscripts[number]->width())
      continue;
    SubscriptSystem::Equation equation{std::vector<int64_t>(system.highest.size()), 0, a.subscripts[number]->width()};
    // The iterations go to the left side. What remains on the right must be a constant.
    Linear rest(equation.width, 0);
    for (const bool is_second : {false, true}) {
      const LoopAccess& side = is_second ? b : a;
      const Linear signed_side = side.subscripts[number]->times(is_second ? -1 : 1);
      rest = rest.plus(signed_side, -1);
      for (const Linear::Term& term : signed_side.terms()) {
        if (term.symbol.kind != Symbol::Kind::Iteration) continue;
        const auto level = std::find(side.loops.begin(), side.loops.end(), context.block_labelled(term.symbol.loop));
        equation.factors[unknown_of(is_second, static_cast<size_t>(level - side.loops.begin()))] = term.factor;
        rest = rest.plus(Linear(equation.width, term.symbol), term.factor);
      }
    }
    equation.constant = rest.constant();
    if (rest.is_constant()) system.equations.push_back(std::move(equation));
  }
  return test_subscripts(system);
}

// The part of the directions in which the first access runs before the second, if there is one.
std::optional<DirectionVector> running_forward(DirectionVector directions, bool comes_first_in_an_iteration) {
  // Per level, whether that is still possible when all outer loops are in the same iteration.
  std::vector<bool> possible(directions.size() + 1, comes_first_in_an_iteration);
  for (size_t level = directions.size(); level-- > 0;)
    possible[level] = directions[level].less || (directions[level].equal && possible[level + 1]);
  if (!possible[0]) return std::nullopt;
  for (size_t level = 0; level < directions.size(); ++level) {
    DirectionSet& direction = directions[level];
    direction.greater = false;
    direction.equal = direction.equal && possible[level + 1];
    if (direction.less) break;
    direction.distance = 0;
  }
  return directions;
}

class DependenceList {
 public:
  explicit DependenceList(const std::vector<LoopAccess>& accesses) : accesses_(accesses) {}

  // `first` does not come after `second` in the list of accesses.
  void add_pair(size_t first, size_t second, DirectionVector directions) {
    add(first, second, running_forward(directions, accesses_[first].instruction != accesses_[second].instruction));
    if (first == second) return;
    for (DirectionSet& direction : directions) direction = direction.reversed();
    add(second, first, running_forward(std::move(directions), false));
  }

  std::vector<LoopDependence> take() { return std::move(found_); }

 private:
  void add(size_t source, size_t sink, const std::optional<DirectionVector>& directions) {
    if (!directions) return;
    const Access& from = accesses_[source].access;
    const Access& to = accesses_[sink].access;
    if (from.writes && to.reads) found_.push_back({LoopDependence::Kind::Flow, source, sink, *directions});
    if (from.reads && to.writes) found_.push_back({LoopDependence::Kind::Anti, source, sink, *directions});
    if (from.writes && to.writes) found_.push_back({LoopDependence::Kind::Output, source, sink, *directions});
  }

  const std::vector<LoopAccess>& accesses_;
  std::vector<LoopDependence> found_;
};

}  // namespace

std::vector<LoopDependence> find_loop_dependences(const ir::Context& context, const std::vector<LoopAccess>& accesses) {
  std::map<uint32_t, std::vector<size_t>> by_location;
  for (size_t number = 0; number < accesses.size(); ++number)
    by_location[accesses[number].access.location].push_back(number);

  DependenceList list(accesses);
  for (const auto& [location, group] : by_location) {
    const bool in_pairs = group.size() <= kMostPairedAccesses;
    for (const size_t writer : group) {
      if (!accesses[writer].access.writes) continue;
      for (const size_t other : group) {
        if (other < writer && accesses[other].access.writes) continue;
        const auto [first, second] = std::minmax(writer, other);
        const std::optional<DirectionVector> directions =
            in_pairs ? compare_accesses(context, accesses[first], accesses[second])
                     : DirectionVector(count_common_loops(accesses[first], accesses[second]));
        if (directions) list.add_pair(first, second, *directions);
      }
      if (!in_pairs) break;
    }
  }
  return list.take();
}

}  // namespace spvshrink::analysis
