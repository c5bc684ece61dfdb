// -Olinearize-matches-alt: `λn λx switch n { 0: a; _: b }` becomes `λn switch n { 0: λx a; _: λx b
// }`.
#include <numeric>

#include "bend/passes/passes.hpp"
#include "bend/passes/variable_sets.hpp"

namespace warpfold::bend {
namespace {

// Lets are copied into every arm. In one definition the copies may have this many terms, and this
// many more for each of its own, so that the program grows linearly. Later lets stay in place.
constexpr std::size_t kCopyAllowance = 2048;
constexpr std::size_t kCopyAllowancePerTerm = 2;

std::size_t count_terms(Term* term) {
  std::size_t count = 0;
  for_each_term(term, [&](const Term&) { ++count; });
  return count;
}

/// Lambdas and lets, outermost first, whose last part is yet to be set.
using Spine = std::vector<Term*>;

/// Groups the binders of a spine that depend on each other, in either direction.
class Groups {
 public:
  explicit Groups(const Spine& spine) : parent_(spine.size() + 1) {
    std::iota(parent_.begin(), parent_.end(), 0);
    for (std::size_t i = 0; i < spine.size(); ++i) {
      if (spine[i]->kind == TermKind::kLet) join_with_sources(i, spine[i]->parts[0]);
      for (const Binder* binder : binders_of(spine[i]->pattern)) binder_of_[binder->id] = i;
    }
  }

  void fix(std::size_t binder) { join(binder, outside()); }
  void fix_sources_of(Term* term) { join_with_sources(outside(), term); }
  bool is_fixed(std::size_t binder) { return find(binder) == find(outside()); }

 private:
  std::size_t outside() const { return parent_.size() - 1; }

  std::size_t find(std::size_t i) {
    while (parent_[i] != i) i = parent_[i] = parent_[parent_[i]];
    return i;
  }

  void join(std::size_t a, std::size_t b) { parent_[find(a)] = find(b); }

  void join_with_sources(std::size_t binder, Term* value) {
    for (const Binder& variable : free_variables(value)) {
      const auto found = binder_of_.find(variable.id);
      join(binder, found == binder_of_.end() ? outside() : found->second);
    }
  }

  std::vector<std::size_t> parent_;
  std::unordered_map<VariableId, std::size_t> binder_of_;
};

class BinderMover {
 public:
  BinderMover(Terms& terms, Term* body)
      : terms_(terms),
        allowance_(kCopyAllowance + kCopyAllowancePerTerm * count_terms(body)),
        any_unscoped_(has_unscoped(body)) {}

  /// Returns `term` inside the binders of `spine`.
  Term* visit(Term* term, Spine spine) {
    check_stack(term->span);
    while (is_movable(*term)) {
      if (term->kind == TermKind::kLet) term->parts[0] = visit(term->parts[0], {});
      spine.push_back(term);
      term = term->parts.back();
    }
    if (term->kind == TermKind::kMatch || term->kind == TermKind::kSwitch)
      return move_into(*term, std::move(spine));
    if (term->kind == TermKind::kVariable) {
      if (const auto found = aliases_.find(term->id); found != aliases_.end()) {
        term->id = found->second;
      }
    }
    for_each_child(*term, [&](Term*& child) { child = visit(child, {}); });
    return wrap(spine, term);
  }

 private:
  // An unscoped variable cannot be copied.
  bool is_pinned(Term* term) const { return any_unscoped_ && has_unscoped(term); }

  bool is_movable(const Term& term) const {
    if (term.kind != TermKind::kLambda && term.kind != TermKind::kLet) return false;
    return !has_unscoped(term.pattern) &&
           !(term.kind == TermKind::kLet && is_pinned(term.parts[0]));
  }

  static Term* wrap(const Spine& spine, Term* body) {
    for (std::size_t i = spine.size(); i-- > 0;) {
      spine[i]->parts.back() = body;
      body = spine[i];
    }
    return body;
  }

  /// A binder stays if the tested value or an outer variable is tied to it, since moving it would
  /// copy a value. All that comes before a lambda that stays must stay too.
  std::vector<bool> choose_moved(const Term& branch, const Spine& spine, bool move_lets) const {
    Groups groups(spine);
    groups.fix_sources_of(branch.parts[0]);
    const std::size_t first_with = spine.size() - branch.with.size();
    for (std::size_t i = 0; i < spine.size(); ++i) {
      if (spine[i]->kind != TermKind::kLet) continue;
      const bool is_alias = i >= first_with && spine[i]->parts[0]->kind == TermKind::kVariable;
      if (!is_alias && (!move_lets || (i >= first_with && is_pinned(spine[i]->parts[0])))) {
        groups.fix(i);
      }
    }
    bool stopped = false;
    for (std::size_t i = spine.size(); i-- > 0;) {
      if (spine[i]->kind != TermKind::kLambda) continue;
      if (stopped) groups.fix(i);
      stopped = groups.is_fixed(i);
    }
    std::vector<bool> moved(spine.size());
    for (std::size_t i = spine.size(); i-- > 0;) {
      moved[i] = !groups.is_fixed(i);
      if (!moved[i] && spine[i]->kind == TermKind::kLambda) break;
    }
    return moved;
  }

  std::vector<bool> choose_affordable(const Term& branch, const Spine& spine) {
    std::vector<bool> moved = choose_moved(branch, spine, true);
    std::size_t cost = 0;
    for (std::size_t i = 0; i < spine.size(); ++i) {
      if (!moved[i] || spine[i]->kind != TermKind::kLet) continue;
      cost += count_terms(spine[i]->parts[0]) * branch.arms.size();
    }
    if (cost > allowance_) return choose_moved(branch, spine, false);
    allowance_ -= cost;
    return moved;
  }

  Spine copy(const Spine& spine) {
    Spine result;
    for (const Term* binder : spine) {
      result.push_back(binder->kind == TermKind::kLambda
                           ? terms_.lambda(binder->pattern, nullptr)
                           : terms_.let(binder->pattern, terms_.copy(*binder->parts[0]), nullptr));
    }
    return result;
  }

  Term* move_into(Term& branch, Spine spine) {
    branch.parts[0] = visit(branch.parts[0], {});
    const std::size_t first_with = spine.size();
    for (Binding& binding : branch.with) {
      binding.value = visit(binding.value, {});
      spine.push_back(terms_.let(variable_pattern(binding.binder), binding.value, nullptr));
    }
    const std::vector<bool> is_moved = choose_affordable(branch, spine);

    Spine fixed;
    Spine moved;
    for (std::size_t i = 0; i < first_with; ++i) (is_moved[i] ? moved : fixed).push_back(spine[i]);
    std::vector<Binding> with;
    for (std::size_t i = first_with; i < spine.size(); ++i) {
      const Binding& binding = branch.with[i - first_with];
      if (!is_moved[i]) {
        with.push_back(binding);
      } else if (binding.value->kind == TermKind::kVariable) {
        aliases_[binding.binder.id] = binding.value->id;
      } else {
        moved.push_back(spine[i]);
      }
    }
    branch.with = std::move(with);
    for (Arm& arm : branch.arms) {
      arm.body = visit(arm.body, &arm == &branch.arms.back() ? moved : copy(moved));
    }
    return wrap(fixed, &branch);
  }

  Terms& terms_;
  std::size_t allowance_;
  bool any_unscoped_;
  std::unordered_map<VariableId, VariableId> aliases_;  ///< Left by a `with x` that was moved.
};

}  // namespace

void move_binders_into_arms(Context& context) {
  context.for_each_body([&](Definition& definition) {
    renumber(definition.body, context.program);  // Aliases go by id.
    definition.body = BinderMover(context.terms, definition.body).visit(definition.body, {});
  });
}

}  // namespace warpfold::bend
