#include "bend/passes/sharing.hpp"

#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

bool is_copy(const Term& term) {
  return term.kind == TermKind::kLet && term.pattern.kind == PatternKind::kSuperposition;
}

const Term& head_of(const Term& term) {
  const Term* head = &term;
  while (head->kind == TermKind::kApply) head = head->parts[0];
  return *head;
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

Sharing::Sharing(const Context& context)
    : context_(context), index_(index_definitions(context.program)) {
  const net::DefinitionGraph references = find_references(context.program, index_);
  component_ = net::find_call_order(references).component;
  copies_ = find_leading_to(context.program, references, is_copy);
}

bool Sharing::is_computation(const Term& term) const {
  if (term.kind == TermKind::kApply) {
    const Term& head = head_of(term);
    return head.kind != TermKind::kReference || context_.constructor_named(head.name) == nullptr;
  }
  return term.kind == TermKind::kOperation || term.kind == TermKind::kLet ||
         term.kind == TermKind::kSwitch;
}

bool Sharing::may_copy(const Term& parent, const Term* child) const {
  if (is_copy(parent)) return child == parent.parts[0];
  if (parent.kind != TermKind::kApply || child == parent.parts[0]) return false;
  const Term& head = head_of(parent);
  // What follows a switch goes to its arms.
  if (head.kind != TermKind::kReference) return head.kind == TermKind::kSwitch;
  const auto callee = index_.find(head.name);
  return callee != index_.end() && copies_[callee->second];
}

bool Sharing::on_one_cycle(const std::string& first, const std::string& second) const {
  return component_[index_.at(first)] == component_[index_.at(second)];
}

// A reference at the end of a wire stays folded, but `(f__now *)` is unfolded at once.
void share_constants(Context& context) {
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
      for (Term*& child : parent.parts) {
        if (child->kind != TermKind::kReference) continue;
        const Definition& constant = context.program.definitions[index.at(child->name)];
        if (constant.body != nullptr && sharing.is_computation(*constant.body) &&
            sharing.may_copy(parent, child) &&
            !sharing.on_one_cycle(constant.name, written_name(definition))) {
          call_now(child, constant);
        }
      }
    });
  });
}

}  // namespace warpfold::bend
