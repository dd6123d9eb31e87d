#include "exec/data_search/trace.h"

#include <algorithm>
#include <cmath>

namespace spvshrink::exec::data_search {
namespace {

// A change shows if it is this many times the width of an output's range.
constexpr double kClearly = 4;
// An operand that acts in no known direction must change by this share of itself.
constexpr double kLargeChange = 1.0 / 8;
constexpr double kAnyChange = 1e30;

double size_of(const Node& node) { return node.kind == Node::Kind::Float ? std::max(std::fabs(node.value), 1e-3) : 1; }

}  // namespace

Field Trace::used_field(const Datum& datum) const {
  Field field = datum.field;
  if (const std::optional<Encoding> use = loads[datum.load].use; use && !field.is_normalized()) field.encoding = *use;
  return field;
}

// A node's weight is how many widths an output moves when the node moves by 1.
std::vector<bool> shown_nodes(const Trace& trace) {
  std::vector<double> weights(trace.nodes.size());
  for (const auto& [node, width] : trace.outputs) weights[node] = std::max(weights[node], 1 / (width + 1 / kAnyChange));
  for (const NodeId condition : trace.conditions) weights[condition] = trace.outputs.empty() ? 0 : kAnyChange;

  std::vector<bool> shown(trace.nodes.size());
  for (NodeId id = trace.nodes.size() - 1; id != kNoNode; --id) {
    const Node& node = trace.nodes[id];
    if (weights[id] == 0 || node.is_lost) continue;
    const double weight = node.resolution > 0 ? std::min(weights[id], kClearly / node.resolution) : weights[id];
    shown[id] = weights[id] * node.fault_size >= kClearly;
    for (const Edge& edge : trace.edges_of(node)) {
      const Node& operand = trace.nodes[edge.from];
      double passed = 0;
      if (edge.is_smooth) {
        passed = std::min(weight * std::fabs(edge.slope), kAnyChange);
      } else if (weights[id] * size_of(node) >= kClearly) {
        passed = operand.kind == Node::Kind::Float ? kClearly / (kLargeChange * size_of(operand)) : kAnyChange;
      }
      weights[edge.from] = std::max(weights[edge.from], passed);
    }
  }
  return shown;
}

std::map<uint32_t, double> gradient_of(const Trace& trace, const Wish& wish) {
  std::vector<double> slopes(std::max(wish.terms[0].node, wish.terms[1].node) + 1);
  for (const Wish::Term& term : wish.terms) slopes[term.node] += term.factor;
  std::map<uint32_t, double> gradient;
  for (NodeId id = slopes.size() - 1; id != kNoNode; --id) {
    const Node& node = trace.nodes[id];
    if (slopes[id] == 0 || !std::isfinite(slopes[id])) continue;
    if (node.datum != kNoDatum) gradient[node.datum] += slopes[id];
    if (node.kind == Node::Kind::Other || (wish.is_straight && node.is_curved)) continue;
    for (const Edge& edge : trace.edges_of(node))
      if (edge.is_smooth) slopes[edge.from] += slopes[id] * edge.slope;
  }
  std::erase_if(gradient, [](const auto& entry) { return entry.second == 0; });
  return gradient;
}

std::vector<bool> nodes_behind(const Trace& trace, std::span<const NodeId> nodes) {
  std::vector<bool> is_behind(trace.nodes.size());
  for (const NodeId node : nodes) is_behind[node] = true;
  for (NodeId id = trace.nodes.size() - 1; id != kNoNode; --id)
    for (const Edge& edge : trace.edges_of(trace.nodes[id]))
      is_behind[edge.from] = is_behind[edge.from] || is_behind[id];
  return is_behind;
}

std::vector<uint32_t> loads_behind(const Trace& trace, std::span<const NodeId> nodes) {
  const std::vector<bool> is_behind = nodes_behind(trace, nodes);
  std::vector<bool> is_listed(trace.loads.size());
  std::vector<uint32_t> loads;
  for (NodeId id = trace.nodes.size() - 1; id != kNoNode; --id) {
    const Node& node = trace.nodes[id];
    if (!is_behind[id] || node.datum == kNoDatum) continue;
    const uint32_t load = trace.data[node.datum].load;
    if (!is_listed[load]) loads.push_back(load);
    is_listed[load] = true;
  }
  return loads;
}

}  // namespace spvshrink::exec::data_search
