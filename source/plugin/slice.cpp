#include "plugin/slice.h"

#include "analysis/dependence/dependency_graph.h"

namespace spvshrink::plugin {

std::vector<uint32_t> slice_positions(const ir::Context& context, std::span<const uint32_t> roots, SliceKind kind) {
  std::vector<ir::Index> subjects;
  for (const uint32_t root : roots) subjects.emplace_back(root);
  const auto& graph = context.get<analysis::DependencyGraph>();
  const analysis::Slice slice(graph, analysis::nodes_of(context, subjects),
                              kind.dependents ? analysis::Direction::Forward : analysis::Direction::Backward,
                              kind.with_control ? analysis::Follow::Needs : analysis::Follow::Values);
  std::vector<bool> reached(context.size());
  for (const analysis::Node node : slice.nodes())
    if (const analysis::NodeInfo info = graph.info(node); info.is_of_instruction()) reached[info.instruction] = true;
  std::vector<uint32_t> positions;
  for (const ir::Index index : context.instructions())
    if (reached[index]) positions.push_back(index);
  return positions;
}

}  // namespace spvshrink::plugin
