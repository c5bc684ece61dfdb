#include "net/mentions.hpp"

#include <algorithm>
#include <utility>

namespace warpfold::net {
namespace {

/// The definitions in the order in which a depth-first walk leaves them.
std::vector<std::uint32_t> post_order(const DefinitionGraph& graph) {
  std::vector<std::uint32_t> order;
  std::vector<bool> seen(graph.size());
  std::vector<std::pair<std::uint32_t, std::size_t>> path;
  const auto enter = [&](std::uint32_t definition) {
    if (!seen[definition]) path.emplace_back(definition, 0);
    seen[definition] = true;
  };
  for (std::uint32_t start = 0; start < graph.size(); ++start) {
    for (enter(start); !path.empty();) {
      auto& [definition, edges_taken] = path.back();
      if (edges_taken < graph[definition].size()) {
        enter(graph[definition][edges_taken++]);
      } else {
        order.push_back(definition);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace

DefinitionGraph find_mentions(const Book& book) {
  DefinitionGraph graph(book.definitions.size());
  for (std::size_t index = 0; index < graph.size(); ++index) {
    for_each_tree(book.definitions[index].net, [&](Tree tree) {
      if (tree.kind == Kind::kReference) graph[index].push_back(tree.value);
    });
  }
  return graph;
}

DefinitionGraph reversed(const DefinitionGraph& graph) {
  DefinitionGraph result(graph.size());
  for (std::uint32_t from = 0; from < graph.size(); ++from) {
    for (const std::uint32_t to : graph[from]) result[to].push_back(from);
  }
  return result;
}

std::vector<std::uint32_t> find_distances(const DefinitionGraph& graph,
                                          std::span<const std::uint32_t> starts) {
  std::vector<std::uint32_t> distances(graph.size(), kUnreached);
  std::vector<std::uint32_t> queue;
  const auto reach = [&](std::uint32_t definition, std::uint32_t distance) {
    if (distances[definition] != kUnreached) return;
    distances[definition] = distance;
    queue.push_back(definition);
  };
  for (const std::uint32_t start : starts) reach(start, 0);
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::uint32_t from = queue[next];
    for (const std::uint32_t to : graph[from]) reach(to, distances[from] + 1);
  }
  return distances;
}

// Kosaraju's method: in this order, a walk from a new start finds one strongly connected component.
CallOrder find_call_order(const DefinitionGraph& graph) {
  std::vector<std::uint32_t> starts = post_order(reversed(graph));
  std::reverse(starts.begin(), starts.end());

  CallOrder result{{}, std::vector<bool>(graph.size()), std::vector(graph.size(), kUnreached)};
  std::vector<std::uint32_t>& order = result.callees_first;
  std::vector<std::uint32_t>& component = result.component;
  for (const std::uint32_t start : starts) {
    if (component[start] != kUnreached) continue;
    component[start] = start;
    order.push_back(start);
    for (std::size_t next = order.size() - 1; next < order.size(); ++next) {
      for (const std::uint32_t to : graph[order[next]]) {
        if (component[to] == kUnreached) {
          component[to] = start;
          order.push_back(to);
        }
        if (component[to] == start) result.is_on_cycle[to] = true;
      }
    }
  }
  return result;
}

}  // namespace warpfold::net
