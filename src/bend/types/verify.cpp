#include "bend/types/verify.hpp"

#include "bend/stack.hpp"
#include "bend/types/describe.hpp"

namespace warpfold::bend::types {
namespace {

bool is_name(const Term& term) {
  return term.kind == TermKind::kVariable || term.kind == TermKind::kReference;
}

bool is_all_any(const Type& type) {
  const Type* rest = &type;
  while (rest->kind == TypeKind::kFunction && rest->parts[0].kind == TypeKind::kAny) {
    rest = &rest->parts[1];
  }
  return rest->kind == TypeKind::kAny;
}

/// Throws the first Mismatch.
class Verifier {
 public:
  explicit Verifier(Environment& environment) : names_(environment), graph_(environment.graph) {}

  void check(const Term& term, TypeId expected) {
    check_stack(term.span);
    graph_.work_at(term.span);
    switch (term.kind) {
      case TermKind::kList:
        return check_list(term, expected);
      case TermKind::kTuple:
        return check_tuple(term, expected);
      case TermKind::kLambda:
        return check_lambda(term, expected);
      case TermKind::kApply:
        return check_call(term, expected);
      case TermKind::kOperation:
        return check_operation(term, expected);
      case TermKind::kLet:
        return check_let(term, expected);
      case TermKind::kMatch:
        return check_match(term, expected);
      case TermKind::kSwitch:
        return check_switch(term, expected);
      default:
        return expect(term.span, expected, names_.type_of_leaf(term));
    }
  }

 private:
  void expect(const Span& span, TypeId expected, TypeId found) {
    if (!graph_.unify(expected, found)) {
      throw Mismatch{span, describe_mismatch(graph_, expected, found)};
    }
  }

  /// Checks a term's parts after its `outline` has learnt what it can from `expected`. If the two
  /// do not fit, the parts still come first, so that the message has the term's whole type.
  template <class CheckParts>
  void expect_around(const Span& span, TypeId expected, TypeId outline, CheckParts&& check_parts) {
    const bool fits = graph_.unify(expected, outline).has_value();
    check_parts();
    if (!fits) expect(span, expected, outline);
  }

  TypeId infer(const Term& term) {
    const TypeId type = graph_.variable();
    check(term, type);
    return type;
  }

  void check_list(const Term& term, TypeId expected) {
    const TypeId element = graph_.variable();
    expect_around(term.span, expected, names_.list_of(element), [&] {
      for (const Term* part : term.parts) check(*part, element);
    });
  }

  void check_tuple(const Term& term, TypeId expected) {
    std::vector<TypeId> parts(term.parts.size());
    for (TypeId& part : parts) part = graph_.variable();
    expect_around(term.span, expected, names_.tuple_of(parts), [&] {
      for (std::size_t index = 0; index < parts.size(); ++index) {
        check(*term.parts[index], parts[index]);
      }
    });
  }

  void check_lambda(const Term& term, TypeId expected) {
    const TypeId parameter = names_.bind_pattern(term.pattern);
    if (const TypeNode known = graph_[expected]; known.shape == Shape::kFunction) {
      expect(term.pattern.span, known.left, parameter);
      return check(*term.parts[0], known.right);
    }
    const TypeId result = graph_.variable();
    expect_around(term.span, expected, graph_.function(parameter, result),
                  [&] { check(*term.parts[0], result); });
  }

  // Lambdas come last, when the other arguments have told the types of their parameters. So does a
  // function that is written in place, as in `(match ... { C: λa ... } a)`.
  void check_call(const Term& term, TypeId expected) {
    const Term& callee = *term.parts[0];
    const TypeId function = is_name(callee) ? infer(callee) : graph_.variable();
    std::vector<TypeId> parameters;
    TypeId result = function;
    for (std::size_t index = 1; index < term.parts.size(); ++index) {
      if (graph_[result].shape == Shape::kFunction) {
        parameters.push_back(graph_[result].left);
        result = graph_[result].right;
        continue;
      }
      const TypeId rest = graph_.variable();
      if (!graph_.unify(result,
                        graph_.function(parameters.emplace_back(graph_.variable()), rest))) {
        throw Mismatch{term.parts[index]->span, "this is one argument too many: the type of '" +
                                                    callee.name + "' is " +
                                                    describe(graph_, function)};
      }
      result = rest;
    }
    const auto check_arguments = [&](bool lambdas) {
      for (std::size_t index = 0; index < parameters.size(); ++index) {
        const Term& argument = *term.parts[index + 1];
        if ((argument.kind == TermKind::kLambda) == lambdas) check(argument, parameters[index]);
      }
    };
    expect_around(term.span, expected, result, [&] {
      check_arguments(false);
      if (!is_name(callee)) check(callee, function);
      check_arguments(true);
    });
  }

  void check_operation(const Term& term, TypeId expected) {
    const TypeId operands = term.op == Operator::kPower ? id_of(Shape::kF24) : graph_.number();
    for (const Term* operand : term.parts) check(*operand, operands);
    expect(term.span, expected, is_comparison(term.op) ? id_of(Shape::kU24) : operands);
  }

  void check_let(const Term& term, TypeId expected) {
    const Term& value = *term.parts[0];
    if (term.pattern.kind == PatternKind::kVariable) {
      names_.set_variable(term.pattern, graph_.generalised([&] { return infer(value); }));
    } else {
      check(value, names_.bind_pattern(term.pattern));
    }
    check(*term.parts[1], expected);
  }

  void check_match(const Term& term, TypeId expected) {
    const TypeId value = infer(*term.parts[0]);
    for (const Arm& arm : term.arms) {
      const ConstructorType declared = names_.constructor_type(arm);
      expect(term.parts[0]->span, declared.result, value);
      for (std::size_t index = 0; index < arm.fields.size(); ++index) {
        names_.set_variable(arm.fields[index], declared.fields[index]);
      }
      check(*arm.body, expected);
    }
  }

  void check_switch(const Term& term, TypeId expected) {
    check(*term.parts[0], id_of(Shape::kU24));
    // An `if` has its arms in the other order than its text. The first one written sets the type.
    const bool is_reversed = term.arms.back().body->span.begin < term.arms[0].body->span.begin;
    for (std::size_t index = 0; index < term.arms.size(); ++index) {
      const Arm& arm = term.arms[is_reversed ? term.arms.size() - 1 - index : index];
      for (const Binder& field : arm.fields) names_.set_variable(field, id_of(Shape::kU24));
      check(*arm.body, expected);
    }
  }

  Environment& names_;
  TypeGraph& graph_;
};

}  // namespace

void verify_group(std::span<const Definition* const> group, Environment& environment,
                  std::vector<Mismatch>& mismatches) {
  for (const Definition* definition : group) {
    environment.set_global(definition->name, environment.declared_type(*definition));
  }
  std::vector<TypeId> types;
  bool failed = false;
  {
    const TypeGraph::Deeper deeper(environment.graph);
    for (const Definition* definition : group) {
      Substitution substitution{.rigid = true};
      // With no annotation at all, `checked` asks whether the body has any type.
      const bool is_bare = is_all_any(definition->type);
      types.push_back(is_bare ? environment.graph.variable()
                              : environment.convert(definition->type, substitution));
      if (is_bare || has_holes(definition->type)) {
        environment.set_global(definition->name, types.back());
      }
    }
    for (std::size_t index = 0; index < group.size(); ++index) {
      try {
        Verifier(environment).check(*group[index]->body, types[index]);
      } catch (const Mismatch& mismatch) {
        mismatches.push_back(mismatch);
        failed = true;
      }
    }
  }
  // What was inferred from a faulty definition would only cause more errors in its callers.
  for (std::size_t index = 0; index < group.size(); ++index) {
    const Definition& definition = *group[index];
    const bool is_inferred = !failed && has_holes(definition.type);
    environment.set_global(definition.name, is_inferred ? environment.graph.generalise(types[index])
                                                        : environment.declared_type(definition));
  }
}

}  // namespace warpfold::bend::types
