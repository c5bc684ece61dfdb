// What one file is parsed into, and the parts of the parser that call each other.
#pragma once

#include <functional>

#include "bend/program.hpp"
#include "bend/syntax/scanner.hpp"

namespace warpfold::bend {

/// `from PATH import NAME as ALIAS`. `import PATH/NAME` means the same.
struct Import {
  std::string path;
  Binder name;  ///< Empty for `*`.
  std::string alias;
};

/// A call whose last arguments are named. They stay as written until the function is known.
struct NamedCall {
  Term* call = nullptr;
  std::vector<Binder> names;
};

/// One file, with its names as written.
struct Module {
  std::vector<Import> imports;
  std::vector<DataType> types;
  std::vector<Definition> definitions;
  std::vector<NamedCall> named_calls;
};

Module parse_module(const SourceFile& file, Terms& terms);

/// The names that a call can give to arguments. A parameter that is a pattern has an empty one.
std::vector<std::string> parameter_names(const Rule& rule);

/// Puts the arguments in the order of `parameters`.
void order_arguments(const NamedCall& named, const std::vector<std::string>& parameters);

/// The parameters of the local definitions that are in sight.
class LocalDefinitions {
 public:
  void add(const std::string& name, std::vector<std::string> parameters);

  /// Of the innermost one with this name, or null.
  const std::vector<std::string>* find(const std::string& name) const;

  std::size_t count() const { return names_.size(); }

  /// Forgets all but the first `count`.
  void keep(std::size_t count);

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::vector<std::vector<std::string>>> parameters_;
};

struct Parser {
  Scanner scanner;
  Terms& terms;
  std::vector<NamedCall> named_calls{};
  LocalDefinitions locals{};
  std::uint32_t made_up_names = 0;

  /// A variable that no text can name.
  Binder make_up(std::string_view stem, const Span& span) {
    return {std::string(stem) + "__" + std::to_string(made_up_names++), span};
  }

  /// A call of one of the prelude's definitions.
  Term* call(const char* name, const std::vector<Term*>& arguments, const Span& span) {
    return terms.apply(terms.reference(name, span), arguments, span);
  }
};

/// Builds a row of terms, each inside the one before it, without recursion.
class Chain {
 public:
  /// What is added next goes to `*hole`, which is in `term`.
  void add(Term* term, Term** hole) {
    *(hole_ == nullptr ? &first_ : hole_) = term;
    hole_ = hole;
  }
  void add(Term* term) { add(term, &term->parts.back()); }

  Term* finish(Term* last) {
    add(last, nullptr);
    return first_;
  }

 private:
  Term* first_ = nullptr;
  Term** hole_ = nullptr;
};

enum class Syntax : std::uint8_t { kFun, kImp };

// Patterns.
Pattern parse_binding_pattern(Scanner& scanner);
Pattern parse_bare_tuple_pattern(Scanner& scanner);
Pattern parse_rule_pattern(Scanner& scanner);

// Types.
Type parse_type(Scanner& scanner, Syntax syntax);
Type function_type(std::vector<Type> parameters, Type result);
DataType parse_data_type(Scanner& scanner);
DataType parse_object(Scanner& scanner);

/// Takes `checked` or `unchecked`, unless that is the name of the definition.
std::optional<bool> take_checked(Scanner& scanner);

// What the terms of both syntaxes share.
using ParseValue = std::function<Term*()>;
Term* parse_match_head(Parser& parser, TermKind kind, const ParseValue& parse_value);
std::vector<Binding> parse_bindings(Parser& parser, const ParseValue& parse_value);
Binder parse_case_label(Scanner& scanner, const Term& match);
void check_cases(const Term& match);
Term* parse_variable(Parser& parser, std::string_view expected);
Term* make_operation(Terms& terms, Operator op, Term* left, Term* right, const Span& span);

/// `![left right]`, from the list of its children.
Term* make_tree_node(Parser& parser, const Term* children);

/// Returns a tuple or a superposition if it has enough parts.
Term* check_count(Term* term);

/// An `if` whose `else`, in `arms[0]`, is yet to be filled in.
Term* make_if(Terms& terms, const Span& span, Term* condition, Term* then);

// The fun syntax.
Term* parse_fun_term(Parser& parser);
Definition parse_fun_definition(Parser& parser);

/// The scanner must be just after `def`.
Definition parse_imp_definition(Parser& parser);

}  // namespace warpfold::bend
