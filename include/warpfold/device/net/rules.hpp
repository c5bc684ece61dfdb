// The interaction rules, for every engine. None of them recurses.
#pragma once

#include "warpfold/device/net/arithmetic.hpp"
#include "warpfold/device/net/worker.hpp"

namespace warpfold::net {

struct PortPair {
  Port left;
  Port right;
};

/// The run goes on harmlessly until the worker next looks at its fuel.
WARPFOLD_NET_INLINE void fail(Worker& worker, Fault fault, uint32 culprit) {
  if (worker.fault == Fault::kNone) {
    worker.fault = fault;
    worker.culprit = culprit;
  }
  worker.fuel = -1;
#ifndef WARPFOLD_NET_KERNEL
  interrupt(worker);  // Compiled code uses no fuel, and a kernel looks for faults itself.
#endif
}

/// Follows the wires whose other end has arrived, and frees them.
WARPFOLD_NET_INLINE Port resolve(Worker& worker, Port port) {
  while (tag_of(port) == Tag::kWire) {
    const Port found = load_acquire(cell_of(port));
    if (found == kNoPort) break;
    release(worker, cell_of(port));
    port = found;
  }
  return port;
}

WARPFOLD_NET_INLINE PortPair take_node(Worker& worker, Port node) {
  Port* cell = cell_of(node);
  const PortPair children = {cell[0], cell[1]};
  release(worker, cell);
  return children;
}

WARPFOLD_NET_INLINE void push_redex(Worker& worker, Port& stack, Port a, Port b) {
  Port* cell = allocate(worker, kRedexClass);
  cell[0] = a;
  cell[1] = b;
  cell[2] = stack;
  stack = address_of(cell);
}

/// The left port's tag is not above the right one's.
WARPFOLD_NET_INLINE PortPair pop_redex(Worker& worker, Port& stack) {
  Port* cell = pointer_to(stack);
  const PortPair redex = {cell[0], cell[1]};
  stack = cell[2];
  release(worker, cell, kRedexClass);
  return redex;
}

/// If both are open wires, `b` is left in the cell of `a`. With a result as `a` and its destination
/// as `b`, a loop therefore builds no chain of wires.
WARPFOLD_NET_CALLED void link(Worker& worker, Port a, Port b) {
  while (true) {
    a = resolve(worker, a);
    b = resolve(worker, b);
    if (tag_of(a) > tag_of(b)) {
      const Port first = a;
      a = b;
      b = first;
    }
    if (tag_of(a) != Tag::kWire) break;
    const Port found = a == b ? kNoPort : exchange_shared(cell_of(a), b);
    if (a == b || found != kNoPort) release(worker, cell_of(a));
    if (found == kNoPort) return;
    a = found;
  }
  if (!has_cell(b)) {
    ++worker.interactions;
    return;
  }
  const auto rule = static_cast<uint32>((a == kEraserPort ? 0 : a & 7) * 8 + (b & 7));
  const bool late = (worker.code.late_rules >> rule & 1) != 0;
  push_redex(worker, late ? worker.bag.late : worker.bag.early, a, b);
}

WARPFOLD_NET_INLINE uint32 field_count_of(const Worker& worker, Port data) {
  return worker.code.constructors[label_of(data)].field_count;
}

WARPFOLD_NET_INLINE void release_data(Worker& worker, Port data, uint32 field_count) {
  if (field_count != 0) release(worker, cell_of(data), class_of_fields(field_count));
}

/// The nodes that a kData port stands for.
WARPFOLD_NET_CALLED Port expand_data(Worker& worker, Port data) {
  const Constructor constructor = worker.code.constructors[label_of(data)];
  const Port result = make_wire(worker);
  Port rest = result;
  for (uint32 field = constructor.field_count; field-- > 0;) {
    rest = make_node(worker, Tag::kCon, cell_of(data)[field], rest);
  }
  release_data(worker, data, constructor.field_count);
  return make_node(worker, Tag::kCon, make_node(worker, Tag::kCon, constructor.tag, rest), result);
}

/// The most cells that one step copies or erases, and the most branches that it puts off meanwhile.
/// The rest is left to the rules. A lane is slow and its warp waits, so it leaves more.
#ifdef WARPFOLD_NET_KERNEL
inline constexpr int32 kMostCells = 64;
#else
inline constexpr int32 kMostCells = 4096;
#endif
inline constexpr uint32 kMostBranches = 128;

WARPFOLD_NET_INLINE uint32 child_count_of(const Worker& worker, Port tree) {
  return tag_of(tree) == Tag::kData ? field_count_of(worker, tree) : 2;
}

/// Does `port ~ {left right}`. The tree commutes with the DUP here and now, the original serving as
/// one copy, up to a bound that keeps the step short.
class TreeCopier {
 public:
  WARPFOLD_NET_INLINE explicit TreeCopier(Worker& worker) : worker_(worker) {}

  WARPFOLD_NET_INLINE PortPair copy(Port port) {
    PortPair copies = {port, kNoPort};
    Place place = {&copies.left, &copies.right};
    for (int32 budget = kMostCells;; --budget) {
      const Port tree = *place.original = *place.copy = resolve(worker_, *place.original);
      if (tag_of(tree) == Tag::kWire) {
        copy_wire(place);
      } else if (!has_cell(tree) || tag_of(tree) == Tag::kDup || budget <= 0) {
        if (!is_copyable(tree)) leave_to_rules(place);
      } else if (copy_cell(tree, place)) {
        continue;
      }
      if (place_count_ == 0) break;
      place = places_[--place_count_];
    }
    while (wire_count_ > 0) leave_to_rules(wires_[--wire_count_]);
    return copies;
  }

 private:
  struct Place {
    Port* original;
    Port* copy;
  };
  static constexpr uint32 kMostWires = 12;

  WARPFOLD_NET_INLINE void leave_to_rules(Place place) {
    const Port tree = *place.original;
    *place.original = make_wire(worker_);
    *place.copy = make_wire(worker_);
    link(worker_, tree, make_node(worker_, Tag::kDup, *place.original, *place.copy));
  }

  /// Where both ends of a wire are in the tree, the two DUPs that would come along it cancel.
  WARPFOLD_NET_INLINE void copy_wire(Place place) {
    for (uint32 index = wire_count_; index-- > 0;) {
      if (*wires_[index].original != *place.original) continue;
      *wires_[index].copy = *place.copy = make_wire(worker_);
      wires_[index] = wires_[--wire_count_];
      return;
    }
    if (wire_count_ == kMostWires) return leave_to_rules(place);
    wires_[wire_count_++] = place;
  }

  /// True if `place` is now that of a child that is still to be copied.
  WARPFOLD_NET_INLINE bool copy_cell(Port tree, Place& place) {
    const uint32 count = child_count_of(worker_, tree);
    if (count == 0) return false;
    Port* from = cell_of(tree);
    Port* to = allocate(worker_, class_of_fields(count));
    *place.copy = make_port(tag_of(tree), to, label_of(tree));
    worker_.interactions += count;
    bool found = false;
    for (uint32 index = count; index-- > 0;) {
      if (is_copyable(to[index] = from[index])) continue;
      if (found && place_count_ == kMostBranches) {
        leave_to_rules(place);
      } else if (found) {
        places_[place_count_++] = place;
      }
      place = {from + index, to + index};
      found = true;
    }
    return found;
  }

  Worker& worker_;
  Place places_[kMostBranches];
  uint32 place_count_ = 0;
  Place wires_[kMostWires];
  uint32 wire_count_ = 0;
};

WARPFOLD_NET_CALLED PortPair copy_tree(Worker& worker, Port port) {
  return TreeCopier(worker).copy(port);
}

/// Makes a fresh copy of a definition, and links its root with `port`.
WARPFOLD_NET_CALLED void unfold(Worker& worker, uint32 definition, Port port) {
  if (worker.calls != nullptr) tally(worker, definition, 1);
  const Template& net = worker.code.templates[definition];
  const uint32 cell_count = net.wire_count + net.node_count;
  const uint32 table_class = class_of_frame(cell_count);
  Port* table_cell = allocate(worker, table_class);
  Port* table = table_cell + sizeof(Frame) / sizeof(Port);
  for (uint32 index = 0; index < cell_count; ++index) table[index] = make_wire(worker);
  const auto placed = [table](Port pattern) {
    if (is_leaf(pattern)) return pattern;
    const uint64 index = address_in(pattern);
    return pattern - index + table[index / 16];
  };

  const Port* root = worker.code.template_ports + net.start;
  const Port* sides = root + 1;
  const Port* children = sides + uint64{2} * net.redex_count;
  for (uint32 node = 0; node < net.node_count; ++node, children += 2) {
    Port* cell = cell_of(table[net.wire_count + node]);
    cell[0] = placed(children[0]);
    cell[1] = placed(children[1]);
  }
  for (uint32 redex = 0; redex < net.redex_count; ++redex, sides += 2) {
    link(worker, placed(sides[0]), placed(sides[1]));
  }
  link(worker, placed(*root), port);
  release(worker, table_cell, table_class);
}

WARPFOLD_NET_CALLED Port combine_or_fail(Worker& worker, Number a, Number b, uint32 label) {
  Number result = 0;
  if (combine(a, b, result)) return result;
  fail(worker, Fault::kDivisionByZero, label - 1);
  return kEraserPort;
}

/// `leaf` is a number, the eraser or a safe reference that meets a DUP.
WARPFOLD_NET_INLINE void meet_leaf(Worker& worker, Port leaf, Port node) {
  const Tag tag = tag_of(node);
  if (tag == Tag::kData) {
    const uint32 count = field_count_of(worker, node);
    for (uint32 field = 0; field < count; ++field) link(worker, leaf, cell_of(node)[field]);
    release_data(worker, node, count);
    return;
  }
  const auto [left, right] = take_node(worker, node);
  const auto number = static_cast<Number>(leaf);
  if (tag < Tag::kOperator || leaf == kEraserPort) {
    link(worker, leaf, left);
    link(worker, leaf, right);
  } else if (tag == Tag::kOperator) {
    if (is_number(left)) {
      link(worker, combine_or_fail(worker, number, static_cast<Number>(left), label_of(node)),
           right);
    } else {
      link(worker, left, make_node(worker, Tag::kOperator, leaf, right, label_of(node)));
    }
  } else if (payload_of(number) == 0) {
    link(worker, left, make_node(worker, Tag::kCon, right, kEraserPort));
  } else {
    const Port less = make_number(NumberKind::kU24, payload_of(number) - 1);
    const Port arguments = make_node(worker, Tag::kCon, less, right);
    link(worker, left, make_node(worker, Tag::kCon, kEraserPort, arguments));
  }
}

WARPFOLD_NET_INLINE void meet_nodes(Worker& worker, Port a, Port b) {
  const PortPair first = take_node(worker, a);
  const PortPair second = take_node(worker, b);
  if (tag_of(a) == tag_of(b)) {
    link(worker, first.left, second.left);
    link(worker, first.right, second.right);
    return;
  }
  const Port w = make_wire(worker);
  const Port x = make_wire(worker);
  const Port y = make_wire(worker);
  const Port z = make_wire(worker);
  link(worker, first.left, make_node(worker, tag_of(b), w, x, label_of(b)));
  link(worker, first.right, make_node(worker, tag_of(b), y, z, label_of(b)));
  link(worker, second.left, make_node(worker, tag_of(a), w, y, label_of(a)));
  link(worker, second.right, make_node(worker, tag_of(a), x, z, label_of(a)));
}

WARPFOLD_NET_INLINE bool is_call(PortPair redex) {
  return tag_of(redex.left) == Tag::kReference && tag_of(redex.right) != Tag::kDup;
}

/// Takes what `pop_redex` returns.
WARPFOLD_NET_CALLED void interact(Worker& worker, PortPair redex) {
  auto [a, b] = redex;
  ++worker.interactions;
  if (is_call(redex)) {
    unfold(worker, definition_of(a), b);
  } else if (is_copyable(a)) {
    meet_leaf(worker, a, b);
  } else if (tag_of(a) == Tag::kReference) {
    fail(worker, Fault::kUnsafeCopy, definition_of(a));
  } else if (tag_of(a) == Tag::kData && tag_of(b) == Tag::kDup) {
    const PortPair copies = copy_tree(worker, a);
    const PortPair ends = take_node(worker, b);
    link(worker, copies.left, ends.left);
    link(worker, copies.right, ends.right);
  } else {
    if (tag_of(a) == Tag::kData) a = expand_data(worker, a);
    if (tag_of(b) == Tag::kData) b = expand_data(worker, b);
    meet_nodes(worker, a, b);
  }
}

}  // namespace warpfold::net
