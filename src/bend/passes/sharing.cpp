#include "bend/passes/sharing.hpp"

#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

bool is_copy(const Term& term) {
  return term.kind == TermKind::kLet && term.pattern.kind == PatternKind::kSuperposition;
}

/// `λtag switch tag { ... }`, which a match gives to its value.
bool is_tag_test(const Term& term) {
  if (term.kind != TermKind::kLambda || term.parts[0]->kind != TermKind::kSwitch) return false;
  return term.pattern.id != 0 && term.parts[0]->parts[0]->id == term.pattern.id;
}

std::size_t arity_of(const Definition& definition) {
  if (definition.net) return 1;
  std::size_t arity = 0;
  for (const Term* term = definition.body; term->kind == TermKind::kLambda || is_copy(*term);
       term = term->parts.back()) {
    if (term->kind == TermKind::kLambda) ++arity;
  }
  return arity;
}

}  // namespace

std::vector<bool> find_leading_to(const Program& program, const net::DefinitionGraph& references,
                                  bool (*holds)(const Term&)) {
  std::vector<std::uint32_t> holders;
  for (std::uint32_t i = 0; i < program.definitions.size(); ++i) {
    const Definition& definition = program.definitions[i];
    bool found = false;
    if (definition.net) {
      net::for_each_tree(definition.net->net,
                         [&](net::Tree tree) { found |= tree.kind == net::Kind::kDup; });
    } else {
      for_each_term(definition.body, [&](const Term& term) { found |= holds(term); });
    }
    if (found) holders.push_back(i);
  }
  std::vector<bool> leads;
  for (const std::uint32_t distance : net::find_distances(net::reversed(references), holders)) {
    leads.push_back(distance != net::kUnreached);
  }
  return leads;
}

Sharing::Sharing(const Context& context) : index_(index_definitions(context.program)) {
  const net::DefinitionGraph references = find_references(context.program, index_);
  component_ = net::find_call_order(references).component;
  const std::vector<bool> copies = find_leading_to(context.program, references, is_copy);
  for (std::size_t i = 0; i < copies.size(); ++i) {
    copied_arity_.push_back(copies[i] ? arity_of(context.program.definitions[i]) : 0);
  }
}

bool is_computation(const Context& context, const Term& term) {
  if (term.kind == TermKind::kApply) {
    const Term& head = *term.parts[0];
    return head.kind != TermKind::kReference || context.constructor_named(head.name) == nullptr;
  }
  return term.kind == TermKind::kOperation || term.kind == TermKind::kLet ||
         term.kind == TermKind::kSwitch;
}

std::vector<bool> Sharing::find_copied_parts(const Term& parent) const {
  if (is_copy(parent)) return {true, false};
  std::vector<bool> copied(parent.parts.size());
  if (parent.kind != TermKind::kApply) return copied;

  // Arguments past a function's parameters go to its result, and may be the arms of a match.
  const Term& head = *parent.parts[0];
  const auto callee = head.kind == TermKind::kReference ? index_.find(head.name) : index_.end();
  const std::size_t arity = callee == index_.end() ? 0 : copied_arity_[callee->second];
  bool goes_to_arms = head.kind == TermKind::kSwitch;
  for (std::size_t i = 1; i < copied.size(); ++i) {
    copied[i] = goes_to_arms || i <= arity;
    goes_to_arms |= is_tag_test(*parent.parts[i]);
  }
  return copied;
}

bool Sharing::on_one_cycle(const std::string& first, const std::string& second) const {
  const auto one = index_.find(first);
  const auto other = index_.find(second);
  return one != index_.end() && other != index_.end() &&
         component_[one->second] == component_[other->second];
}

// A reference at the end of a wire stays folded, but `(f__now *)` is unfolded at once.
void share_constants(Context& context) {
  const auto is_constant = [&](const Definition& definition) {
    return definition.body != nullptr && definition.name != context.entry &&
           is_computation(context, *definition.body);
  };
  if (std::ranges::none_of(context.program.definitions, is_constant)) return;

  const Sharing sharing(context);
  DefinitionIndex index = index_definitions(context.program);
  std::unordered_set<std::string> defined;
  const auto call_now = [&](Term*& slot, const Definition& constant) {
    const std::string name = constant.name + "__now";
    if (defined.insert(name).second) {
      Term* body = abstract(context.terms, {Binder{}}, context.terms.copy(*constant.body));
      const auto position = static_cast<std::uint32_t>(context.program.definitions.size());
      index[context.add_part_of(constant, name, Origin::kLifted, body).name] = position;
    }
    slot = context.terms.apply(context.terms.reference(name, slot->span),
                               {context.terms.make(TermKind::kEraser, slot->span)}, slot->span);
  };
  context.for_each_body([&](const Definition& definition) {
    for_each_term(definition.body, [&](Term& parent) {
      const std::vector<bool> copied = sharing.find_copied_parts(parent);
      for (std::size_t i = 0; i < copied.size(); ++i) {
        Term*& child = parent.parts[i];
        if (!copied[i] || child->kind != TermKind::kReference) continue;
        const Definition& constant = context.program.definitions[index.at(child->name)];
        if (is_constant(constant) &&
            !sharing.on_one_cycle(constant.name, written_name(definition))) {
          call_now(child, constant);
        }
      }
    });
  });
}

}  // namespace warpfold::bend
