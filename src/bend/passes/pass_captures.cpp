// Makes closed terms of the arms of matches and of what follows an `ask`, so that they can be
// floated and so become lazy.
//
// To pass each of n variables through each of n matches would take n * n arguments. So many
// variables travel as one bundle: a tree of pairs in the shape of their set. An arm opens only the
// paths to those that it uses itself, and hands the other parts on as they are.
#include <utility>

#include "bend/passes/passes.hpp"
#include "bend/passes/variable_sets.hpp"

namespace warpfold::bend {
namespace {

constexpr std::uint32_t kMostPassedSingly = 32;

class Closer {
 public:
  /// `is_lazy` picks the children to close. `pass` must bind the values in them.
  using IsLazy = bool (*)(const Term& parent, Term* const* child);
  using Pass = void (*)(Context&, Term& parent, const std::vector<Binding>& passed);

  Closer(Context& context, IsLazy is_lazy, Pass pass)
      : context_(context), terms_(context.terms), is_lazy_(is_lazy), pass_(pass) {}

  void run(Term*& body) { fill_bundles(visit_region({&body, {}})); }

 private:
  /// A lazy child, without the lazy children inside it.
  struct Region {
    Term** slot = nullptr;
    std::uint32_t stamp = 0;
    const VariableSet* free = nullptr;
    std::vector<std::pair<Term*, const VariableSet*>> unfilled{};  ///< The bundles that it passes.
    std::unordered_map<const VariableSet*, Binder> unopened{};
  };

  Region visit_region(const ScopedChild& child) {
    Region region{child.slot, ++stamps_};
    sets_.stamp = region.stamp;
    region.free = sets_.without(visit(**child.slot, region), child.binders);
    return region;
  }

  const VariableSet* visit(Term& term, Region& around) {
    check_stack(term.span);
    if (term.kind == TermKind::kVariable) return sets_.of(term);
    const VariableSet* free = nullptr;
    std::vector<Region> lazy;
    for (const ScopedChild& child : scoped_children(term)) {
      if (is_lazy_(term, child.slot)) {
        lazy.push_back(visit_region(child));
        sets_.stamp = around.stamp;
      } else {
        free = sets_.join(free, sets_.without(visit(**child.slot, around), child.binders));
      }
    }
    return lazy.empty() ? free : sets_.join(free, close(term, lazy, around));
  }

  /// Returns the variables that are passed.
  const VariableSet* close(Term& parent, std::vector<Region>& lazy, Region& around) {
    sets_.stamp = ++stamps_;
    const VariableSet* captured = nullptr;
    for (const Region& region : lazy) captured = sets_.join(captured, region.free);
    sets_.stamp = around.stamp;

    std::vector<Binding> passed;
    if (captured != nullptr && captured->size > kMostPassedSingly) {
      const Binder bundle = context_.fresh_variable("bundle", parent.span);
      passed.push_back({bundle, terms_.make(TermKind::kEraser, parent.span)});
      around.unfilled.emplace_back(passed.back().value, captured);
      for (Region& region : lazy) {
        if (region.free == nullptr) continue;
        *region.slot = terms_.let(open(*captured, region.free, region, bundle.span),
                                  terms_.variable(bundle), *region.slot);
      }
    } else {
      for (const VariableSet* leaf : leaves_of(std::exchange(captured, nullptr))) {
        passed.push_back({leaf->variable(), terms_.variable(leaf->variable())});
        captured = sets_.join(captured, sets_.of(*leaf->use));
      }
    }
    for (const Region& region : lazy) fill_bundles(region);
    pass_(context_, parent, passed);
    return captured;
  }

  /// A pattern that takes a subset out of a bundle.
  Pattern open(const VariableSet& bundle, const VariableSet* wanted, Region& region,
               const Span& span) {
    if (wanted == nullptr) return variable_pattern({.span = span});
    if (bundle.is_leaf()) return variable_pattern(bundle.variable());
    if (wanted == &bundle && bundle.stamp != region.stamp) {
      return variable_pattern(region.unopened[wanted] = context_.fresh_variable("bundle", span));
    }
    const VariableSet* low = wanted->low;
    const VariableSet* high = wanted->high;
    if (wanted->bit != bundle.bit) {
      low = high = nullptr;
      ((wanted->prefix & bundle.bit) == 0 ? low : high) = wanted;
    }
    Pattern pair{{.span = span}, PatternKind::kTuple};
    pair.parts.push_back(open(*bundle.low, low, region, span));
    pair.parts.push_back(open(*bundle.high, high, region, span));
    return pair;
  }

  Term* pack(const VariableSet& set, const Region& region, const Span& span) {
    if (set.is_leaf()) return terms_.variable(set.variable());
    const auto whole = region.unopened.find(&set);
    if (whole != region.unopened.end()) return terms_.variable(whole->second);
    return terms_.make(TermKind::kTuple, span,
                       {pack(*set.low, region, span), pack(*set.high, region, span)});
  }

  // This waits until it is known which parts the region gets unopened.
  void fill_bundles(const Region& region) {
    for (const auto& [value, set] : region.unfilled) {
      *value = std::move(*pack(*set, region, value->span));
    }
  }

  Context& context_;
  Terms& terms_;
  IsLazy is_lazy_;
  Pass pass_;
  VariableSets sets_;
  std::uint32_t stamps_ = 0;
};

bool is_arm(const Term& parent, Term* const* child) {
  const auto is_value = [&](const Binding& binding) { return child == &binding.value; };
  return !parent.arms.empty() && child != parent.parts.data() &&
         std::ranges::none_of(parent.with, is_value);
}

void pass_to_arms(Context& /*context*/, Term& branch, const std::vector<Binding>& passed) {
  branch.with.insert(branch.with.end(), passed.begin(), passed.end());
}

bool follows_ask(const Term& parent, Term* const* child) {
  return parent.kind == TermKind::kAsk && child == &parent.parts[1];
}

// `ask x = m; rest` is `(bind m λk (k (λv1 .. λvn λx rest) v1 .. vn))`.
void call_bind(Context& context, Term& ask, const std::vector<Binding>& passed) {
  Terms& terms = context.terms;
  std::vector<Binder> parameters;
  std::vector<Term*> arguments{nullptr};
  for (const auto& [binder, value] : passed) {
    parameters.push_back(binder);
    arguments.push_back(value);
  }
  arguments[0] = abstract(terms, parameters, terms.lambda(std::move(ask.pattern), ask.parts[1]));
  const Binder resume = context.fresh_variable("resume", ask.span);
  Term* deferred =
      abstract(terms, {resume}, terms.apply(terms.variable(resume), arguments, ask.span));
  ask = std::move(
      *terms.apply(terms.reference(ask.name, ask.span), {ask.parts[0], deferred}, ask.span));
}

}  // namespace

void close_arms(Context& context) {
  context.for_each_body(
      [&](Definition& definition) { Closer(context, is_arm, pass_to_arms).run(definition.body); });
}

void lower_asks(Context& context) {
  context.for_each_body([&](Definition& definition) {
    const bool has_asks = context.has(TermKind::kAsk);
    if (has_asks) Closer(context, follows_ask, call_bind).run(definition.body);
    // Pasting and lifting have left binders with one id side by side, which the type checker must
    // tell apart. Those that an `ask` leaves are nested.
    if (has_asks || definition.checked) renumber(definition.body, context.program);
  });
}

}  // namespace warpfold::bend
