// Each term is joined to the port that awaits its value.
#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "bend/passes/nets.hpp"
#include "bend/passes/sharing.hpp"
#include "bend/stack.hpp"
#include "net/optimise/rebuild.hpp"

namespace warpfold::bend {
namespace {

using net::Kind;
using net::NumberKind;
using net::Tree;

struct NativeOperator {
  NumberKind plain;
  NumberKind flipped;  ///< With the operands swapped.
  bool negated = false;
};

NativeOperator native(Operator op) {
  using enum NumberKind;
  static constexpr std::array<NativeOperator, 17> kTable = {{
      {kAdd, kAdd},
      {kSubtract, kSubtractFlipped},
      {kMultiply, kMultiply},
      {kDivide, kDivideFlipped},
      {kRemainder, kRemainderFlipped},
      {kXor, kXor},  // On floats, `^` is the power.
      {kEqual, kEqual},
      {kNotEqual, kNotEqual},
      {kLess, kGreater},
      {kGreater, kLess},
      {kGreater, kLess, true},
      {kLess, kGreater, true},
      {kAnd, kAnd},
      {kOr, kOr},
      {kXor, kXor},
      {kShiftLeft, kShiftLeftFlipped},
      {kShiftRight, kShiftRightFlipped},
  }};
  return kTable.at(static_cast<std::size_t>(op));
}

// On floats the bitwise operators are functions such as atan2, which have no flipped form.
bool can_flip(Operator op, net::Number right) {
  return op != Operator::kPower && (op < Operator::kAnd || net::kind_of(right) != NumberKind::kF24);
}

Tree partial(NumberKind op, net::Number operand) {
  return {Kind::kNumber, net::make_number(op, net::payload_of(operand))};
}

class Emitter {
 public:
  explicit Emitter(const DefinitionIndex& index) : index_(index) {}

  /// Returns false if the term's value depends on itself, which no net can express.
  bool emit(const Term& body, net::Net& result) {
    net_.root = net_.add_wire();
    emit(body, net_.root);
    while (!lets_.empty()) {
      const Term* let = lets_.back();
      lets_.pop_back();
      emit(*let->parts[0], bind(let->pattern));
    }
    bindings_.resize(net_.wire_count);
    result = net::rebuild(net_, std::move(bindings_));
    // A tree that leads back into itself comes out as a redex of its own.
    return result.redexes.size() == net_.redexes.size();
  }

 private:
  void link(Tree left, Tree right) {
    bindings_.resize(net_.wire_count);
    left = net::follow(left, bindings_);
    right = net::follow(right, bindings_);
    if (left.kind == Kind::kWire) {
      if (left != right) bindings_[left.value] = right;
    } else if (right.kind == Kind::kWire) {
      bindings_[right.value] = left;
    } else {
      if (right.kind == Kind::kReference || left.kind == Kind::kNumber) std::swap(left, right);
      net_.redexes.push_back({left, right});
    }
  }

  Tree wire_of(VariableId id) {
    const auto [entry, is_new] = wires_.try_emplace(id);
    if (is_new) entry->second = net_.add_wire();
    return entry->second;
  }

  /// Nests to the right.
  Tree chain(Kind kind, const std::vector<Tree>& parts) {
    Tree tree = parts.back();
    for (std::size_t i = parts.size() - 1; i-- > 0;) tree = net_.add_node(kind, parts[i], tree);
    return tree;
  }

  Tree bind(const Pattern& pattern) {
    if (pattern.parts.empty()) return pattern.id == 0 ? Tree{} : wire_of(pattern.id);
    std::vector<Tree> parts;
    for (const Pattern& part : pattern.parts) parts.push_back(bind(part));
    return chain(pattern.kind == PatternKind::kTuple ? Kind::kCon : Kind::kDup, parts);
  }

  std::vector<Tree> add_wires(std::size_t count) {
    std::vector<Tree> wires(count);
    for (Tree& wire : wires) wire = net_.add_wire();
    return wires;
  }

  void emit(const Term& term, Tree target) {
    check_stack(term.span);
    switch (term.kind) {
      case TermKind::kVariable:
      case TermKind::kUnscoped:
        return link(wire_of(term.id), target);
      case TermKind::kReference:
        return link({Kind::kReference, index_.at(term.name)}, target);
      case TermKind::kNumber:
        return link({Kind::kNumber, term.number}, target);
      case TermKind::kTuple:
      case TermKind::kSuperposition:
        return emit_parts(term, target);
      case TermKind::kLambda: {
        const Tree body = net_.add_wire();
        link(net_.add_node(Kind::kCon, bind(term.pattern), body), target);
        return emit(*term.parts[0], body);
      }
      case TermKind::kApply:
        return emit_call(term, target);
      case TermKind::kOperation:
        return emit_operation(term, target);
      case TermKind::kLet:
        lets_.push_back(&term);
        return emit(*term.parts[1], target);
      case TermKind::kSwitch:
        return emit_switch(term, target);
      default:
        return link({}, target);
    }
  }

  void emit_parts(const Term& term, Tree target) {
    const std::vector<Tree> parts = add_wires(term.parts.size());
    link(chain(term.kind == TermKind::kTuple ? Kind::kCon : Kind::kDup, parts), target);
    for (std::size_t i = 0; i < parts.size(); ++i) emit(*term.parts[i], parts[i]);
  }

  void emit_call(const Term& term, Tree target) {
    std::vector<Tree> ports = add_wires(term.parts.size() - 1);
    ports.push_back(target);
    emit(*term.parts[0], chain(Kind::kCon, ports));
    for (std::size_t i = 1; i < term.parts.size(); ++i) emit(*term.parts[i], ports[i - 1]);
  }

  void emit_switch(const Term& term, Tree target) {
    const std::vector<Tree> arms = add_wires(2);
    emit(*term.parts[0], net_.add_node(Kind::kSwitch, chain(Kind::kCon, arms), target));
    for (std::size_t i = 0; i < arms.size(); ++i) emit(*term.arms[i].body, arms[i]);
  }

  // A literal operand is folded into the operator.
  void emit_operation(const Term& term, Tree target) {
    const NativeOperator op = native(term.op);
    const Term& left = *term.parts[0];
    const Term& right = *term.parts[1];
    if (op.negated) target = net_.add_node(Kind::kOperator, partial(NumberKind::kEqual, 0), target);

    if (left.kind != TermKind::kNumber && right.kind == TermKind::kNumber &&
        can_flip(term.op, right.number)) {
      return emit(left, net_.add_node(Kind::kOperator, partial(op.flipped, right.number), target));
    }
    const Tree operand = net_.add_wire();
    const Tree apply = net_.add_node(Kind::kOperator, operand, target);
    if (left.kind == TermKind::kNumber) {
      link(apply, partial(op.plain, left.number));
    } else {
      const Tree symbol{Kind::kNumber, net::make_number(NumberKind::kSymbol,
                                                        static_cast<std::uint32_t>(op.plain))};
      emit(left, net_.add_node(Kind::kOperator, symbol, apply));
    }
    emit(right, operand);
  }

  const DefinitionIndex& index_;
  net::Net net_;
  net::Bindings bindings_;
  std::unordered_map<VariableId, Tree> wires_;
  std::vector<const Term*> lets_;  ///< Their values wait, so that a long chain needs no stack.
};

/// Whether each definition leads to a DUP that may be a value.
std::vector<bool> find_superposing(const Context& context, const DefinitionIndex& index) {
  const Program& program = context.program;
  const auto is_inline = [](const Definition& definition) { return definition.net.has_value(); };
  if (!context.has(TermKind::kSuperposition) &&
      std::ranges::none_of(program.definitions, is_inline)) {
    return std::vector<bool>(program.definitions.size());
  }
  return find_leading_to(program, find_references(program, index),
                         [](const Term& term) { return term.kind == TermKind::kSuperposition; });
}

net::Net link_inline_net(const InlineNet& written, const DefinitionIndex& index) {
  net::Net result = written.net;
  net::for_each_tree(result, [&](Tree& tree) {
    if (tree.kind == Kind::kReference) tree.value = index.at(written.references[tree.value].name);
  });
  return result;
}

}  // namespace

net::Book emit_book(Context& context) {
  const DefinitionIndex index = index_definitions(context.program);
  const std::vector<bool> superposes = find_superposing(context, index);
  net::Book book;
  for (const Definition& definition : context.program.definitions) {
    net::Definition& emitted = book.definitions.emplace_back(
        net::Definition{definition.name, {}, written_name(definition), place_of(definition.span)});
    emitted.copies_by_name = !superposes[book.definitions.size() - 1];
    if (definition.name == context.entry) {
      book.main = index.at(definition.name);
      emitted.name = "main";
    } else if (definition.name == "main") {
      emitted.name = "main__written";
    }
    if (definition.net) {
      emitted.net = link_inline_net(*definition.net, index);
    } else if (!Emitter(index).emit(*definition.body, emitted.net)) {
      context.diagnostics.error(definition.span,
                                concat("in '", emitted.label,
                                       "' unscoped variables make a value that depends on itself"));
    }
  }
  return book;
}

}  // namespace warpfold::bend
