// A reference is unfolded only when something is done with it, so floating a term delays it.
#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"
#include "bend/passes/sharing.hpp"

namespace warpfold::bend {
namespace {

/// Closed subterms leave a definition until it has about this many nodes.
constexpr std::int64_t kSizeAim = 64;

struct Summary {
  std::int64_t size = 0;       ///< Roughly, in nodes.
  std::int64_t free = 0;       ///< Uses less binders. Variables are linear, so none is negative.
  std::uint64_t unscoped = 0;  ///< Each end of an unscoped variable toggles a hash of its id.
  bool recurs = false;         ///< It refers to a definition that leads back to its own.
  bool copies = false;
  bool calculates = false;  ///< Unlike a Church numeral, which may rely on copies that meet.

  bool is_closed() const { return free == 0 && unscoped == 0; }

  void add(const Summary& other) {
    size += other.size;
    free += other.free;
    recurs |= other.recurs;
    copies |= other.copies;
    calculates |= other.calculates;
    unscoped ^= other.unscoped;
  }
};

std::uint64_t mix(std::uint64_t id) {
  id *= 0x9E3779B97F4A7C15;
  id = (id ^ id >> 30) * 0xBF58476D1CE4E5B9;
  return id ^ id >> 27;
}

/// Without the term's children.
Summary summarise(const Term& term) {
  Summary summary;
  const auto parts = static_cast<std::int64_t>(term.parts.size());
  summary.copies = term.pattern.kind == PatternKind::kSuperposition;
  summary.calculates = term.kind == TermKind::kOperation || term.kind == TermKind::kSwitch;
  if (term.kind == TermKind::kVariable) summary.free = 1;
  if (term.kind == TermKind::kUnscoped) summary.unscoped = mix(term.id);
  if (term.kind == TermKind::kSwitch) summary.size = 2;
  if (term.kind == TermKind::kLambda) summary.size = 1;
  if (term.kind != TermKind::kLet && parts > 1) summary.size = parts - 1;
  for_each_pattern(term.pattern, [&](const Pattern& part) {
    if (part.kind == PatternKind::kUnscoped) summary.unscoped ^= mix(part.id);
    if (part.kind == PatternKind::kVariable && part.id != 0) --summary.free;
    if (!part.parts.empty()) summary.size += static_cast<std::int64_t>(part.parts.size()) - 1;
  });
  return summary;
}

struct Child {
  Term** slot = nullptr;
  Summary summary{};
  bool is_copied = false;

  /// A function that copies a number, such as `λx (* x x)`, can itself be copied only by name.
  bool needs_name() const {
    return is_copied && (*slot)->kind == TermKind::kLambda && summary.copies && summary.calculates;
  }
};

class Floater {
 public:
  explicit Floater(Context& context)
      : context_(context), index_(index_definitions(context.program)), sharing_(context) {}

  void run(const Definition& definition) {
    definition_ = &definition;
    float_count_ = 0;
    definition_size_ = 0;
    for_each_term(definition.body,
                  [&](const Term& term) { definition_size_ += summarise(term).size; });
    visit(*definition.body);
  }

 private:
  /// Whether a term plainly cannot start a recursion, and so need not be delayed.
  bool is_harmless(Term& term) {
    check_stack(term.span);
    switch (term.kind) {
      case TermKind::kReference:
        return is_harmless_definition(term.name);
      case TermKind::kLambda:
        return is_harmless_function(term);
      case TermKind::kVariable:
      case TermKind::kUnscoped:
      case TermKind::kLet:
        return false;
      default:
        break;
    }
    if (known_harmless_.contains(&term)) return true;
    bool harmless = true;
    for_each_child(term, [&](Term* child) { harmless = harmless && is_harmless(*child); });
    return harmless;
  }

  bool is_harmless_function(Term& function) {
    Term* body = &function;
    while (body->kind == TermKind::kLambda) body = body->parts[0];
    if (body->kind == TermKind::kReference) return true;
    if (body->kind != TermKind::kVariable) return is_harmless(*body);
    for (Term* lambda = &function; lambda != body; lambda = lambda->parts[0]) {
      for (const Binder* binder : binders_of(lambda->pattern)) {
        if (binder->id == body->id) return true;
      }
    }
    return false;
  }

  // A definition that is met again while it is being looked at is recursive.
  bool is_harmless_definition(const std::string& name) {
    const auto [entry, is_new] = harmless_definitions_.try_emplace(name, false);
    bool& harmless = entry->second;
    if (is_new) {
      const Definition& definition = context_.program.definitions[index_.at(name)];
      harmless = definition.origin == Origin::kConstructor ||
                 (definition.body != nullptr && is_harmless(*definition.body));
    }
    return harmless;
  }

  /// A run of lambdas and their body count as one term.
  Summary visit(Term& term) {
    check_stack(term.span);
    Summary summary;
    Term* body = &term;
    for (; body->kind == TermKind::kLambda; body = body->parts[0]) summary.add(summarise(*body));
    summary.add(summarise(*body));
    summary.recurs =
        body->kind == TermKind::kReference && sharing_.on_one_cycle(body->name, definition_->name);

    std::vector<Child> children;
    for_each_child(*body, [&](Term*& slot) { children.push_back({&slot}); });
    const std::vector<bool> copied = sharing_.find_copied_parts(*body);
    for (std::size_t i = 0; i < copied.size(); ++i) children[i].is_copied = copied[i];
    if (body->kind == TermKind::kApply) std::ranges::reverse(children);
    for (Child& child : children) {
      child.summary = visit(**child.slot);
      summary.add(child.summary);
      // A variable goes to a definition that copies.
      if (child.is_copied && !child.summary.is_closed() && body->kind == TermKind::kApply &&
          body->parts[0]->kind == TermKind::kReference) {
        summary.copies = summary.calculates = true;
      }
    }
    for (const Child& child : children) {
      if (!may_float(child)) continue;
      const bool too_large = (summary.is_closed() ? summary.size : definition_size_) > kSizeAim;
      if (!float_if_needed(child, too_large)) continue;
      summary.size -= child.summary.size;
      definition_size_ -= child.summary.size;
    }
    return summary;
  }

  // Unless it is delayed to end a recursion, a computation runs before its result is copied.
  bool may_float(const Child& child) const {
    if (!child.summary.is_closed() || child.summary.size == 0) return false;
    // What the entry point returns must not stay folded.
    if (definition_->name == context_.entry) return child.needs_name();
    return child.summary.recurs || !child.is_copied || !is_computation(context_, **child.slot);
  }

  bool float_if_needed(const Child& child, bool too_large) {
    Term*& slot = *child.slot;
    const bool harmless = is_harmless(*slot);
    if (harmless && !too_large) {
      known_harmless_.insert(slot);
      return false;
    }
    const std::string name = definition_->name + "__C" + std::to_string(float_count_++);
    // The entry point takes back what is only floated.
    context_.add_part_of(*definition_, name,
                         child.needs_name() ? Origin::kLifted : Origin::kFloated, slot);
    harmless_definitions_[name] = harmless;
    slot = context_.terms.reference(name, slot->span);
    return true;
  }

  Context& context_;
  DefinitionIndex index_;
  Sharing sharing_;
  std::unordered_map<std::string, bool> harmless_definitions_;
  std::unordered_set<const Term*> known_harmless_;
  const Definition* definition_ = nullptr;
  std::int64_t definition_size_ = 0;
  int float_count_ = 0;
};

}  // namespace

void float_combinators(Context& context) {
  Floater floater(context);
  context.for_each_body([&](const Definition& definition) {
    const bool is_own =
        definition.origin == Origin::kWritten || definition.origin == Origin::kLifted;
    if (is_own) floater.run(definition);
  });
}

}  // namespace warpfold::bend
