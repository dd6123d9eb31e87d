#include "report/origins.h"

#include <algorithm>
#include <map>
#include <memory>

#include "support/hash.h"

namespace spvshrink::report {
namespace {

using KeyedIndices = std::vector<std::pair<uint64_t, ir::Index>>;

// Sorted hashes that ignore ids and the order within a block.
KeyedIndices shapes_of(const ir::Context& context) {
  KeyedIndices shapes;
  for (const ir::Index index : context.instructions()) {
    const ir::Instruction& instruction = context[index];
    const ir::BlockId block = context.block_of(index);
    uint64_t hash = hash_combine(operation_of(instruction), block.valid() ? context.block(block).all.first : index);
    const auto add_id = [&](ir::Id id) {
      const ir::Index used = context.index_of(id);
      hash = hash_combine(hash, used < index ? shapes[used].first : 0);
    };
    add_id(instruction.type);
    for (const ir::Operand& operand : instruction.operands) {
      if (operand.is_id()) {
        add_id(operand.id());
      } else {
        hash = hash_combine(hash, operand.word);
      }
    }
    shapes.emplace_back(hash, index);
  }
  std::sort(shapes.begin(), shapes.end());
  return shapes;
}

// Empty unless `after` is `before` with other ids or another order within its blocks.
std::vector<ir::Index> match_rearranged(const ir::Context& before, const ir::Context& after) {
  if (before.size() != after.size()) return {};
  const KeyedIndices old_shapes = shapes_of(before);
  const KeyedIndices new_shapes = shapes_of(after);
  std::vector<ir::Index> matches(after.size());
  for (size_t at = 0; at < matches.size(); ++at) {
    if (old_shapes[at].first != new_shapes[at].first) return {};
    matches[new_shapes[at].second] = old_shapes[at].second;
  }
  return matches;
}

// Most instructions keep their id. The others have none, or are copies: they are known by their operands and
// neighbours.
class EditMatcher {
 public:
  EditMatcher(const ir::Context& before, const ir::Context& after)
      : before_(before), after_(after), matches_(after.size()), taken_(before.size()) {}

  std::vector<ir::Index> match() && {
    for (const ir::Index index : after_.instructions()) match_by_id(index);
    for (const ir::Index old : before_.code()) {
      by_operation_.emplace_back(operation_of(before_[old]), old);
      if (before_[old].result == ir::Id::None)
        statements_.emplace_back(statement_key(before_[old], [](ir::Id id) { return id; }), old);
    }
    std::sort(by_operation_.begin(), by_operation_.end());
    std::sort(statements_.begin(), statements_.end());
    for (const ir::Index index : after_.code()) {
      if (!matches_[index].valid()) take(index, same_statement(index));
      if (!matches_[index].valid()) take(index, likeliest(index));
      if (matches_[index].valid()) previous_ = matches_[index];
    }
    match_between_copies();
    return std::move(matches_);
  }

 private:
  static constexpr ptrdiff_t kMostCompared = 200;

  void take(ir::Index index, ir::Index old) {
    matches_[index] = old;
    if (old.valid()) taken_[old] = true;
  }

  // The id of what has gone may be given out again.
  void match_by_id(ir::Index index) {
    const ir::Instruction& instruction = after_[index];
    const ir::Index old = before_.index_of(instruction.result);
    const bool is_rewritten = instruction.type != ir::Id::None && before_[old].type == instruction.type &&
                              before_.block_of(old).valid() && after_.block_of(index).valid();
    if (old.valid() && (before_[old].is(instruction.opcode) || is_rewritten)) take(index, old);
  }

  ir::Id old_id(ir::Id id) const {
    const ir::Index index = after_.index_of(id);
    return index.valid() ? before_[matches_[index]].result : ir::Id::None;
  }

  template <typename Map>
  static uint64_t statement_key(const ir::Instruction& instruction, Map map) {
    uint64_t key = operation_of(instruction);
    for (const ir::Operand& operand : instruction.operands)
      key = hash_combine(key, operand.is_id() ? ir::raw(map(operand.id())) : operand.word);
    return key;
  }

  // The next one after the previous match with the very same operands.
  ir::Index same_statement(ir::Index index) const {
    const uint64_t key = statement_key(after_[index], [&](ir::Id id) { return old_id(id); });
    const auto found = std::lower_bound(statements_.begin(), statements_.end(), std::pair(key, previous_.next()));
    const bool fits = found != statements_.end() && found->first == key && !taken_[found->second] &&
                      before_.function_of(found->second) == before_.function_of(previous_);
    return fits ? found->second : ir::Index();
  }

  // Zero if `old` cannot be the original.
  size_t likeness(ir::Index index, ir::Index old) const {
    const ir::Instruction& now = after_[index];
    const ir::Instruction& then = before_[old];
    const ir::FunctionId home = before_.function_of(old);
    const ir::FunctionId function = after_.function_of(index);
    if (!home.valid() || !function.valid()) return 0;
    const bool is_local = before_.function(home).id == after_.function(function).id;
    if (taken_[old] && is_local) return 0;
    size_t same = 0;
    for (size_t at = ir::is_ext_inst(now.opcode) ? 2 : 0; at < std::min(now.size(), then.size()); ++at)
      same += (now.operands[at].is_id() ? ir::raw(old_id(now.id(at))) : now.word(at)) == then.word(at) ? 1 : 0;
    // Finders make up loads and stores, so for those the operation alone says nothing.
    const bool is_access = now.is(ir::Op::OpLoad) || now.is(ir::Op::OpStore);
    if (same == 0 && (is_access || old_id(now.type) != then.type)) return 0;
    const bool follows = old > previous_ && before_.block_of(old) == before_.block_of(previous_);
    return 1 + 4 * same + (follows ? 2 : 0) + (taken_[old] ? 0 : 1);
  }

  ir::Index likeliest(ir::Index index) const {
    const uint64_t operation = operation_of(after_[index]);
    const auto position = [&](uint64_t key, ir::Index from) {
      return std::lower_bound(by_operation_.begin(), by_operation_.end(), std::pair(key, from));
    };
    auto first = position(operation, ir::Index(0));
    auto limit = position(operation + 1, ir::Index(0));
    const bool sees_all = limit - first <= kMostCompared;
    if (!sees_all) {
      first = std::min(position(operation, previous_), limit - kMostCompared);
      limit = first + kMostCompared;
    }
    ir::Index best;
    size_t best_likeness = 0;
    bool is_tied = false;
    for (; first != limit; ++first) {
      const size_t found = likeness(index, first->second);
      // Within a block, the order tells them apart.
      is_tied = found == best_likeness ? is_tied || before_.block_of(best) != before_.block_of(first->second)
                                       : is_tied && found < best_likeness;
      if (found > best_likeness) std::tie(best, best_likeness) = std::pair(first->second, found);
    }
    return is_tied || (!sees_all && best_likeness <= 4) ? ir::Index() : best;
  }

  // An inliner numbers a copy's results in the original's order. So a copy that is known tells where those with nearby
  // ids came from, even if later passes have replaced all their operands.
  void match_between_copies() {
    std::vector<ir::Index> results;
    for (const ir::Index old : before_.code())
      if (before_[old].result != ir::Id::None) results.push_back(old);
    std::map<uint32_t, ir::Index> known;
    for (const ir::Index index : after_.code())
      if (matches_[index].valid() && before_[matches_[index]].result != after_[index].result)
        known[ir::raw(after_[index].result)] = matches_[index];
    const auto predict = [&](ir::Index index, const std::pair<const uint32_t, ir::Index>& copy) {
      const int64_t at = std::lower_bound(results.begin(), results.end(), copy.second) - results.begin() +
                         (int64_t{ir::raw(after_[index].result)} - copy.first);
      const ir::Index old = 0 <= at && at < std::ssize(results) ? results[at] : ir::Index();
      const bool fits = operation_of(before_[old]) == operation_of(after_[index]) &&
                        before_.function_of(old) == before_.function_of(copy.second);
      return fits ? old : ir::Index();
    };
    for (const ir::Index index : after_.code()) {
      if (matches_[index].valid() || after_[index].result == ir::Id::None) continue;
      const auto next = known.upper_bound(ir::raw(after_[index].result));
      const ir::Index from_above = next != known.end() ? predict(index, *next) : ir::Index();
      const ir::Index from_below = next != known.begin() ? predict(index, *std::prev(next)) : ir::Index();
      if (!from_above.valid() || !from_below.valid() || from_above == from_below)
        take(index, from_above.valid() ? from_above : from_below);
    }
  }

  const ir::Context& before_;
  const ir::Context& after_;
  std::vector<ir::Index> matches_;
  std::vector<bool> taken_;
  KeyedIndices by_operation_;
  KeyedIndices statements_;
  ir::Index previous_ = ir::Index(0);
};

std::unique_ptr<ir::Context> context_of_words(ir::WordSpan words) {
  Result<ir::Module> module = ir::parse(words);
  return std::make_unique<ir::Context>(module ? *std::move(module) : ir::Module());
}

}  // namespace

uint64_t operation_of(const ir::Instruction& instruction) {
  const uint32_t number = ir::is_ext_inst(instruction.opcode) ? ir::ExtInst(instruction).number() : 0;
  return uint64_t{static_cast<uint32_t>(instruction.opcode)} << 32 | number;
}

std::vector<ir::Index> match_instructions(const ir::Context& before, const ir::Context& after) {
  std::vector<ir::Index> matches = match_rearranged(before, after);
  return matches.empty() ? EditMatcher(before, after).match() : matches;
}

void OriginTracker::follow(ir::WordSpan improved) {
  constexpr size_t kMostPendingWords = size_t{4} << 20;
  if (pending_words_ > kMostPendingWords) origins();
  pending_.emplace_back(improved.begin(), improved.end());
  pending_words_ += improved.size();
}

const std::vector<ir::Index>& OriginTracker::origins() {
  if (pending_.empty()) return origins_;
  std::unique_ptr<ir::Context> before = context_of_words(latest_.empty() ? input_ : latest_);
  for (ir::Words& words : pending_) {
    std::unique_ptr<ir::Context> after = context_of_words(words);
    std::vector<ir::Index> matches = match_instructions(*before, *after);
    for (ir::Index& match : matches)
      if (match.valid() && !latest_.empty()) match = origins_[match];
    origins_ = std::move(matches);
    before = std::move(after);
    latest_ = std::move(words);
  }
  pending_.clear();
  pending_words_ = 0;
  return origins_;
}

}  // namespace spvshrink::report
