// What instructions do with ports that they did not expect. Each returns quickly, and may leave
// redexes in the worker's bag.
#pragma once

#include "warpfold/device/net/rules.hpp"

namespace warpfold::net {

/// Reduces a bounded number of the redexes that are not calls. That is usually all that applying,
/// copying or erasing a closure needs, and it saves suspending the function.
WARPFOLD_NET_CALLED void reduce_briefly(Worker& worker) {
#ifdef WARPFOLD_NET_KERNEL
  // A lane is slow, so it leaves long copies for many to share.
  for (const uint64 end = worker.interactions + 4 * kMostCells;
       worker.interactions < end && worker.bag.early != 0;) {
#else
  for (int32 budget = 512; budget > 0 && worker.bag.early != 0; --budget) {
#endif
    interact(worker, pop_redex(worker, worker.bag.early));
  }
}

WARPFOLD_NET_CALLED void step_link(Worker& worker, Port a, Port b) {
  link(worker, a, b);
  reduce_briefly(worker);
}

/// `* ~ port`, with no redex for each cell.
WARPFOLD_NET_CALLED void step_erase(Worker& worker, Port port) {
  Port branches[kMostBranches];
  uint32 branch_count = 0;
  branches[branch_count++] = port;
  for (int32 budget = kMostCells; branch_count != 0; --budget) {
    const Port tree = branches[--branch_count];
    if (!has_cell(tree) || budget <= 0 || branch_count + kMaxFields > kMostBranches) {
      link(worker, kEraserPort, tree);
      continue;
    }
    const uint32 count = child_count_of(worker, tree);
    uint32 interactions = 1;
    for (uint32 index = count; index-- > 0;) {
      const Port child = cell_of(tree)[index];
      if (is_leaf(child)) {
        ++interactions;
      } else {
        branches[branch_count++] = child;
      }
    }
    worker.interactions += interactions;
    release_data(worker, tree, count);
  }
  reduce_briefly(worker);
}

/// Returns one copy, and leaves the other in `results[1]`.
WARPFOLD_NET_CALLED Port step_copy(Worker& worker, Port port) {
  const PortPair copies = copy_tree(worker, port);
  reduce_briefly(worker);
  worker.results[1] = resolve(worker, copies.right);
  return resolve(worker, copies.left);
}

WARPFOLD_NET_CALLED PortPair step_split(Worker& worker, Port port) {
  const PortPair ends = {make_wire(worker), make_wire(worker)};
  step_link(worker, port, make_node(worker, Tag::kCon, ends.left, ends.right));
  return ends;
}

/// `a ~ $(b r)`, or if `symbol` is not zero `a ~ $(symbol $(b r))`. Returns r.
WARPFOLD_NET_CALLED Port step_operate(Worker& worker, Port a, Number symbol, Port b, uint32 label) {
  Number left = number_in(a);
  if (left != 0 && number_in(b) != 0) {
    if (symbol != 0) left = static_cast<Number>(combine_or_fail(worker, left, symbol, label));
    return combine_or_fail(worker, left, number_in(b), label);
  }
  const Port result = make_wire(worker);
  Port node = make_node(worker, Tag::kOperator, b, result, label);
  if (symbol != 0) node = make_node(worker, Tag::kOperator, symbol, node, label);
  step_link(worker, a, node);
  return resolve(worker, result);
}

/// Applies `scratch[0]` to the `count` ports after it.
WARPFOLD_NET_CALLED Port step_apply(Worker& worker, uint32 count) {
  Port function = resolve(worker, worker.scratch[0]);
  uint32 used = 0;
  while (used < count && tag_of(function) == Tag::kCon) {
    const PortPair lambda = take_node(worker, function);
    link(worker, lambda.left, worker.scratch[++used]);
    function = resolve(worker, lambda.right);
  }
  Port result = function;
  if (used < count) {
    result = make_wire(worker);
    Port rest = result;
    while (count > used) rest = make_node(worker, Tag::kCon, worker.scratch[count--], rest);
    link(worker, function, rest);
  }
  reduce_briefly(worker);
  return resolve(worker, result);
}

/// The shape of a constructor that the general rules made out of CON nodes, or zero with `found`
/// false. Only wires are changed.
WARPFOLD_NET_CALLED uint32 shape_of_nodes(Worker& worker, Port port, bool& found) {
  found = false;
  if (tag_of(port) != Tag::kCon) return 0;
  const auto child = [&worker](Port node, uint32 side) {
    return cell_of(node)[side] = resolve(worker, cell_of(node)[side]);
  };
  Port rest = child(port, 0);
  if (tag_of(rest) != Tag::kCon) return 0;
  const Number tag = number_in(child(rest, 0));
  if (kind_of(tag) != NumberKind::kU24) return 0;
  uint32 count = 0;
  for (rest = child(rest, 1); tag_of(rest) == Tag::kCon && count < kMaxFields; ++count) {
    rest = child(rest, 1);
  }
  found = tag_of(rest) == Tag::kWire && rest == child(port, 1);
  return make_shape(payload_of(tag), count);
}

}  // namespace warpfold::net
