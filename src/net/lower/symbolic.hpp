// A net at compile time. Some of its leaves are ports that will be known only when the code runs.
#pragma once

#include <optional>
#include <vector>

#include "net/lower/survey.hpp"

namespace warpfold::net::lower {

struct Term {
  enum Sort : uint8 { kWire, kNode, kConstant, kValue };

  Sort sort = kConstant;
  uint64 value = kEraserPort;  ///< The index of a wire or a node, a Port, or a slot.

  bool operator==(const Term&) const = default;

  bool is_known() const { return sort == kConstant || sort == kValue; }
  bool is_eraser() const { return *this == Term{}; }
  bool is_number() const { return sort == kConstant && net::is_number(value); }
  bool is_reference() const { return sort == kConstant && tag_of(value) == Tag::kReference; }
};

inline Term constant(Port port) { return {Term::kConstant, port}; }

struct SymbolicNode {
  Tag tag;
  Term left;
  Term right;
  uint32 definition = kNoDefinition;  ///< With `index`, the node that it is a copy of.
  uint32 index = 0;
};

struct Pair {
  Term head;
  Term tree;
};

class SymbolicNet {
 public:
  /// Pairs to reduce, the last first.
  std::vector<Pair> active;

  std::size_t wire_count() const { return wires_.size(); }
  std::size_t size() const { return wires_.size() + nodes_.size(); }

  Term add_wire();
  Term add_node(const SymbolicNode& node);
  Term add_pair(Term left, Term right) { return add_node({Tag::kCon, left, right}); }

  /// `(first (second ... last))`
  Term add_spine(const std::vector<Term>& terms, Term last);

  /// Adds a copy of the definition's redexes to `active`, and returns a copy of its root.
  Term add_copy(const Net& net, uint32 definition, const Program& program);

  Term resolve(Term term) const;

  /// Both children are resolved.
  SymbolicNode node(Term term) const;
  bool is(Term term, Tag tag) const {
    return term.sort == Term::kNode && nodes_[term.value].tag == tag;
  }

  /// The operator of `$([op] $(b r))`, or zero for any other node.
  uint32 binary_operator(const SymbolicNode& node) const;

  /// The first term down the right side that is not a CON node.
  Term rightmost(Term term) const;

  /// Puts `term` at the other end of the open wire.
  void bind(Term wire, Term term);

  /// Sets the pair aside until the open wire is bound. False if a pair waits at its other end.
  bool wait(Term wire, Pair pair);

  /// Those that are set aside, by wire.
  std::vector<std::pair<Term, Pair>> waiting();
  void stop_waiting(Term wire) { wires_[wire.value].waiter.reset(); }

  /// Calls `visit` with the term and everything below it, resolved.
  template <class Visit>
  void walk(Term term, const Visit& visit) const {
    std::vector<Term> stack;
    while (true) {
      term = resolve(term);
      visit(term);
      if (term.sort == Term::kNode) {
        stack.push_back(nodes_[term.value].right);
        term = nodes_[term.value].left;
      } else if (stack.empty()) {
        return;
      } else {
        term = stack.back();
        stack.pop_back();
      }
    }
  }

  /// The open wires that have just one end in the tree.
  std::vector<Term> loose_wires(Term term) const;

  /// The constructor and the fields, if the term is data that the survey knows.
  std::optional<std::pair<uint32, std::vector<Term>>> as_data(Term term,
                                                              const Survey& survey) const;

 private:
  struct Wire {
    std::optional<Term> bound;
    std::optional<Pair> waiter;
  };

  std::vector<Wire> wires_;
  std::vector<SymbolicNode> nodes_;
  std::vector<uint64> watched_;  // Includes wires that no longer have a waiter.
};

}  // namespace warpfold::net::lower
