#pragma once

#include "analysis/control/control_dependence.h"
#include "analysis/dependence/dependency_nodes.h"
#include "analysis/memory/memory.h"

namespace spvshrink::analysis {

struct MemoryEvent {
  enum class Kind : uint8_t { Read, Write, Overwrite };

  Kind kind;
  ir::BlockId block;
  Location location;
  Node node;
  ir::Id pointer = ir::Id::None;  // If set, the event concerns just what this points to, and a write fills all of that.
};

// Adds the dependency graph's edges from writes to the reads that they may reach. It puts each location in SSA form, so
// there are about as many edges as events. Where even that would outgrow a function, the remaining locations are
// pooled: each read depends on every write.
class MemoryFlow {
 public:
  MemoryFlow(const ir::Context& context, GraphParts& parts);

  // `events` are sorted by block, and within a block in the order in which they happen.
  void connect(ir::FunctionId function, std::span<const MemoryEvent> events);

 private:
  using VersionId = ir::Handle<struct VersionTag>;
  struct Version {
    Node contents;
    Node write = {};  // For a write to a part: the write, where it went, and what was there before.
    ir::Id pointer = ir::Id::None;
    VersionId previous = {};
  };
  struct State {
    VersionId current;
    Node pool;
    ir::BlockId overwritten_in;
    bool outlives_block = false;
    std::vector<ir::BlockId> written_in;
  };
  struct Join {
    Location location;
    Node node;
  };

  void place_joins(ir::FunctionId function, std::span<const MemoryEvent> events);
  bool find_join_blocks(const State& state, size_t& budget, std::vector<ir::BlockId>& found);
  void walk_dominator_tree(ir::BlockId root, std::span<const MemoryEvent> events);
  void visit(ir::BlockId block, std::span<const MemoryEvent> events);
  void read(const MemoryEvent& event);
  void write(const MemoryEvent& event);
  void set_version(Location location, const Version& version);

  const ir::Context& context_;
  const Memory& memory_;
  const Cfg& cfg_;
  const Dominators& dominators_;
  GraphParts& parts_;
  BlockGraph frontiers_;
  std::vector<State> states_;             // Per location.
  std::vector<std::vector<Join>> joins_;  // This and the next are per block.
  std::vector<uint32_t> last_search_;
  uint32_t search_ = 0;
  std::vector<Version> versions_;
  std::vector<std::pair<Location, VersionId>> undo_;
};

}  // namespace spvshrink::analysis
