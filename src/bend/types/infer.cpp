#include "bend/types/infer.hpp"

#include <unordered_set>

#include "bend/stack.hpp"

namespace warpfold::bend::types {
namespace {

/// After a mismatch it goes on with `Any`, and remembers only that there was one.
class Inference {
 public:
  explicit Inference(Environment& environment) : names_(environment), graph_(environment.graph) {}

  bool run(std::span<const Definition* const> group) {
    std::vector<TypeId> types;
    {
      const TypeGraph::Deeper deeper(graph_);
      std::vector<TypeId> as_called;
      for (const Definition* definition : group) {
        names_.set_global(definition->name, as_called.emplace_back(graph_.variable()));
      }
      for (const Definition* definition : group) types.push_back(infer(*definition->body));
      for (std::size_t index = 0; index < group.size(); ++index) {
        types[index] = unify(as_called[index], types[index]);
      }
    }
    for (std::size_t index = 0; index < group.size(); ++index) {
      const Definition& definition = *group[index];
      graph_.work_at(definition.span);
      const TypeId inferred = graph_.generalise(types[index]);
      names_.set_global(definition.name,
                        graph_.generalised([&] { return specialise(inferred, definition.type); }));
    }
    return fits_;
  }

 private:
  TypeId unify(TypeId one, TypeId other) {
    const std::optional<TypeId> common = graph_.unify(one, other);
    if (!common) fits_ = false;
    return common.value_or(kAnyType);
  }

  /// The annotation with its holes filled. Its variables must stay distinct and free, or be `Any`.
  TypeId specialise(TypeId inferred, const Type& annotation) {
    Substitution substitution;
    const TypeId instance = graph_.instantiate(inferred);
    unify(instance, names_.convert(annotation, substitution));
    std::unordered_set<TypeId> taken;
    for (auto& [name, variable] : substitution.variables) {
      if (graph_.find(variable) == kAnyType) variable = graph_.variable();
      const TypeNode node = graph_[variable];
      if (node.shape != Shape::kVariable || !taken.insert(node.link).second) fits_ = false;
    }
    return names_.convert(annotation, substitution);
  }

  TypeId infer(const Term& term) {
    check_stack(term.span);
    graph_.work_at(term.span);
    switch (term.kind) {
      case TermKind::kList:
        return names_.list_of(common_type(infer_each(term.parts)));
      case TermKind::kTuple:
        return names_.tuple_of(infer_each(term.parts));
      case TermKind::kLambda: {
        const TypeId parameter = names_.bind_pattern(term.pattern);
        return graph_.function(parameter, infer(*term.parts[0]));
      }
      case TermKind::kApply:
        return infer_call(term);
      case TermKind::kOperation:
        return infer_operation(term);
      case TermKind::kLet:
        return infer_let(term);
      case TermKind::kMatch:
        return infer_match(term);
      case TermKind::kSwitch:
        return infer_switch(term);
      default:
        return names_.type_of_leaf(term);
    }
  }

  std::vector<TypeId> infer_each(const std::vector<Term*>& terms) {
    std::vector<TypeId> types;
    for (const Term* term : terms) types.push_back(infer(*term));
    return types;
  }

  TypeId common_type(const std::vector<TypeId>& types) {
    TypeId common = graph_.variable();
    for (auto type = types.rbegin(); type != types.rend(); ++type) common = unify(*type, common);
    return common;
  }

  TypeId infer_call(const Term& term) {
    TypeId function = infer(*term.parts[0]);
    for (std::size_t index = 1; index < term.parts.size(); ++index) {
      const TypeId argument = infer(*term.parts[index]);
      if (const TypeNode known = graph_[function]; known.shape == Shape::kFunction) {
        unify(known.left, argument);
        function = known.right;
      } else {
        const TypeId result = graph_.variable();
        unify(function, graph_.function(argument, result));
        function = result;
      }
    }
    return function;
  }

  // The bitwise operators have a meaning on f24 too.
  TypeId infer_operation(const Term& term) {
    const TypeId left = infer(*term.parts[0]);
    const TypeId operands = unify(left, infer(*term.parts[1]));
    const TypeId number =
        unify(operands, term.op == Operator::kPower ? id_of(Shape::kF24) : graph_.number());
    return is_comparison(term.op) ? id_of(Shape::kU24) : number;
  }

  TypeId infer_let(const Term& term) {
    if (term.pattern.kind == PatternKind::kVariable) {
      names_.set_variable(term.pattern, graph_.generalised([&] { return infer(*term.parts[0]); }));
      return infer(*term.parts[1]);
    }
    const TypeId value = infer(*term.parts[0]);
    const TypeId pattern = names_.bind_pattern(term.pattern);
    const TypeId next = infer(*term.parts[1]);
    unify(value, pattern);
    return next;
  }

  void bind_with_clause(const Term& term) {
    for (const Binding& binding : term.with) {
      names_.set_variable(binding.binder, infer(*binding.value));
    }
  }

  TypeId infer_match(const Term& term) {
    bind_with_clause(term);
    const TypeId value = infer(*term.parts[0]);
    const TypeId matched = graph_.variable();
    std::vector<TypeId> arms;
    for (const Arm& arm : term.arms) {
      std::vector<TypeId> as_used;
      for (const Binder& field : arm.fields) {
        names_.set_variable(field, as_used.emplace_back(graph_.variable()));
      }
      arms.push_back(infer(*arm.body));
      const ConstructorType declared = names_.constructor_type(arm);
      unify(matched, declared.result);
      for (std::size_t index = 0; index < as_used.size(); ++index) {
        unify(as_used[index], declared.fields[index]);
      }
    }
    const TypeId result = common_type(arms);
    unify(value, matched);
    return result;
  }

  TypeId infer_switch(const Term& term) {
    bind_with_clause(term);
    unify(infer(*term.parts[0]), id_of(Shape::kU24));
    std::vector<TypeId> arms;
    for (const Arm& arm : term.arms) {
      for (const Binder& field : arm.fields) names_.set_variable(field, id_of(Shape::kU24));
      arms.push_back(infer(*arm.body));
    }
    return common_type(arms);
  }

  Environment& names_;
  TypeGraph& graph_;
  bool fits_ = true;
};

}  // namespace

bool infer_group(std::span<const Definition* const> group, Environment& environment) {
  return Inference(environment).run(group);
}

}  // namespace warpfold::bend::types
