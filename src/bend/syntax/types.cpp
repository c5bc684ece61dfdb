// Type annotations and the declarations of types, in both syntaxes.
#include <unordered_set>

#include "bend/stack.hpp"
#include "bend/syntax/indentation.hpp"
#include "bend/syntax/parser.hpp"

namespace warpfold::bend {
namespace {

TypeKind kind_named(std::string_view name) {
  if (name == "Any") return TypeKind::kAny;
  if (name == "_") return TypeKind::kHole;
  if (name == "None") return TypeKind::kNone;
  if (name == "u24") return TypeKind::kU24;
  if (name == "i24") return TypeKind::kI24;
  return name == "f24" ? TypeKind::kF24 : TypeKind::kNamed;
}

// types = { type [ "," ] } ")"
void take_types(Scanner& scanner, Syntax syntax, const Span& opening, std::vector<Type>& types) {
  while (scanner.before(")", opening)) {
    types.push_back(parse_type(scanner, syntax));
    scanner.take(",");
  }
}

// grouped = "(" type ")" | "(" type "," types | "(" name types         the last in fun alone
Type parse_grouped_type(Scanner& scanner, Syntax syntax, const Span& opening) {
  const Scanner::Nested nested(scanner, Lines::kMany);
  Type type = parse_type(scanner, syntax);
  if (scanner.take(",") && !scanner.at(")")) {
    Type tuple{TypeKind::kTuple};
    tuple.parts.push_back(std::move(type));
    type = std::move(tuple);
  } else if (syntax == Syntax::kImp || type.kind != TypeKind::kNamed || !type.parts.empty()) {
    scanner.close(")", opening);
    return type;
  }
  take_types(scanner, syntax, opening, type.parts);
  type.span = scanner.since(opening.begin);
  return type;
}

// simple type = grouped | name [ "(" types ]                           arguments in imp alone
Type parse_simple_type(Scanner& scanner, Syntax syntax) {
  const std::uint32_t begin = scanner.skip();
  if (scanner.take("(")) return parse_grouped_type(scanner, syntax, scanner.since(begin));
  Binder name = scanner.name("a type");
  Type type{kind_named(name.name), {}, {}, name.span};
  if (type.kind != TypeKind::kNamed) return type;
  type.name = std::move(name.name);
  if (syntax == Syntax::kFun) return type;
  if (scanner.at("[") || scanner.at("<")) {
    scanner.fail("a type's arguments go in parentheses, as in List(u24)");
  }
  if (const std::uint32_t opening = scanner.skip(); scanner.take("(")) {
    const Scanner::Nested nested(scanner, Lines::kMany);
    take_types(scanner, syntax, scanner.since(opening), type.parts);
    type.span = scanner.since(begin);
  }
  return type;
}

// parameters = { name [ "," ] } ")"
void take_parameters(Scanner& scanner, const Span& opening, DataType& type) {
  const Scanner::Nested nested(scanner, Lines::kMany);
  while (scanner.before(")", opening)) {
    type.parameters.push_back(scanner.name("a type variable").name);
    scanner.take(",");
  }
}

// imp head = name [ "(" parameters ]
DataType parse_imp_head(Scanner& scanner) {
  Binder name = scanner.name("the type's name");
  DataType type{std::move(name.name), name.span};
  if (const std::uint32_t opening = scanner.skip(); scanner.take("(")) {
    take_parameters(scanner, scanner.since(opening), type);
  }
  return type;
}

// imp field = [ "~" ] name [ ":" type ]
// fun field = [ "~" ] ( name | "(" imp field ")" )
Field parse_field(Scanner& scanner, Syntax syntax) {
  Field field;
  field.recursive = scanner.take("~");
  const std::uint32_t begin = scanner.skip();
  const bool grouped = syntax == Syntax::kFun && scanner.take("(");
  const Span opening = scanner.since(begin);
  if (grouped && scanner.take("~")) field.recursive = true;
  Binder name = scanner.name("a field's name");
  field.name = std::move(name.name);
  field.span = name.span;
  if ((grouped || syntax == Syntax::kImp) && scanner.take(":")) {
    field.type = parse_type(scanner, syntax);
  }
  if (grouped) scanner.close(")", opening);
  return field;
}

// fields = { field [ "," ] } closer
std::vector<Field> parse_fields(Scanner& scanner, Syntax syntax, const Span& opening) {
  const Scanner::Nested nested(scanner, Lines::kMany);
  std::vector<Field> fields;
  std::unordered_set<std::string> names;
  while (scanner.before(syntax == Syntax::kImp ? "}" : ")", opening)) {
    const Field& field = fields.emplace_back(parse_field(scanner, syntax));
    if (!names.insert(field.name).second) {
      throw SourceError(field.span, "the constructor already has a field " + in_quotes(field.name) +
                                        "; rename one of them");
    }
    if (fields.size() > kMaxNesting) {
      throw SourceError(field.span, "a constructor can have " + std::to_string(kMaxNesting) +
                                        " fields at most; group some in a type of their own");
    }
    scanner.take(",");
  }
  return fields;
}

// imp fields = [ "{" fields ]
std::vector<Field> parse_imp_fields(Scanner& scanner) {
  const std::uint32_t begin = scanner.skip();
  if (scanner.at("(")) scanner.fail("a constructor's fields go in braces, as in Circle { radius }");
  if (!scanner.take("{")) return {};
  return parse_fields(scanner, Syntax::kImp, scanner.since(begin));
}

Constructor& add_constructor(Scanner& scanner, DataType& type) {
  const Binder name = scanner.name("a constructor's name");
  return type.constructors.emplace_back(Constructor{type.name + '/' + name.name, name.span});
}

// imp constructors = an indented block of lines, each: name imp fields
void take_imp_constructors(Scanner& scanner, Indentation head, DataType& type) {
  const Scanner::Nested nested(scanner, Lines::kOne);
  Block block(scanner, head, "a constructor");
  do {
    Constructor& constructor = add_constructor(scanner, type);
    constructor.fields = parse_imp_fields(scanner);
    scanner.take(",");
    end_line(scanner);
  } while (compare_next_line(scanner, block.indentation()) >= 0 && block.continues());
}

// fun constructors = [ "|" ] constructor { "|" constructor }
// constructor = name | "(" name fields
void take_fun_constructors(Scanner& scanner, DataType& type) {
  scanner.take("|");
  do {
    const std::uint32_t begin = scanner.skip();
    const bool has_fields = scanner.take("(");
    const Span opening = scanner.since(begin);
    Constructor& constructor = add_constructor(scanner, type);
    if (has_fields) constructor.fields = parse_fields(scanner, Syntax::kFun, opening);
  } while (scanner.take("|"));
}

}  // namespace

// type = simple type [ "->" type ]
Type parse_type(Scanner& scanner, Syntax syntax) {
  Type argument = parse_simple_type(scanner, syntax);
  if (!scanner.take("->")) return argument;
  const Scanner::Nested nested(scanner);
  const std::uint32_t begin = argument.span.begin;
  Type function{TypeKind::kFunction};
  function.parts.push_back(std::move(argument));
  function.parts.push_back(parse_type(scanner, syntax));
  function.span = scanner.since(begin);
  return function;
}

Type function_type(std::vector<Type> parameters, Type result) {
  if (parameters.size() > kMaxNesting) {
    throw SourceError(parameters[kMaxNesting].span,
                      "a definition can have " + std::to_string(kMaxNesting) +
                          " parameters at most; pass some of them in a list");
  }
  for (; !parameters.empty(); parameters.pop_back()) {
    Type function{TypeKind::kFunction, {}, {}, parameters.back().span};
    function.parts.push_back(std::move(parameters.back()));
    function.parts.push_back(std::move(result));
    result = std::move(function);
  }
  return result;
}

// data type = imp head ":" imp constructors | fun head "=" fun constructors
// fun head = name { name } | "(" name parameters
DataType parse_data_type(Scanner& scanner) {
  const Indentation head = scanner.skip_lines();
  const std::uint32_t begin = scanner.skip();
  DataType type;
  if (scanner.take("(")) {
    const Span opening = scanner.since(begin);
    Binder name = scanner.name("the type's name");
    type = {std::move(name.name), name.span};
    take_parameters(scanner, opening, type);
  } else {
    type = parse_imp_head(scanner);
    if (scanner.take(":")) {
      take_imp_constructors(scanner, head, type);
      return type;
    }
    while (!scanner.word().empty() && !scanner.at_start_of_line()) {
      type.parameters.push_back(scanner.name("a type variable").name);
    }
  }
  if (!scanner.take_equals()) scanner.fail_expected("':' or '=' before the constructors");
  take_fun_constructors(scanner, type);
  return type;
}

// object = imp head imp fields
DataType parse_object(Scanner& scanner) {
  const Scanner::Nested nested(scanner, Lines::kOne);
  DataType type = parse_imp_head(scanner);
  // No definition begins with a brace, so the fields may be on the next line.
  if (Scanner ahead = scanner; ahead.skip_lines(), ahead.at("{")) scanner = ahead;
  if (scanner.at(":")) scanner.fail("an object's fields go in braces, as in object Pair { a, b }");
  type.constructors.push_back({type.name, type.span, parse_imp_fields(scanner)});
  return type;
}

std::optional<bool> take_checked(Scanner& scanner) {
  Scanner ahead = scanner;
  const bool checked = ahead.take_word("checked");
  if (!checked && !ahead.take_word("unchecked")) return std::nullopt;
  const bool parenthesis_after_blank = ahead.at("(") && !ahead.touches_previous();
  if (ahead.word().empty() && !parenthesis_after_blank) return std::nullopt;
  scanner = ahead;
  return checked;
}

}  // namespace warpfold::bend
