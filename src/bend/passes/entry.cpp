// The entry point and its arguments.
#include "base/text.hpp"
#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"
#include "bend/syntax/load.hpp"

namespace warpfold::bend {
namespace {

constexpr std::string_view kArgumentPrefix = "argument__";

bool is_main(const std::string& name) { return name == "main" || name == "Main"; }

Definition* find_definition(Context& context, const std::string& name) {
  const std::string* full_name = context.find_value(kMainScope, name);
  if (full_name == nullptr) return nullptr;
  const auto found = std::ranges::find(context.program.definitions, *full_name, &Definition::name);
  return found == context.program.definitions.end() ? nullptr : &*found;
}

std::vector<std::string_view> written_names(const Program& program) {
  std::vector<std::string_view> names;
  for (const Definition& definition : program.definitions) {
    if (definition.scope == kMainScope) names.emplace_back(definition.name);
  }
  return names;
}

class Expander {
 public:
  explicit Expander(Context& context)
      : context_(context), index_(index_definitions(context.program)) {}

  void run() {
    Definition& entry = context_.program.definitions[index_.at(context_.entry)];
    if (entry.body == nullptr) return;
    unfolding_.insert(&entry);
    expand_returned(*entry.body);
    // The entry point is strict, so what was floated out of the unfolded bodies comes back.
    for_each_term(entry.body, [&](Term& term) {
      while (term.kind == TermKind::kReference && target(term).origin == Origin::kFloated) {
        unfold(term);
      }
    });
  }

 private:
  const Definition& target(const Term& reference) const {
    return context_.program.definitions[index_.at(reference.name)];
  }

  void unfold(Term& reference) {
    Term* body = context_.terms.copy(*target(reference).body);
    renumber(body, context_.program);
    reference = std::move(*body);
  }

  const ConstructorInfo* constructor_of(const Term& term) const {
    return term.kind == TermKind::kReference ? context_.constructor_named(term.name) : nullptr;
  }

  void expand_reference(Term& term) {
    const Definition& definition = target(term);
    if (definition.body == nullptr || !unfolding_.insert(&definition).second) return;
    unfold(term);
    expand_returned(term);
    unfolding_.erase(&definition);
  }

  void expand_fields(Term& call) {
    check_stack(call.span);
    const Term* head = &call;
    while (head->kind == TermKind::kApply) head = head->parts.front();
    if (constructor_of(*head) == nullptr) return;
    for (Term* part = &call; part != head; part = part->parts.front()) {
      for (std::size_t i = 1; i < part->parts.size(); ++i) {
        const ConstructorInfo* field = constructor_of(*part->parts[i]);
        if (field == nullptr || !field->constructor().fields.empty()) {
          expand_returned(*part->parts[i]);
        }
      }
    }
  }

  void expand_returned(Term& term) {
    check_stack(term.span);
    switch (term.kind) {
      case TermKind::kReference:
        expand_reference(term);
        break;
      case TermKind::kApply:
        expand_fields(term);
        break;
      case TermKind::kTuple:
      case TermKind::kSuperposition:
        for (Term* part : term.parts) expand_returned(*part);
        break;
      case TermKind::kLambda:
      case TermKind::kLet:
        expand_returned(*term.parts.back());
        break;
      default:
        break;
    }
  }

  Context& context_;
  DefinitionIndex index_;
  std::unordered_set<const Definition*> unfolding_;
};

}  // namespace

void find_entry(Context& context, const std::string& name) {
  const Definition* entry = find_definition(context, name.empty() ? "main" : name);
  if (name.empty()) {
    const Definition* other = find_definition(context, "Main");
    if (entry != nullptr && other != nullptr) {
      context.diagnostics.error(other->span,
                                "both 'main' and 'Main' are defined; rename one of them");
    }
    if (entry == nullptr) entry = other;
  }
  if (entry != nullptr) {
    context.entry = entry->name;
    return;
  }
  const std::string wanted = name.empty() ? "main" : name;
  const std::string advice = near_miss(wanted, written_names(context.program));
  context.diagnostics.warn(
      Warning::kMissingMain, {context.main_file, 0, 0},
      concat("there is no definition named '", wanted, "'",
             advice.empty() ? "; add one, or choose another entry point with -e" : advice));
}

void add_arguments(Context& context, const std::vector<std::string>& arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    Term* term =
        parse_term(SourceFile(concat("<argument ", i + 1, ">"), arguments[i]), context.program);
    context.program.definitions.push_back({.name = concat(kArgumentPrefix, i + 1),
                                           .span = term->span,
                                           .scope = kMainScope,
                                           .rules = {Rule{.body = term, .span = term->span}}});
  }
}

bool is_argument(const Definition& definition) {
  return definition.origin == Origin::kWritten && definition.name.starts_with(kArgumentPrefix);
}

void apply_arguments(Context& context) {
  std::vector<Term*> arguments;
  std::vector<bool> kept;
  for (const Definition& definition : context.program.definitions) {
    kept.push_back(!is_argument(definition));
    if (!kept.back()) arguments.push_back(definition.body);
  }
  if (!arguments.empty()) keep_definitions(context.program, kept);
  if (context.entry.empty()) return;

  Definition* entry =
      &*std::ranges::find(context.program.definitions, context.entry, &Definition::name);
  // Other definitions may call an entry point that is not `main`, so that one must stay as it is.
  if (!is_main(entry->name) || (entry->net && !arguments.empty())) {
    Term* body = entry->net ? context.terms.reference(entry->name, entry->span)
                            : context.terms.copy(*entry->body);
    entry = &context.add_part_of(*entry, entry->name + "__entry", Origin::kLifted, body);
    context.entry = entry->name;
  }
  if (!arguments.empty()) entry->body = context.terms.apply(entry->body, arguments, entry->span);
}

bool may_be_referred_to(const Context& context, const std::string& full_name) {
  return full_name != context.entry || !is_main(full_name);
}

void expand_entry(Context& context) {
  if (!context.entry.empty()) Expander(context).run();
}

}  // namespace warpfold::bend
