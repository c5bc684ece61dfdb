#include "bend/types/check.hpp"

#include <algorithm>

#include "bend/stack.hpp"
#include "bend/types/infer.hpp"
#include "bend/types/verify.hpp"
#include "net/mentions.hpp"

namespace warpfold::bend {
namespace {

/// Finds what one checked definition mentions, and reports what has no type.
class Survey {
 public:
  using Indices = std::unordered_map<std::string_view, std::uint32_t>;

  Survey(const Definition& definition, const Indices& indices, Diagnostics& diagnostics)
      : definition_(definition), indices_(indices), diagnostics_(diagnostics) {
    visit(*definition.body);
  }

  std::vector<std::uint32_t> mentions;
  bool is_typeable = true;

 private:
  void visit(const Term& term) {
    check_stack(term.span);
    if (term.kind == TermKind::kReference) {
      if (const auto found = indices_.find(term.name); found != indices_.end()) {
        mentions.push_back(found->second);
      }
    }
    if (term.kind == TermKind::kUnscoped) refuse(term.span, "an unscoped variable");
    if (term.kind == TermKind::kSuperposition) refuse(term.span, "a superposition");
    visit(term.pattern);
    for_each_child(term, [&](const Term* child) { visit(*child); });
  }

  void visit(const Pattern& pattern) {
    if (pattern.kind == PatternKind::kUnscoped) refuse(pattern.span, "an unscoped variable");
    for (const Pattern& part : pattern.parts) visit(part);
  }

  void refuse(const Span& span, const std::string& what) {
    if (!is_typeable) return;
    is_typeable = false;
    const std::string& name = definition_.owner.empty() ? definition_.name : definition_.owner;
    diagnostics_.error(span, what + " has no type; mark '" + name + "' as 'unchecked' to use one");
  }

  const Definition& definition_;
  const Indices& indices_;
  Diagnostics& diagnostics_;
};

bool comes_first(const types::Mismatch& one, const types::Mismatch& other) {
  const auto place = [](const Span& span) {
    return std::pair(span.file == nullptr ? std::string_view() : span.file->name(), span.begin);
  };
  return place(one.span) < place(other.span);
}

}  // namespace

void check_types(const Program& program, Diagnostics& diagnostics, Prelude prelude) {
  std::vector<const Definition*> checked;
  Survey::Indices indices;
  for (const Definition& definition : program.definitions) {
    const bool is_trusted = definition.scope == kPreludeScope && prelude == Prelude::kTrusted;
    if (!definition.checked || definition.body == nullptr || is_trusted) continue;
    indices[definition.name] = static_cast<std::uint32_t>(checked.size());
    checked.push_back(&definition);
  }
  if (checked.empty()) return;

  net::DefinitionGraph mentions;
  std::vector<bool> is_typeable;
  for (const Definition* definition : checked) {
    Survey survey(*definition, indices, diagnostics);
    mentions.push_back(std::move(survey.mentions));
    is_typeable.push_back(survey.is_typeable);
  }

  types::Environment environment(program);
  std::vector<types::Mismatch> mismatches;
  net::CallOrder order = net::find_call_order(mentions);
  for (auto first = order.callees_first.begin(); first != order.callees_first.end();) {
    const auto last = std::find_if(first, order.callees_first.end(), [&](std::uint32_t index) {
      return order.component[index] != order.component[*first];
    });
    std::sort(first, last);
    std::vector<const Definition*> group;
    for (; first != last; ++first) {
      if (is_typeable[*first]) group.push_back(checked[*first]);
    }
    if (types::infer_group(group, environment)) continue;
    types::verify_group(group, environment, mismatches);
  }

  std::stable_sort(mismatches.begin(), mismatches.end(), comes_first);
  for (const auto& [span, message] : mismatches) diagnostics.error(span, message);
}

}  // namespace warpfold::bend
