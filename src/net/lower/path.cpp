#include "net/lower/path.hpp"

#include <algorithm>
#include <utility>

#include "warpfold/device/net/arithmetic.hpp"

namespace warpfold::net::lower {
namespace {

// A constructor or an accessor, which takes no more code in line than a call of it would.
bool is_tiny(const Facts& facts) {
  return !facts.recursive && facts.net->redexes.empty() && facts.net->nodes.size() <= 16;
}

}  // namespace

void Workshop::spend(std::size_t steps) {
  effort -= static_cast<int64>(steps);
  if (effort < 0) throw TooMuchEffort{};
}

void Path::reduce() {
  while (!net.active.empty()) {
    const Pair pair = net.active.back();
    net.active.pop_back();
    shop_->spend(1);
    meet(net.resolve(pair.head), net.resolve(pair.tree));
  }
}

bool Path::may_unfold(uint32 definition) const {
  const Facts facts = shop_->survey[definition];
  if (is_tiny(facts)) return true;
  return static_cast<int64>(facts.net->nodes.size()) < node_allowance_ &&
         std::ranges::find(recursive_unfolded_, definition) == recursive_unfolded_.end();
}

void Path::unfold(uint32 definition, Term tree) {
  const Facts facts = shop_->survey[definition];
  shop_->spend(facts.net->nodes.size());
  if (facts.recursive) recursive_unfolded_.push_back(definition);
  // The function's own definition is free.
  if (current != kNoDefinition && !is_tiny(facts)) {
    node_allowance_ -= static_cast<int64>(facts.net->nodes.size()) + 1;
  }
  const bool own = facts.origin == definition;
  if (shop_->profile) write({Opcode::kTally, own ? 1U : 0U, facts.origin}, {}, {});
  if (shop_->profile && is_tiny(facts) && current != kNoDefinition) {
    write({Opcode::kTally, 0, current}, {}, {});
  } else {
    current = facts.origin;
  }
  interactions += own ? 1 : 0;
  push(net.add_copy(*facts.net, definition, shop_->program), tree);
}

void Path::meet(Term a, Term b) {
  if (a.sort > b.sort) std::swap(a, b);
  if (a.sort == Term::kWire) {
    if (a != b) net.bind(a, b);
  } else if (b.sort == Term::kNode) {
    meet_nodes(a, b);
  } else if (a.sort == Term::kNode) {
    b.sort == Term::kConstant ? meet_constant(b, a) : meet_value(b, a);
  } else if (b.sort == Term::kConstant) {
    ++interactions;
  } else if (a.is_eraser()) {
    ++interactions;
    emit({Opcode::kErase}, {b}, 0);
  } else {
    emit({Opcode::kLink}, {a, b}, 0);
  }
}

void Path::meet_nodes(Term a, Term b) {
  const SymbolicNode first = net.node(a);
  const SymbolicNode second = net.node(b);
  if (first.tag == second.tag) {
    ++interactions;
    push(first.right, second.right);
    push(first.left, second.left);
    return;
  }
  if (commutations_left_-- <= 0) return give_up({a, b});
  ++interactions;
  const Term w = net.add_wire();
  const Term x = net.add_wire();
  const Term y = net.add_wire();
  const Term z = net.add_wire();
  const auto copy = [&](const SymbolicNode& node, Term left, Term right) {
    return net.add_node({node.tag, left, right, node.definition, node.index});
  };
  push(first.left, copy(second, w, x));
  push(first.right, copy(second, y, z));
  push(second.left, copy(first, w, y));
  push(second.right, copy(first, x, z));
}

void Path::meet_constant(Term leaf, Term tree) {
  SymbolicNode node = net.node(tree);
  if (leaf.is_reference() && node.tag != Tag::kDup) {
    const uint32 definition = definition_of(leaf.value);
    if (!shop_->survey[definition].branches && may_unfold(definition)) {
      return unfold(definition, tree);
    }
    return pending.push_back({leaf, tree});
  }
  if (!is_copyable(leaf.value)) return give_up({leaf, tree});
  if (leaf.is_number() && node.tag == Tag::kOperator && node.left.is_known()) {
    return operate(leaf, tree);
  }
  ++interactions;
  if (!leaf.is_number() || node.tag < Tag::kOperator) {
    push(leaf, node.right);
    push(leaf, node.left);
  } else if (node.tag == Tag::kOperator) {
    const Term other = std::exchange(node.left, leaf);
    push(other, net.add_node(node));
  } else if (const uint32 count = payload_of(static_cast<Number>(leaf.value)); count == 0) {
    push(node.left, net.add_pair(node.right, {}));
  } else {
    push(node.left, net.add_spine({Term{}, constant(make_u24(count - 1))}, node.right));
  }
}

void Path::meet_value(Term value, Term tree) {
  const SymbolicNode node = net.node(tree);
  if (node.tag == Tag::kOperator) return operate(value, tree);
  if (node.tag == Tag::kDup) {
    ++interactions;
    const std::vector<Term> copies = emit({Opcode::kCopy}, {value}, 2);
    push(copies[1], node.right);
    push(copies[0], node.left);
    return;
  }
  const bool consumes = node.left.sort == Term::kNode && !net.is(node.left, Tag::kCon);
  if (node.tag == Tag::kCon && (consumes || node.left.is_eraser())) return split({value, tree});
  pending.push_back({value, tree});
}

void Path::split(Pair pair) {
  ++interactions;
  const SymbolicNode node = net.node(pair.tree);
  const std::vector<Term> sides = emit({Opcode::kSplit}, {pair.head}, 2);
  push(sides[1], node.right);
  push(sides[0], node.left);
}

// `first` is a value or a number. If it is a number, the operator's own operand is known.
void Path::operate(Term first, Term tree) {
  SymbolicNode node = net.node(tree);
  const Number number = node.left.sort == Term::kConstant ? number_in(node.left.value) : 0;
  if (Number folded = 0; first.is_number() && number != 0 &&
                         combine(static_cast<Number>(first.value), number, folded)) {
    ++interactions;
    return push(constant(folded), node.right);
  }
  if (first.is_number() && node.left.sort == Term::kValue) {
    std::swap(first, node.left);
    return operate(first, net.add_node(node));
  }
  Header header = {Opcode::kOperate};
  if (const uint32 named = net.binary_operator(node); named != 0) {
    header = {Opcode::kBinary, named};
    node = net.node(node.right);
  }
  if (node.left.sort == Term::kWire) {
    if (!net.wait(node.left, {first, tree})) give_up({first, tree});
    return;
  }
  interactions += header.opcode == Opcode::kBinary ? 2 : 1;
  header.x = label(node);
  if (!node.left.is_known()) return give_up({first, tree});
  push(emit(header, {first, node.left}, 1)[0], node.right);
}

uint32 Path::label(const SymbolicNode& node) const {
  if (node.tag != Tag::kOperator) return 0;
  return label_for(shop_->survey.origin_of(node.definition, node.index));
}

void Path::give_up(Pair pair) {
  const Term head = build(pair.head);
  const Term tree = build(pair.tree);
  emit({Opcode::kLink}, {head, tree}, 0);
}

Term Path::build(Term term) {
  struct Step {
    Term term;
    std::optional<Header> header;  // With this, the step makes a node of `count` finished parts.
    std::size_t count = 0;
  };
  std::vector<Step> steps = {{term, {}}};
  std::vector<Term> parts;
  while (!steps.empty()) {
    const Step step = steps.back();
    steps.pop_back();
    shop_->spend(1);
    const Term next = net.resolve(step.term);
    if (step.header) {
      const std::vector<Term> inputs(parts.end() - static_cast<int64>(step.count), parts.end());
      parts.resize(parts.size() - step.count);
      parts.push_back(emit(*step.header, inputs, 1)[0]);
    } else if (next.is_known()) {
      parts.push_back(next);
    } else if (next.sort == Term::kWire) {
      const std::vector<Term> ends = emit({Opcode::kWire}, {}, 2);
      net.bind(next, ends[1]);
      parts.push_back(ends[0]);
    } else if (const auto data = net.as_data(next, shop_->survey)) {
      const auto& [constructor, fields] = *data;
      steps.push_back({{}, Header{Opcode::kConstruct, 0, constructor}, fields.size()});
      for (auto field = fields.rbegin(); field != fields.rend(); ++field) {
        steps.push_back({*field, {}});
      }
    } else {
      const SymbolicNode node = net.node(next);
      steps.push_back({{}, Header{Opcode::kNode, static_cast<uint32>(node.tag), label(node)}, 2});
      steps.push_back({node.right, {}});
      steps.push_back({node.left, {}});
    }
  }
  return parts.back();
}

Term Path::add_value() {
  if (free_slots_.empty()) free_slots_.push_back(next_slot_++);
  shop_->slot_count = std::max(shop_->slot_count, next_slot_);
  const Term value = {Term::kValue, free_slots_.back()};
  free_slots_.pop_back();
  return value;
}

std::vector<Term> Path::add_values(std::size_t count) {
  std::vector<Term> values(count);
  for (Term& value : values) value = add_value();
  return values;
}

void Path::use(const std::vector<Term>& terms) {
  for (Term term : terms) {
    if (term.sort == Term::kValue) free_slots_.push_back(static_cast<uint32>(term.value));
  }
}

uint32 Path::write(Header header, const std::vector<Term>& inputs,
                   const std::vector<Term>& outputs) {
  Program& program = shop_->program;
  const auto position = static_cast<uint32>(program.words.size());
  const auto counts = static_cast<uint32>(inputs.size() | outputs.size() << 8);
  program.words.insert(
      program.words.end(),
      {static_cast<uint32>(header.opcode) | header.detail << 8 | counts << 16, header.x, header.y});
  for (Term term : inputs) {
    auto operand = static_cast<Operand>(term.value);
    if (term.sort == Term::kConstant) {
      const auto next = static_cast<Operand>(program.constants.size()) | kConstantBit;
      operand = shop_->constants.try_emplace(term.value, next).first->second;
      if (operand == next) program.constants.push_back(term.value);
    }
    program.words.push_back(operand);
  }
  for (Term term : outputs) program.words.push_back(static_cast<uint32>(term.value));
  return position;
}

std::vector<Term> Path::emit(Header header, const std::vector<Term>& inputs, std::size_t outputs) {
  use(inputs);
  std::vector<Term> values = add_values(outputs);
  write(header, inputs, values);
  return values;
}

}  // namespace warpfold::net::lower
