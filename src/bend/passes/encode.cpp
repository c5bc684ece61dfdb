// Data and its matches become lambdas, applications and two-way switches.
#include "base/text.hpp"
#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

// Each element is a level of the tree for the passes that follow.
constexpr std::size_t kMaxLiteralLength = 250'000;

class Encoder {
 public:
  explicit Encoder(Context& context)
      : context_(context),
        terms_(context.terms),
        has_tags_(context.optimisations.encoding == Encoding::kNumScott) {}

  void visit(Term& term) {
    check_stack(term.span);
    for_each_child(term, [&](Term* child) { visit(*child); });
    if (term.kind != TermKind::kMatch && term.kind != TermKind::kSwitch) return;

    std::vector<Binder> passed;
    std::vector<Term*> arguments;
    for (const Binding& binding : term.with) {
      passed.push_back(binding.binder);
      arguments.push_back(binding.value);
    }
    std::vector<Term*> arms;
    for (const Arm& arm : term.arms) {
      arms.push_back(abstract(terms_, arm.fields, abstract(terms_, passed, arm.body)));
    }
    Term* test = term.kind == TermKind::kSwitch ? cascade(term.parts[0], arms, term.span)
                                                : match(term.parts[0], arms, term.span);
    term = std::move(*terms_.apply(test, arguments, term.span));
  }

  // num-scott: λf1 .. λfn λx (x C/tag f1 .. fn). scott: λf1 .. λfn λc0 .. λck (ci f1 .. fn).
  void define(const DataType& type, std::size_t tag) {
    const Constructor& constructor = type.constructors[tag];
    const Span& span = constructor.span;
    std::vector<Binder> fields;
    for (const Field& field : constructor.fields) {
      fields.push_back(context_.fresh_variable(field.name, span));
    }
    std::vector<Term*> arguments = variables(terms_, fields);
    std::vector<Binder> cases(has_tags_ ? 1 : type.constructors.size(), Binder{.span = span});
    const Binder chosen = cases[has_tags_ ? 0 : tag] = context_.fresh_variable("choose", span);
    const std::string tag_name = constructor.name + std::string(kTagSuffix);
    if (has_tags_) arguments.insert(arguments.begin(), terms_.reference(tag_name, span));

    const auto add = [&](const std::string& name, Term* body) {
      context_.program.definitions.push_back({.name = name,
                                              .span = span,
                                              .scope = type.scope,
                                              .body = body,
                                              .origin = Origin::kConstructor});
    };
    Term* call = terms_.apply(terms_.variable(chosen), arguments, span);
    add(constructor.name, abstract(terms_, fields, abstract(terms_, cases, call)));
    if (has_tags_) add(tag_name, make_u24(terms_, static_cast<std::uint32_t>(tag), span));
  }

 private:
  /// Arm i is for the number i. The last is for all others, and is a function of what is left.
  Term* cascade(Term* number, const std::vector<Term*>& arms, const Span& span) {
    if (arms.size() == 1) return terms_.apply(arms[0], {number}, span);
    Term* rest = arms.back();
    for (std::size_t i = arms.size() - 1; i-- > 0;) {
      const Binder left = context_.fresh_variable("number", span);
      Term* test = terms_.make(TermKind::kSwitch, span, {i == 0 ? number : terms_.variable(left)});
      test->arms.resize(2);
      test->arms[0].body = arms[i];
      test->arms[1].body = rest;
      rest = i == 0 ? test : abstract(terms_, {left}, test);
    }
    return rest;
  }

  Term* match(Term* value, std::vector<Term*> arms, const Span& span) {
    if (!has_tags_) return terms_.apply(value, arms, span);
    if (arms.size() == 1) {
      arms.push_back(terms_.make(TermKind::kEraser, span));
    } else {
      arms.back() = abstract(terms_, {Binder{.span = span}}, arms.back());
    }
    const Binder tag = context_.fresh_variable("tag", span);
    Term* test = abstract(terms_, {tag}, cascade(terms_.variable(tag), arms, span));
    return terms_.apply(value, {test}, span);
  }

  Context& context_;
  Terms& terms_;
  bool has_tags_;
};

void check_tags_are_free(Context& context) {
  if (context.optimisations.encoding != Encoding::kNumScott) return;
  const auto check = [&](const std::string& name, const Span& span) {
    if (!name.ends_with(kTagSuffix)) return;
    const std::string constructor = name.substr(0, name.size() - kTagSuffix.size());
    if (context.constructor_named(constructor) == nullptr) return;
    context.diagnostics.error(span, concat("'", name, "' is the name of the tag of '", constructor,
                                           "'; choose another name"));
  };
  for (const Definition& definition : context.program.definitions) {
    check(definition.name, definition.span);
  }
  for (const DataType& type : context.program.types) {
    for (const Constructor& constructor : type.constructors)
      check(constructor.name, constructor.span);
  }
}

void encode_literal(Terms& terms, Term& term) {
  const bool is_string = term.kind == TermKind::kString;
  const std::size_t length = term.text.size() + term.parts.size();
  if (length > kMaxLiteralLength) {
    throw SourceError(term.span, concat("this literal has ", length, " elements, and the limit is ",
                                        kMaxLiteralLength, "; split it, or read it from a file"));
  }
  if (is_string) {
    for (const char32_t letter : term.text)
      term.parts.push_back(make_u24(terms, letter, term.span));
  }
  Term* list = terms.reference(is_string ? "String/Nil" : "List/Nil", term.span);
  for (std::size_t i = term.parts.size(); i-- > 0;) {
    Term* cons = terms.reference(is_string ? "String/Cons" : "List/Cons", term.span);
    list = terms.make(TermKind::kApply, term.span, {cons, term.parts[i], list});
  }
  term = std::move(*list);
}

}  // namespace

void encode_matches(Context& context) {
  check_tags_are_free(context);
  Encoder encoder(context);
  context.for_each_body([&](Definition& definition) { encoder.visit(*definition.body); });
  for (const DataType& type : context.program.types) {
    for (std::size_t tag = 0; tag < type.constructors.size(); ++tag) encoder.define(type, tag);
  }
}

void encode_literals(Context& context) {
  if (!context.has(TermKind::kString) && !context.has(TermKind::kList)) return;
  context.for_each_body([&](Definition& definition) {
    for_each_term(definition.body, [&](Term& term) {
      if (term.kind == TermKind::kString || term.kind == TermKind::kList) {
        encode_literal(context.terms, term);
      }
    });
  });
}

}  // namespace warpfold::bend
