// What the emitted nets show about recursion and size.
#include <algorithm>

#include "base/text.hpp"
#include "bend/passes/nets.hpp"

namespace warpfold::bend {
namespace {

constexpr std::size_t kMostNamesListed = 8;

/// The definition that a redex unfolds, or kUnreached. A wire there is what eta left of a call.
std::uint32_t callee_of(const net::Redex& redex) {
  const auto unfolds = [](net::Tree reference, net::Tree other) {
    return reference.kind == net::Kind::kReference &&
           (net::is_node(other.kind) || other.kind == net::Kind::kWire);
  };
  if (unfolds(redex.left, redex.right)) return redex.left.value;
  return unfolds(redex.right, redex.left) ? redex.right.value : net::kUnreached;
}

net::DefinitionGraph find_immediate_calls(const net::Book& book) {
  net::DefinitionGraph graph;
  for (const net::Definition& definition : book.definitions) {
    std::vector<std::uint32_t>& callees = graph.emplace_back();
    const net::Tree root = definition.net.root;
    if (root.kind == net::Kind::kReference) callees.push_back(root.value);
    for (const net::Redex& redex : definition.net.redexes) {
      if (callee_of(redex) != net::kUnreached) callees.push_back(callee_of(redex));
    }
  }
  return graph;
}

std::string describe_cycle(const net::Book& book, const std::vector<std::uint32_t>& members) {
  std::vector<std::string> labels;
  for (const std::uint32_t member : members) {
    const std::string& label = book.definitions[member].label;
    if (labels.size() <= kMostNamesListed && std::ranges::count(labels, label) == 0) {
      labels.push_back(label);
    }
  }
  if (labels.size() == 1) return concat("'", labels[0], "' calls itself");
  std::string text = concat("'", labels[0], "'");
  for (std::size_t i = 1; i < labels.size(); ++i) {
    text += i + 1 < labels.size() ? ", " : " and ";
    text += i == kMostNamesListed ? "others" : concat("'", labels[i], "'");
  }
  return text + " call each other";
}

}  // namespace

void check_recursion_cycles(Context& context, const net::Book& book) {
  if (!context.diagnostics.wants(Warning::kRecursionCycle)) return;
  const net::DefinitionGraph graph = find_immediate_calls(book);
  const net::CallOrder order = net::find_call_order(graph);
  std::vector<std::vector<std::uint32_t>> members(graph.size());
  for (std::uint32_t i = 0; i < graph.size(); ++i) members[order.component[i]].push_back(i);

  const Optimisations& switches = context.optimisations;
  const bool arms_are_lazy =
      switches.float_combinators && switches.linearize_matches == MatchLinearization::kFull;
  for (std::uint32_t i = 0; i < graph.size(); ++i) {
    const std::vector<std::uint32_t>& group = members[order.component[i]];
    if (group[0] != i || !order.is_on_cycle[i]) continue;
    context.diagnostics.warn(
        Warning::kRecursionCycle, context.program.definitions[i].span,
        concat(describe_cycle(book, group), " at once, which never ends; ",
               arms_are_lazy
                   ? "put the call in an arm of an 'if', 'switch' or 'match'"
                   : "arms are lazy only with -Olinearize-matches and -Ofloat-combinators"));
  }
}

void check_net_sizes(Context& context, const net::Book& book, std::size_t limit) {
  for (std::size_t i = 0; i < book.definitions.size(); ++i) {
    const net::Definition& definition = book.definitions[i];
    const std::size_t size = definition.net.nodes.size();
    if (size <= limit) continue;
    context.diagnostics.error(
        context.program.definitions[i].span,
        concat("'", definition.label, "' has a net of ", size, " nodes, and HVM2 takes ", limit,
               "; split it, or pass -Ono-check-net-size"));
  }
}

void mark_parallel_calls(net::Book& book) {
  const std::vector<std::uint32_t> cycle = net::find_call_order(net::find_mentions(book)).component;
  std::vector<std::uint32_t> calls(book.definitions.size());
  for (std::size_t i = 0; i < book.definitions.size(); ++i) {
    std::vector<net::Redex*> recursive;
    for (net::Redex& redex : book.definitions[i].net.redexes) {
      if (redex.left.kind != net::Kind::kReference || cycle[redex.left.value] != cycle[i]) continue;
      recursive.push_back(&redex);
      ++calls[redex.left.value];
    }
    for (net::Redex* redex : recursive) redex->marked |= calls[redex->left.value] > 1;
    for (const net::Redex* redex : recursive) calls[redex->left.value] = 0;
  }
}

}  // namespace warpfold::bend
