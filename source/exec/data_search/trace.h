#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_set>

#include "exec/outcome.h"

// How a few invocations of one run computed their outputs from the data.
//
//   light = max(dot(n, l), 0);  colour = light * albedo;
//
// Each number on the way is a node, with an edge from each operand and the slope along it. If the dot product is
// negative, the slope through `max` is 0. Then a wrong dot product would not show in the colour, and the run leaves the
// wish for a positive one. Its gradient says which numbers of `n` and `l` to change.
//
// A node is "shown" if a fault in its instruction would change an output, and otherwise "hidden".
namespace spvshrink::exec::data_search {

// The specialization constants count as a memory, in which the offset is the SpecId.
constexpr Slot kSpecSlot = {UINT32_MAX, 1};

// Something that a run can achieve: to reach a block, to have a comparison go one way, or to show an instruction's
// result in an output.
using Feature = uint64_t;
constexpr Feature kNoFeature = 0;

using NodeId = uint32_t;
constexpr NodeId kNoNode = 0;
constexpr uint32_t kNoDatum = UINT32_MAX;

// A number that the run read, and that the search may change.
struct Datum {
  Slot slot;
  Field field;  // As it was loaded.
  uint64_t bits = 0;
  uint32_t load = 0;
};

// What one scalar of one instruction read, in all invocations.
struct Load {
  std::vector<uint32_t> data;
  // What the first operation on it took it for. Translated HLSL keeps floats in integers, and the other way round.
  std::optional<Encoding> use;
};

struct Edge {
  NodeId from = kNoNode;
  bool is_smooth = false;  // Otherwise any large change of the operand changes the result, in no known direction.
  double slope = 0;
};

struct Node {
  enum class Kind : uint8_t { Float, Integer, Other };

  Kind kind = Kind::Other;
  bool is_lost = false;    // It is undecided or undefined.
  bool is_curved = false;  // It is the result of a function such as a sine.
  double value = 0;
  double fault_size = 1;  // About how far a fault in its instruction would move it.
  double resolution = 0;  // Its operands must move it this far to change it at all, as for `floor`.
  Feature shown = kNoFeature;
  uint32_t datum = kNoDatum;  // If it is one.
  uint32_t first_edge = 0;
  uint32_t end_edge = 0;
};

// A change that would bring a new feature: that a sum of nodes should change by so much.
struct Wish {
  struct Term {
    NodeId node = kNoNode;
    double factor = 1;
  };

  std::array<Term, 2> terms;
  double change = 0;
  bool mends_loss = false;   // It brings no feature itself, but makes a number decided.
  bool is_straight = false;  // It is to be granted by sums and products alone, on which Newton's method is reliable.
};

struct Trace {
  struct Output {
    NodeId node;
    double width;  // Of its range.
  };

  std::span<const Edge> edges_of(const Node& node) const {
    return std::span(edges).subspan(node.first_edge, node.end_edge - node.first_edge);
  }
  // Where the datum is, and what it is used as.
  Field used_field(const Datum& datum) const;

  std::vector<Node> nodes = {{}};  // Operands come first.
  std::vector<Edge> edges;
  std::vector<Datum> data;
  std::vector<Load> loads;
  std::map<Slot, std::shared_ptr<const Memory>> memories;  // Those that hold the data.
  std::vector<HeldAddress> addresses;                      // Their bytes are no data.
  uint64_t bytes = 0;                                      // Of all the run's memories.

  std::vector<Output> outputs;     // Only decided ones.
  std::vector<NodeId> conditions;  // Of branches.
  std::vector<NodeId> suspects;    // The operands of the instruction at which the run failed.

  std::unordered_set<Feature> met;  // The ways that comparisons, branches, minima and the like went.
  std::map<Feature, Wish> wishes;
  std::vector<std::pair<NodeId, Wish>> reversals;  // Of each comparison, for the other side.
  std::vector<Wish> placement;                     // They put the vertices of a draw on the picture's corners.
  bool is_placed = true;
  std::set<Slot> lack_levels;  // Images of one level that are sampled with a computed level of detail.
};

// For each node, whether a fault in its instruction would move an output out of its range.
std::vector<bool> shown_nodes(const Trace& trace);

// The slope of the wish's sum along each datum that it smoothly depends on.
std::map<uint32_t, double> gradient_of(const Trace& trace, const Wish& wish);

// For each node, whether one of these depends on it in any way.
std::vector<bool> nodes_behind(const Trace& trace, std::span<const NodeId> nodes);
// The loads that the nodes depend on, the nearest first.
std::vector<uint32_t> loads_behind(const Trace& trace, std::span<const NodeId> nodes);

}  // namespace spvshrink::exec::data_search
