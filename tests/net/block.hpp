// The body of one definition of a generated program, with typed variables.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "net/book.hpp"
#include "net/mentions.hpp"
#include "net/optimise/rebuild.hpp"

namespace warpfold::net::testing {

struct Type {
  enum Form : std::uint8_t {
    kU24,
    kI24,
    kF24,
    kList,     ///< Of u24.
    kTree,     ///< With a u24 in each leaf.
    kFormula,  ///< From u24 to u24, without a DUP, so that it may be copied.
    kClosure,  ///< From u24 to u24, and never copied.
    kPair,
  };

  Form form = kU24;
  std::vector<Type> parts = {};

  bool operator==(const Type&) const = default;

  bool is_number() const { return form <= kF24; }
  NumberKind number_kind() const { return static_cast<NumberKind>(form + 1); }
  bool is_copyable() const {
    return form == kPair ? parts[0].is_copyable() && parts[1].is_copyable() : form != kClosure;
  }
};

struct Variable {
  Type type;
  Tree source;
  /// Less than the first argument of the function being defined, which may so be called on it.
  bool is_smaller = false;
  bool is_in_scope = true;
  std::vector<Tree> uses = {};

  bool is_usable() const { return is_in_scope && (uses.empty() || type.is_copyable()); }
};

/// Every tree that a method gives must be used exactly once.
class Block {
 public:
  std::vector<Variable> variables;

  Tree wire() {
    bindings_.emplace_back();
    return net_.add_wire();
  }

  Tree node(Kind kind, Tree left, Tree right) { return net_.add_node(kind, left, right); }

  /// (a (b (c last))): a lambda, an application or a tuple.
  Tree chain(const std::vector<Tree>& items, Tree last, Kind kind = Kind::kCon) {
    for (auto item = items.rbegin(); item != items.rend(); ++item) last = node(kind, *item, last);
    return last;
  }

  void link(Tree left, Tree right, bool marked = false) {
    left = follow(left, bindings_);
    right = follow(right, bindings_);
    if (right.kind == Kind::kWire) std::swap(left, right);
    if (left.kind == Kind::kWire) {
      bindings_[left.value] = right;
    } else {
      net_.redexes.push_back({left, right, marked});
    }
  }

  Tree apply(Tree function, const std::vector<Tree>& arguments, bool marked = false) {
    const Tree result = wire();
    link(function, chain(arguments, result), marked);
    return result;
  }

  /// A literal operand goes into the operator, as in Bend's output.
  Tree operate(Tree left, NumberKind op, Tree right) {
    using enum NumberKind;
    const Tree result = wire();
    const auto step = [&](Number number, Tree next) {
      return node(Kind::kOperator, {Kind::kNumber, number}, next);
    };
    const bool commutes = op == kAdd || op == kMultiply || op == kEqual || op == kNotEqual;
    const bool has_flip = op == kSubtract || op == kDivide || op == kRemainder;
    if (left.kind == Kind::kNumber) {
      link(right, step(make_number(op, payload_of(left.value)), result));
    } else if (right.kind == Kind::kNumber && (commutes || has_flip)) {
      const auto flipped = static_cast<NumberKind>(static_cast<int>(op) + has_flip);
      link(left, step(make_number(flipped, payload_of(right.value)), result));
    } else {
      const Tree second = node(Kind::kOperator, right, result);
      link(left, step(make_number(kSymbol, static_cast<uint32>(op)), second));
    }
    return result;
  }

  Tree cast(Tree value, NumberKind to) {
    const Tree result = wire();
    const Tree symbol{Kind::kNumber, make_number(NumberKind::kSymbol, static_cast<uint32>(to))};
    link(value, node(Kind::kOperator, symbol, result));
    return result;
  }

  Tree use(std::size_t variable) { return variables[variable].uses.emplace_back(wire()); }

  /// A copy of a net that has no redexes.
  Tree graft(Net net) {
    for_each_tree(net, [&](Tree& tree) {
      if (tree.kind == Kind::kWire) tree.value += net_.wire_count;
      if (is_node(tree.kind)) tree.value += net_.nodes.size();
    });
    net_.nodes.insert(net_.nodes.end(), net.nodes.begin(), net.nodes.end());
    bindings_.resize(net_.wire_count += net.wire_count);
    return net.root;
  }

  /// Copies or erases each variable where it is bound.
  Net finish(Tree root) {
    for (Variable& variable : variables) {
      const Tree last = variable.uses.empty() ? Tree{} : variable.uses.back();
      if (!variable.uses.empty()) variable.uses.pop_back();
      link(variable.source, chain(variable.uses, last, Kind::kDup));
    }
    net_.root = root;
    return rebuild(net_, bindings_);
  }

 private:
  Net net_;
  Bindings bindings_;
};

}  // namespace warpfold::net::testing
