#include "net/lower/calls.hpp"

#include <algorithm>

namespace warpfold::net::lower {

CallReader::CallReader(Workshop& shop, Path& path)
    : shop_(shop), net_(path.net), pending_(path.pending) {
  for (const auto& [wire, pair] : path.net.waiting()) mark_results(pair.tree);
  for (const Pair& pair : pending_) {
    mark_results(pair.tree);
    if (!pair.head.is_reference()) continue;
    const Call call = spine_of_definition(pair);
    const Position root = shop_.directions.root(definition_of(pair.head.value));
    for (uint32 index = 0; index + 1 < call.terms.size(); ++index) {
      const Direction direction = shop_.directions.of(root, index);
      if (direction == Direction::kOut) mark_results(call.terms[index]);
    }
  }
}

void CallReader::mark_results(Term term) {
  std::vector<Term> stack = {net_.resolve(term)};
  while (!stack.empty()) {
    const Term next = stack.back();
    stack.pop_back();
    shop_.spend(1);
    if (next.sort == Term::kWire) produced_.insert(next.value);
    if (next.sort != Term::kNode) continue;
    const SymbolicNode node = net_.node(next);
    stack.push_back(node.right);
    const bool consumes = node.left.sort == Term::kNode && !net_.is(node.left, Tag::kCon);
    if (node.tag == Tag::kDup || (node.tag == Tag::kCon && consumes)) stack.push_back(node.left);
  }
}

bool CallReader::is_produced(Term term) const {
  return term.sort == Term::kWire && produced_.contains(term.value);
}

bool CallReader::is_matcher(Term term) const {
  if (term.is_reference()) return shop_.survey.is_matcher({}, leaf_tree(term.value));
  return net_.is(term, Tag::kCon) && net_.is(net_.node(term).left, Tag::kSwitch);
}

bool CallReader::looks_like_argument(Term term) const {
  if (net_.as_data(term, shop_.survey)) return true;
  const Term last = net_.rightmost(term);
  if (last.sort == Term::kWire && last != term) {
    // A lambda whose result comes from inside it.
    const std::vector<Term> loose = net_.loose_wires(term);
    if (std::ranges::find(loose, last) == loose.end()) return true;
  }
  return (last.is_known() && !last.is_eraser()) || is_produced(last);
}

Call CallReader::spine_of_definition(Pair pair) const {
  Call call = {Call::kDefinition, pair, {}, {}};
  const uint32 arity =
      shop_.directions.arity(shop_.directions.root(definition_of(pair.head.value)));
  Term rest = net_.resolve(pair.tree);
  // A match on the result stays with the caller, or each level of a recursion would add one.
  for (; net_.is(rest, Tag::kCon) && call.terms.size() < kMaxArguments &&
         call.terms.size() + 1 < arity + kMaxResults / 2;
       rest = net_.node(rest).right) {
    const Term left = net_.node(rest).left;
    if (call.terms.size() >= arity && is_matcher(left)) break;
    call.terms.push_back(left);
  }
  call.terms.push_back(rest);
  return call;
}

Port CallReader::leaf_for(Term term, Direction direction, bool within_arity) const {
  if (term.is_reference() && shop_.survey.is_lambda(definition_of(term.value))) return term.value;
  bool argument = direction == Direction::kIn;
  if (term.is_known() && !term.is_eraser()) {
    argument = true;
  } else if (term.sort == Term::kNode && !net_.is(term, Tag::kCon)) {
    argument &= net_.is(term, Tag::kDup);
  } else if (direction < Direction::kOut) {
    argument = within_arity || looks_like_argument(term);
  }
  return argument ? Signature::kArgument : Signature::kResult;
}

Call CallReader::read(Pair pair) const {
  Call call = {Call::kApply, pair, {}, {}};
  const SymbolicNode node = net_.node(pair.tree);
  if (pair.head.is_reference()) {
    call = spine_of_definition(pair);
    const Position root = shop_.directions.root(definition_of(pair.head.value));
    const uint32 arity = shop_.directions.arity(root);
    for (uint32 index = 0; index + 1 < call.terms.size(); ++index) {
      call.leaves.push_back(
          leaf_for(call.terms[index], shop_.directions.of(root, index), index < arity));
    }
  } else if (node.tag == Tag::kSwitch) {
    call.sort = Call::kSwitch;
  } else if (is_matcher(node.left)) {
    call.sort = Call::kMatch;
  } else if (!looks_like_argument(node.left)) {
    call.sort = Call::kSplit;
  } else {
    Term rest = pair.tree;
    for (; net_.is(rest, Tag::kCon) && call.terms.size() + 1 < kMaxArguments;
         rest = net_.node(rest).right) {
      const Term left = net_.node(rest).left;
      if (is_matcher(left) || !looks_like_argument(left)) break;
      call.terms.push_back(left);
      call.leaves.push_back(Signature::kArgument);
    }
    call.terms.push_back(rest);
  }
  call.leaves.push_back(Signature::kResult);

  for (std::size_t index = 0; index + 1 < call.terms.size(); ++index) {
    shop_.spend(1);
    if (call.leaves[index] != Signature::kArgument || call.terms[index].is_known()) continue;
    net_.walk(call.terms[index], [&](Term) { shop_.spend(1); });
    for (Term wire : net_.loose_wires(call.terms[index])) {
      call.ready = false;
      call.awaits_result |= is_produced(wire);
    }
  }
  return call;
}

std::vector<Call> CallReader::read() const {
  std::vector<Call> calls;
  calls.reserve(pending_.size());
  for (const Pair& pair : pending_) calls.push_back(read(pair));
  return calls;
}

}  // namespace warpfold::net::lower
