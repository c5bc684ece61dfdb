#include <map>

#include "base/text.hpp"
#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

struct Places {
  std::vector<Span> binders;
  std::vector<Span> uses;
};

void report_repeated(Context& context, const std::string& name, const std::vector<Span>& places,
                     std::string_view verb) {
  if (places.size() < 2) return;
  const bool is_copy = places[0].begin == places[1].begin;
  context.diagnostics.error(
      places[1], concat("'$", name, "' is ", verb, " more than once",
                        is_copy ? ", since this code is copied for several cases or uses" : "",
                        "; an unscoped variable is bound once and used once"));
}

}  // namespace

void check_unscoped(Context& context) {
  if (!context.has(TermKind::kUnscoped)) return;
  context.for_each_body([&](const Definition& definition) {
    std::map<std::string, Places> variables;
    for_each_term(definition.body, [&](const Term& term) {
      if (term.kind == TermKind::kUnscoped) variables[term.name].uses.push_back(term.span);
      for_each_pattern(term.pattern, [&](const Pattern& part) {
        if (part.kind == PatternKind::kUnscoped) variables[part.name].binders.push_back(part.span);
      });
    });
    const std::string_view where = definition.origin == Origin::kLifted
                                       ? " inside this 'fold', 'bend' or local definition"
                                       : "";
    for (const auto& [name, places] : variables) {
      if (places.binders.empty()) {
        context.diagnostics.error(places.uses[0], concat("'$", name, "' is never bound", where));
      } else if (places.uses.empty()) {
        context.diagnostics.error(places.binders[0], concat("'$", name, "' is never used", where));
      } else {
        report_repeated(context, name, places.binders, "bound");
        report_repeated(context, name, places.uses, "used");
      }
    }
  });
}

}  // namespace warpfold::bend
