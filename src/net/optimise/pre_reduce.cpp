#include "net/optimise/pre_reduce.hpp"

#include <utility>

#include "net/mentions.hpp"
#include "net/optimise/rebuild.hpp"
#include "net/safety.hpp"
#include "warpfold/device/net/arithmetic.hpp"

namespace warpfold::net {
namespace {

// Enough to open constructors, wrappers and small helpers, and to fold what their arguments allow.
constexpr int kMostInteractions = 256;
constexpr std::size_t kLargestUnfolded = 32;
constexpr std::size_t kMostGrowth = 64;

std::size_t size_of(const Net& net) { return net.nodes.size() + net.redexes.size(); }

bool may_divide_by_zero(const Net& net) {
  bool found = false;
  for_each_tree(net, [&](Tree tree) {
    if (tree.kind != Kind::kNumber) return;
    const uint32 payload = payload_of(tree.value);
    const bool is_symbol = kind_of(tree.value) == NumberKind::kSymbol;
    const auto op = is_symbol ? static_cast<NumberKind>(payload) : kind_of(tree.value);
    found |= divides_by_zero(NumberKind::kU24, op, is_symbol ? 0 : payload, 0);
  });
  return found;
}

/// Reduces a copy of one definition's net.
class Reducer {
 public:
  Reducer(const Book& book, const Definition& definition, const std::vector<bool>& is_on_cycle,
          const std::vector<std::uint32_t>& distances_to_dup)
      : book_(book),
        label_(definition.label),
        is_on_cycle_(is_on_cycle),
        distances_to_dup_(distances_to_dup),
        net_(definition.net),
        bindings_(net_.wire_count),
        pending_(net_.redexes.rbegin(), net_.redexes.rend()) {
    net_.redexes.clear();
  }

  /// What is left of each redex takes its place, so the order of the work that remains is kept.
  Net run() && {
    for (int budget = kMostInteractions; !pending_.empty();) {
      Redex redex = pending_.back();
      pending_.pop_back();
      redex.left = follow(redex.left, bindings_);
      redex.right = follow(redex.right, bindings_);
      const auto [low, high] = redex.left.kind <= redex.right.kind
                                   ? std::pair(redex.left, redex.right)
                                   : std::pair(redex.right, redex.left);
      if (low.kind == Kind::kWire) {
        if (low != high) bindings_[low.value] = high;
      } else if (budget > 0 && interact(low, high)) {
        --budget;
      } else {
        net_.redexes.push_back(redex);
      }
    }
    return rebuild(net_, std::move(bindings_));
  }

 private:
  void link(Tree left, Tree right) { pending_.push_back({left, right}); }

  /// `low` has the lesser kind. Returns false to leave the pair for the run.
  bool interact(Tree low, Tree high) {
    if (!is_node(high.kind)) return true;
    const Node node = net_.nodes[high.value];
    if (is_node(low.kind)) {
      if (low.kind != high.kind) return false;
      link(net_.nodes[low.value].right, node.right);
      link(net_.nodes[low.value].left, node.left);
      return true;
    }
    if (low.kind == Kind::kReference) {
      if (high.kind != Kind::kDup) return unfold(low.value, high);
      if (distances_to_dup_[low.value] != kUnreached) return false;
    }
    if (low.kind == Kind::kNumber && high.kind == Kind::kOperator) return operate(low, high);
    if (low.kind == Kind::kNumber && high.kind == Kind::kSwitch) return choose(low.value, node);
    link(low, node.right);
    link(low, node.left);
    return true;
  }

  bool operate(Tree number, Tree operation) {
    Node& node = net_.nodes[operation.value];
    node.left = follow(node.left, bindings_);
    if (node.left.kind != Kind::kNumber) {
      link(std::exchange(node.left, number), operation);
      return true;
    }
    Number result = 0;
    if (!combine(number.value, node.left.value, result)) return false;
    // Text can spell only one NaN, and the payload of another can still show in a result.
    if (kind_of(result) == NumberKind::kF24 && make_f24(widen_f24(payload_of(result))) != result) {
      return false;
    }
    link({Kind::kNumber, result}, node.right);
    return true;
  }

  bool choose(Number number, Node node) {
    const uint32 value = payload_of(number);
    if (value == 0) {
      link(node.left, net_.add_node(Kind::kCon, node.right, {}));
      return true;
    }
    if (!grow(1)) return false;
    const Tree call = net_.add_node(Kind::kCon, {Kind::kNumber, make_u24(value - 1)}, node.right);
    link(node.left, net_.add_node(Kind::kCon, {}, call));
    return true;
  }

  bool unfold(std::uint32_t index, Tree argument) {
    const Definition& callee = book_.definitions[index];
    if (is_on_cycle_[index] || size_of(callee.net) > kLargestUnfolded) return false;
    if (callee.label != label_ && may_divide_by_zero(callee.net)) return false;
    if (!grow(size_of(callee.net))) return false;

    Net copy = callee.net;
    for_each_tree(copy, [&](Tree& tree) {
      if (tree.kind == Kind::kWire) tree.value += net_.wire_count;
      if (is_node(tree.kind)) tree.value += net_.nodes.size();
    });
    net_.nodes.insert(net_.nodes.end(), copy.nodes.begin(), copy.nodes.end());
    net_.wire_count += copy.wire_count;
    bindings_.resize(net_.wire_count);
    // The arguments go in first, so that the callee's own redexes find them.
    pending_.insert(pending_.end(), copy.redexes.rbegin(), copy.redexes.rend());
    link(copy.root, argument);
    return true;
  }

  bool grow(std::size_t size) {
    if (growth_ + size > kMostGrowth) return false;
    growth_ += size;
    return true;
  }

  const Book& book_;
  const std::string& label_;
  const std::vector<bool>& is_on_cycle_;
  const std::vector<std::uint32_t>& distances_to_dup_;
  Net net_;
  Bindings bindings_;
  std::vector<Redex> pending_;
  std::size_t growth_ = 0;
};

/// The definitions whose references may come to meet a DUP: all that are not plainly called.
std::vector<std::uint32_t> find_copyable(const Book& book) {
  std::vector<std::uint32_t> copyable;
  const auto note = [&](Tree tree) {
    if (tree.kind == Kind::kReference) copyable.push_back(tree.value);
  };
  const auto calls = [](Tree tree) { return is_node(tree.kind) && tree.kind != Kind::kDup; };
  for (const Definition& definition : book.definitions) {
    note(definition.net.root);
    for (const Node& node : definition.net.nodes) {
      note(node.left);
      note(node.right);
    }
    for (const Redex& redex : definition.net.redexes) {
      if (!calls(redex.right)) note(redex.left);
      if (!calls(redex.left)) note(redex.right);
    }
  }
  return copyable;
}

/// To mention an unsafe definition is not enough, since that may be unsafe only through this one.
bool leads_to_dup(const Net& net, std::uint32_t distance,
                  const std::vector<std::uint32_t>& distances) {
  bool found = false;
  for_each_tree(net, [&](Tree tree) {
    found |= tree.kind == Kind::kDup ||
             (tree.kind == Kind::kReference && distances[tree.value] < distance);
  });
  return found;
}

}  // namespace

void pre_reduce(Book& book) {
  const DefinitionGraph mentions = find_mentions(book);
  const CallOrder order = find_call_order(mentions);
  const std::vector<std::uint32_t> to_dup = find_distances_to_dup(book);
  const std::vector<std::uint32_t> from_copyable = find_distances(mentions, find_copyable(book));

  for (const std::uint32_t index : order.callees_first) {
    Definition& definition = book.definitions[index];
    if (definition.net.redexes.empty()) continue;
    Net reduced = Reducer(book, definition, order.is_on_cycle, to_dup).run();
    const bool must_stay_unsafe = to_dup[index] != kUnreached && from_copyable[index] != kUnreached;
    if (!must_stay_unsafe || leads_to_dup(reduced, to_dup[index], to_dup)) {
      definition.net = std::move(reduced);
    }
  }
}

}  // namespace warpfold::net
