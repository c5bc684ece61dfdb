#include <utility>

#include "base/text.hpp"
#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

constexpr std::size_t kMostCasesListed = 8;

class Completer {
 public:
  Completer(Context& context, std::uint32_t scope)
      : context_(context), terms_(context.terms), scope_(scope) {}

  void visit(Term& term) {
    check_stack(term.span);
    for_each_child(term, [&](Term* child) { visit(*child); });
    if (term.kind == TermKind::kSwitch) complete_switch(term);
    if (term.kind == TermKind::kOpen)
      complete_open(term);
    else if (term.kind == TermKind::kMatch || term.kind == TermKind::kFold)
      complete_match(term);
  }

 private:
  void complete_switch(Term& term) {
    const Binder subject = std::exchange(term.pattern, {});
    const auto last = static_cast<std::uint32_t>(term.arms.size() - 1);
    Arm& otherwise = term.arms.back();
    otherwise.fields = {Binder{.span = otherwise.label.span}};
    if (subject.name.empty()) return;

    for (std::uint32_t i = 0; i < last; ++i) {
      Term*& body = term.arms[i].body;
      body = make_use(terms_, subject, make_u24(terms_, i, subject.span), body);
    }
    otherwise.fields[0] = {subject.name + "-" + std::to_string(last), subject.span};
    Term* rebuilt = offset(terms_, Operator::kAdd, terms_.variable(otherwise.fields[0]), last);
    otherwise.body = make_use(terms_, subject, rebuilt, otherwise.body);
  }

  void complete_open(Term& term) {
    const DataType* type = context_.find_type(scope_, term.name);
    if (type == nullptr) {
      context_.diagnostics.error(term.pattern.span,
                                 concat("unknown type '", term.name, "'",
                                        near_miss(term.name, context_.type_names(scope_))));
      return;
    }
    if (type->constructors.size() != 1) {
      context_.diagnostics.error(
          term.pattern.span, concat("'open' needs a type with one constructor, but '", term.name,
                                    "' has ", type->constructors.size(), "; use 'match'"));
      return;
    }
    const Binder subject{term.parts[0]->name, term.parts[0]->span};
    term.arms = {
        make_arm(type->constructors[0], {.span = term.pattern.span}, subject, term.parts[1])};
    term.kind = TermKind::kMatch;
    term.name.clear();
    term.pattern = {};
    term.parts.pop_back();
  }

  /// `alias` is a wildcard's name for the value, if it has one.
  Arm make_arm(const Constructor& constructor, const Binder& alias, Binder subject, Term* body) {
    if (subject.name.empty()) subject = context_.fresh_name("value", alias.span);
    Arm arm{.label = {constructor.name, alias.span}};
    for (const Field& field : constructor.fields) {
      arm.fields.push_back({subject.name + "." + field.name, alias.span});
    }
    if (!alias.name.empty()) body = make_use(terms_, alias, terms_.variable(subject), body);
    Term* rebuilt = terms_.apply(terms_.reference(constructor.name, subject.span),
                                 variables(terms_, arm.fields), subject.span);
    arm.body = make_use(terms_, subject, rebuilt, body);
    return arm;
  }

  std::string misspelling(const Binder& label) const {
    if (label.name.size() < 3) return "";
    return near_miss(label.name, context_.constructor_names(scope_));
  }

  // The first case takes every value, so the match is only a binding.
  void drop_match(Term& term) {
    const Arm& arm = term.arms.front();
    if (context_.diagnostics.wants(Warning::kIrrefutableMatch)) {
      context_.diagnostics.warn(
          Warning::kIrrefutableMatch, arm.label.span,
          concat("the first case is not a constructor, so it takes every value",
                 misspelling(arm.label)));
    }
    Binder subject = term.pattern;
    if (subject.name.empty()) subject = context_.fresh_name("value", term.span);
    Term* body = arm.body;
    if (!arm.label.name.empty()) body = make_use(terms_, arm.label, terms_.variable(subject), body);

    // All values are computed before any of the names is bound.
    term.with.push_back({subject, term.parts[0]});
    std::vector<Binder> temporaries;
    for (std::size_t i = term.with.size(); i-- > 0;) {
      temporaries.push_back(context_.fresh_name("value", term.span));
      body = make_use(terms_, term.with[i].binder, terms_.variable(temporaries.back()), body);
    }
    for (std::size_t i = term.with.size(); i-- > 0;) {
      body = terms_.let(variable_pattern(temporaries[term.with.size() - 1 - i]), term.with[i].value,
                        body);
    }
    term = std::move(*body);
  }

  void complete_match(Term& term) {
    const ConstructorInfo* first = context_.find_constructor(scope_, term.arms.front().label.name);
    if (first == nullptr) return drop_match(term);

    const DataType& type = *first->type;
    const Binder subject = std::exchange(term.pattern, {});
    std::vector<Arm> arms(type.constructors.size());
    const Arm* wildcard = nullptr;
    for (const Arm& arm : term.arms) {
      const ConstructorInfo* found = context_.find_constructor(scope_, arm.label.name);
      if (wildcard != nullptr) {
        context_.diagnostics.warn(Warning::kUnreachableMatch, arm.label.span,
                                  concat("this case is never reached, since an earlier one takes "
                                         "every value"));
      } else if (found == nullptr) {
        wildcard = &arm;
        fill_remaining(type, arm, subject, arms);
      } else if (found->type != &type) {
        context_.diagnostics.error(
            arm.label.span,
            concat("'", arm.label.name, "' is a constructor of '", found->type->name,
                   "', but the first case is one of '", type.name, "'"));
      } else if (arms[found->tag].body != nullptr) {
        context_.diagnostics.warn(Warning::kRedundantMatch, arm.label.span,
                                  concat("an earlier case already takes '", arm.label.name, "'"));
      } else {
        arms[found->tag] =
            make_arm(found->constructor(), {.span = arm.label.span}, subject, arm.body);
      }
    }
    if (check_covered(term, type, arms)) term.arms = std::move(arms);
  }

  void fill_remaining(const DataType& type, const Arm& wildcard, const Binder& subject,
                      std::vector<Arm>& arms) {
    bool used = false;
    for (std::size_t tag = 0; tag < arms.size(); ++tag) {
      if (arms[tag].body != nullptr) continue;
      Term* body = used ? terms_.copy(*wildcard.body) : wildcard.body;
      arms[tag] = make_arm(type.constructors[tag], wildcard.label, subject, body);
      used = true;
    }
    if (used) return;
    context_.diagnostics.warn(Warning::kRedundantMatch, wildcard.label.span,
                              "the earlier cases already take every constructor");
  }

  bool check_covered(const Term& term, const DataType& type, const std::vector<Arm>& arms) {
    std::string missing;
    std::size_t count = 0;
    for (std::size_t tag = 0; tag < arms.size(); ++tag) {
      if (arms[tag].body != nullptr || ++count > kMostCasesListed) continue;
      missing += concat(count == 1 ? "'" : ", '", type.constructors[tag].name, "'");
    }
    if (count == 0) return true;
    if (count > kMostCasesListed) missing += concat(" and ", count - kMostCasesListed, " more");
    context_.diagnostics.error(
        term.span,
        concat("this ", term.kind == TermKind::kFold ? "fold" : "match", " has no case for ",
               missing, "; add ", count == 1 ? "it" : "them", ", or a last case '_'"));
    return false;
  }

  Context& context_;
  Terms& terms_;
  std::uint32_t scope_;
};

}  // namespace

void complete_matches(Context& context) {
  for (const Definition& definition : context.program.definitions) {
    Completer completer(context, definition.scope);
    for (const Rule& rule : definition.rules) completer.visit(*rule.body);
  }
}

}  // namespace warpfold::bend
