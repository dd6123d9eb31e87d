#pragma once

#include <algorithm>

#include "support/grouped.h"

namespace spvshrink {

constexpr uint32_t kNoComponent = ~uint32_t{0};

// Tarjan's algorithm. Gives each node the number of its strongly connected component, or kNoComponent if no start
// reaches it. An edge never leads to a higher number; apart from that, earlier starts get lower numbers.
inline std::vector<uint32_t> strong_components(const Grouped<uint32_t>& edges, std::span<const uint32_t> starts) {
  std::vector<uint32_t> component(edges.keys(), kNoComponent);
  std::vector<uint32_t> visit(edges.keys());
  std::vector<uint32_t> lowest(edges.keys());
  std::vector<uint32_t> open;
  std::vector<std::pair<uint32_t, size_t>> path;  // Each node with the number of edges followed from it.
  uint32_t visits = 0;
  uint32_t components = 0;
  const auto enter = [&](uint32_t node) {
    visit[node] = lowest[node] = ++visits;
    open.push_back(node);
    path.emplace_back(node, 0);
  };
  for (const uint32_t start : starts) {
    if (visit[start] == 0) enter(start);
    while (!path.empty()) {
      const uint32_t node = path.back().first;
      if (path.back().second < edges[node].size()) {
        const uint32_t next = edges[node][path.back().second++];
        if (visit[next] == 0) {
          enter(next);
        } else if (component[next] == kNoComponent) {
          lowest[node] = std::min(lowest[node], visit[next]);
        }
        continue;
      }
      path.pop_back();
      if (!path.empty()) lowest[path.back().first] = std::min(lowest[path.back().first], lowest[node]);
      if (lowest[node] != visit[node]) continue;
      for (; component[node] == kNoComponent; open.pop_back()) component[open.back()] = components;
      ++components;
    }
  }
  return component;
}

}  // namespace spvshrink
