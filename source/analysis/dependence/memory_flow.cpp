#include "analysis/dependence/memory_flow.h"

#include <algorithm>

namespace spvshrink::analysis {

MemoryFlow::MemoryFlow(const ir::Context& context, GraphParts& parts)
    : context_(context),
      memory_(context.get<Memory>()),
      cfg_(context.get<Cfg>()),
      dominators_(context.get<Dominators>()),
      parts_(parts),
      frontiers_(dominance_frontiers(dominators_, cfg_.backward())),
      states_(memory_.location_limit()),
      joins_(context.blocks().size()),
      last_search_(context.blocks().size()) {}

void MemoryFlow::connect(ir::FunctionId function, std::span<const MemoryEvent> events) {
  const ir::Range<ir::BlockId> blocks = context_.function(function).blocks;
  place_joins(function, events);
  for (const ir::BlockId block : blocks)
    if (block == blocks.first || !dominators_.contains(block)) walk_dominator_tree(block, events);
  for (const MemoryEvent& event : events) states_[event.location] = {};
  for (const ir::BlockId block : blocks) joins_[block] = {};
  versions_.clear();
}

void MemoryFlow::place_joins(ir::FunctionId function, std::span<const MemoryEvent> events) {
  std::vector<Location> written;
  for (const MemoryEvent& event : events) {
    State& state = states_[event.location];
    if (event.kind == MemoryEvent::Kind::Overwrite) state.overwritten_in = event.block;
    if (event.kind == MemoryEvent::Kind::Read) {
      state.outlives_block = state.outlives_block || state.overwritten_in != event.block;
      continue;
    }
    if (state.written_in.empty()) written.push_back(event.location);
    if (state.written_in.empty() || state.written_in.back() != event.block) state.written_in.push_back(event.block);
  }
  const ir::Range<ir::Index> code = context_.function(function).all;
  size_t budget = 20'000 + 16 * (code.size() + events.size());
  std::vector<ir::BlockId> found;
  for (const Location location : written) {
    State& state = states_[location];
    if (!state.outlives_block) continue;
    if (!find_join_blocks(state, budget, found)) {
      state.pool = parts_.add({NodeKind::MemoryPool, code.first, location});
      continue;
    }
    for (const ir::BlockId block : found)
      joins_[block].push_back(
          {location, parts_.add({NodeKind::MemoryJoin, context_.block(block).all.first, location})});
  }
}

// The iterated dominance frontier of the writes, unless it costs more than the budget.
bool MemoryFlow::find_join_blocks(const State& state, size_t& budget, std::vector<ir::BlockId>& found) {
  ++search_;
  found.clear();
  for (size_t done = 0; done < state.written_in.size() + found.size(); ++done) {
    const ir::BlockId block =
        done < state.written_in.size() ? state.written_in[done] : found[done - state.written_in.size()];
    for (const ir::BlockId join : frontiers_[block]) {
      const bool is_new = std::exchange(last_search_[join], search_) != search_;
      budget -= std::min(budget, is_new ? cfg_.predecessors(join).size() : 1);
      if (budget == 0) return false;
      if (is_new) found.push_back(join);
    }
  }
  return true;
}

void MemoryFlow::walk_dominator_tree(ir::BlockId root, std::span<const MemoryEvent> events) {
  struct Step {
    ir::BlockId block;  // Invalid for the step that leaves a subtree.
    size_t undo_to = 0;
  };
  for (std::vector<Step> steps{{root}}; !steps.empty();) {
    const Step step = steps.back();
    steps.pop_back();
    if (!step.block.valid()) {
      for (; undo_.size() > step.undo_to; undo_.pop_back()) states_[undo_.back().first].current = undo_.back().second;
      continue;
    }
    steps.push_back({ir::BlockId(), undo_.size()});
    visit(step.block, events);
    for (const ir::BlockId child : dominators_.children(step.block)) steps.push_back({child});
  }
}

void MemoryFlow::visit(ir::BlockId block, std::span<const MemoryEvent> events) {
  for (const Join& join : joins_[block]) set_version(join.location, {join.node});
  auto event =
      std::partition_point(events.begin(), events.end(), [&](const MemoryEvent& other) { return other.block < block; });
  for (; event != events.end() && event->block == block; ++event)
    event->kind == MemoryEvent::Kind::Read ? read(*event) : write(*event);
  for (const ir::BlockId successor : cfg_.successors(block))
    for (const Join& join : joins_[successor])
      if (const VersionId current = states_[join.location].current; current.valid() && dominators_.contains(block))
        parts_.connect(versions_[current].contents, join.node, EdgeKind::Memory);
}

// Looks past the last few writes to other members or elements.
void MemoryFlow::read(const MemoryEvent& event) {
  constexpr int kLookBack = 16;
  const State& state = states_[event.location];
  parts_.connect(state.pool, event.node, EdgeKind::Memory);
  VersionId at = state.current;
  for (int step = 0; step < kLookBack && at.valid() && event.pointer != ir::Id::None; ++step) {
    const Version& version = versions_[at];
    const Overlap overlap =
        version.pointer == ir::Id::None ? Overlap::Possible : memory_.overlap(event.pointer, version.pointer);
    if (overlap == Overlap::Covered) return parts_.connect(version.write, event.node, EdgeKind::Memory);
    if (overlap == Overlap::Possible) break;
    at = version.previous;
  }
  if (at.valid()) parts_.connect(versions_[at].contents, event.node, EdgeKind::Memory);
}

void MemoryFlow::write(const MemoryEvent& event) {
  const State& state = states_[event.location];
  if (state.pool.valid()) return parts_.connect(event.node, state.pool, EdgeKind::Memory);
  if (event.kind == MemoryEvent::Kind::Overwrite) return set_version(event.location, {event.node});
  Node contents = event.node;
  if (state.current.valid()) {
    const ir::Index writer = event.node < parts_.instructions
                                 ? ir::Index(event.node)
                                 : parts_.extra_nodes[event.node - parts_.instructions].instruction;
    contents = parts_.add({NodeKind::MemoryUpdate, writer, event.location});
    parts_.connect(event.node, contents, EdgeKind::Memory);
    parts_.connect(versions_[state.current].contents, contents, EdgeKind::Memory);
  }
  set_version(event.location, {contents, event.node, event.pointer, state.current});
}

void MemoryFlow::set_version(Location location, const Version& version) {
  undo_.emplace_back(location, std::exchange(states_[location].current, VersionId(versions_.size())));
  versions_.push_back(version);
}

}  // namespace spvshrink::analysis
