#include "net/reference_net.hpp"

#include <cstdio>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "net/print.hpp"
#include "net/reference_numbers.hpp"

namespace warpfold::net::testing {
namespace {

std::vector<bool> unsafe_definitions(const Book& book) {
  std::vector<bool> unsafe(book.definitions.size());
  const auto taints = [&](Tree tree) {
    return tree.kind == Kind::kDup || (tree.kind == Kind::kReference && unsafe[tree.value]);
  };
  for (std::vector<bool> before; before != unsafe;) {
    before = unsafe;
    for (std::size_t index = 0; index < unsafe.size(); ++index) {
      const Net& net = book.definitions[index].net;
      bool found = taints(net.root);
      for (const Node& node : net.nodes) found |= taints(node.left) || taints(node.right);
      for (const Redex& redex : net.redexes) found |= taints(redex.left) || taints(redex.right);
      unsafe[index] = found;
    }
  }
  return unsafe;
}

class Evaluator {
 public:
  explicit Evaluator(const Book& book) : book_(book), unsafe_(unsafe_definitions(book)) {}

  Evaluation run(std::uint64_t most_interactions) {
    const Tree root = new_wire();
    call(book_.main, root);
    evaluation_.interactions = 1;
    while (!served_first_.empty() || !served_last_.empty()) {
      if (evaluation_.interactions++ >= most_interactions) return evaluation_;
      std::vector<Node>& stack = served_first_.empty() ? served_last_ : served_first_;
      const Node redex = stack.back();
      stack.pop_back();
      interact(redex.left, redex.right);
    }
    evaluation_.finished = true;
    if (evaluation_.succeeded()) evaluation_.result = print(root);
    return evaluation_;
  }

 private:
  Tree new_wire() {
    wires_.emplace_back();
    return {Kind::kWire, static_cast<std::uint32_t>(wires_.size() - 1)};
  }

  Tree new_node(Kind kind, Tree left, Tree right) {
    nodes_.push_back({left, right});
    return {kind, static_cast<std::uint32_t>(nodes_.size() - 1)};
  }

  Tree resolve(Tree tree) const {
    while (tree.kind == Kind::kWire && wires_[tree.value]) tree = *wires_[tree.value];
    return tree;
  }

  void link(Tree a, Tree b) {
    // As in HVM2. It decides the order within a redex, and so may change the count.
    if (a.kind != Kind::kWire && b.kind == Kind::kWire) std::swap(a, b);
    a = resolve(a);
    b = resolve(b);
    if (b.kind < a.kind) std::swap(a, b);
    if (a.kind == Kind::kWire) {
      if (a != b) wires_[a.value] = b;
      return;
    }
    const bool calls = a.kind == Kind::kReference && is_node(b.kind);
    const bool computes = a.kind == Kind::kNumber && b.kind >= Kind::kOperator;
    const bool commutes = is_node(a.kind) && a.kind != b.kind;
    (calls || computes || commutes ? served_last_ : served_first_).push_back({a, b});
  }

  /// `a` has the lesser kind.
  void interact(Tree a, Tree b) {
    if (!is_node(b.kind)) return;
    const auto [left, right] = nodes_[b.value];
    if (a.kind == Kind::kReference && b.kind != Kind::kDup) {
      call(a.value, b);
    } else if (a.kind == Kind::kReference && unsafe_[a.value] &&
               !book_.definitions[a.value].copies_by_name) {
      evaluation_.copies_unsafe_reference = true;
    } else if (a.kind == Kind::kNumber && b.kind == Kind::kOperator) {
      operate(a, left, right);
    } else if (a.kind == Kind::kNumber && b.kind == Kind::kSwitch) {
      choose(payload_of(a.value), left, right);
    } else if (!is_node(a.kind)) {
      link(a, left);
      link(a, right);
    } else if (a.kind == b.kind) {
      link(nodes_[a.value].left, left);
      link(nodes_[a.value].right, right);
    } else {
      const Tree w = new_wire();
      const Tree x = new_wire();
      const Tree y = new_wire();
      const Tree z = new_wire();
      const Node other = nodes_[a.value];
      link(new_node(b.kind, w, x), other.left);
      link(new_node(b.kind, y, z), other.right);
      link(new_node(a.kind, w, y), left);
      link(new_node(a.kind, x, z), right);
    }
  }

  void call(std::uint32_t definition, Tree argument) {
    const Net& net = book_.definitions[definition].net;
    const std::size_t first_node = nodes_.size();
    const std::size_t first_wire = wires_.size();
    const auto moved = [&](Tree tree) {
      if (tree.kind == Kind::kWire) tree.value += first_wire;
      if (is_node(tree.kind)) tree.value += first_node;
      return tree;
    };
    wires_.resize(first_wire + net.wire_count);
    for (const Node& node : net.nodes) nodes_.push_back({moved(node.left), moved(node.right)});
    for (const Redex& redex : net.redexes) link(moved(redex.left), moved(redex.right));
    link(moved(net.root), argument);
  }

  void operate(Tree number, Tree operand, Tree result) {
    if (operand.kind != Kind::kNumber) {
      link(operand, new_node(Kind::kOperator, number, result));
    } else if (const std::optional<Number> value = reference_combine(number.value, operand.value)) {
      link({Kind::kNumber, *value}, result);
    } else {
      evaluation_.divides_by_zero = true;
    }
  }

  void choose(uint32 value, Tree arms, Tree result) {
    const Tree eraser{Kind::kEraser, 0};
    if (value == 0) return link(arms, new_node(Kind::kCon, result, eraser));
    const Tree predecessor{Kind::kNumber, make_number(NumberKind::kU24, value - 1)};
    link(arms, new_node(Kind::kCon, eraser, new_node(Kind::kCon, predecessor, result)));
  }

  std::string print(Tree root) const {
    struct Piece {
      const char* text;  ///< Or null, for `tree`.
      Tree tree;
    };
    std::string text;
    std::map<std::uint32_t, std::size_t> names;
    for (std::vector<Piece> pieces{{nullptr, root}}; !pieces.empty();) {
      const Piece piece = pieces.back();
      pieces.pop_back();
      const Tree tree = resolve(piece.tree);
      if (piece.text != nullptr) {
        text += piece.text;
      } else if (tree.kind == Kind::kWire) {
        char name[24];
        std::snprintf(name, sizeof name, "v%zx",
                      names.emplace(tree.value, names.size()).first->second);
        text += name;
      } else if (tree.kind == Kind::kReference) {
        text += "@" + book_.definitions[tree.value].name;
      } else if (tree.kind == Kind::kEraser) {
        text += "*";
      } else if (tree.kind == Kind::kNumber) {
        text += print_number(tree.value);
      } else {
        text += tree.kind == Kind::kOperator ? "$" : tree.kind == Kind::kSwitch ? "?" : "";
        text += tree.kind == Kind::kDup ? "{" : "(";
        pieces.push_back({tree.kind == Kind::kDup ? "}" : ")", {}});
        pieces.push_back({nullptr, nodes_[tree.value].right});
        pieces.push_back({" ", {}});
        pieces.push_back({nullptr, nodes_[tree.value].left});
      }
    }
    return text;
  }

  const Book& book_;
  std::vector<bool> unsafe_;
  std::vector<Node> nodes_;
  std::vector<std::optional<Tree>> wires_;  ///< What the end that arrived first was joined to.
  std::vector<Node> served_first_;
  std::vector<Node> served_last_;
  Evaluation evaluation_;
};

}  // namespace

std::string Evaluation::outcome() const {
  if (!finished) return "unfinished";
  return result + (divides_by_zero ? "<division by zero>" : "") +
         (copies_unsafe_reference ? "<copy of an unsafe reference>" : "");
}

Evaluation evaluate(const Book& book, std::uint64_t most_interactions) {
  return Evaluator(book).run(most_interactions);
}

}  // namespace warpfold::net::testing
