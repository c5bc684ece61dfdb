#include "bend/syntax/print.hpp"

#include "bend/syntax/term_printer.hpp"
#include "net/print.hpp"

namespace warpfold::bend {
namespace {

/// `List(a)` as in an `hvm` definition, or `(List a)`.
enum class TypeStyle : std::uint8_t { kImp, kFun };

void append_type(std::string& text, const Type& type, TypeStyle style);

void append_types(std::string& text, const Type& type, std::string_view separator,
                  TypeStyle style) {
  for (const Type& part : type.parts) {
    if (&part != &type.parts.front()) text += separator;
    append_type(text, part, style);
  }
  text += ')';
}

void append_type(std::string& text, const Type& type, TypeStyle style) {
  switch (type.kind) {
    case TypeKind::kAny:
      text += "Any";
      break;
    case TypeKind::kHole:
      text += '_';
      break;
    case TypeKind::kNone:
      text += "None";
      break;
    case TypeKind::kU24:
      text += "u24";
      break;
    case TypeKind::kI24:
      text += "i24";
      break;
    case TypeKind::kF24:
      text += "f24";
      break;
    case TypeKind::kTuple:
      append_types(text += '(', type, ", ", style);
      break;
    case TypeKind::kFunction: {
      text += '(';
      const Type* rest = &type;
      for (; rest->kind == TypeKind::kFunction; rest = &rest->parts[1]) {
        append_type(text, rest->parts[0], style);
        text += " -> ";
      }
      append_type(text, *rest, style);
      text += ')';
      break;
    }
    case TypeKind::kNamed:
    case TypeKind::kVariable:
      if (type.parts.empty()) {
        text += type.name;
      } else if (style == TypeStyle::kImp) {
        append_types(text += type.name + '(', type, ", ", style);
      } else {
        append_types(text += '(' + type.name + ' ', type, " ", style);
      }
  }
}

void append_constructor(std::string& text, std::string_view name, const Constructor& constructor) {
  if (constructor.fields.empty()) {
    text += name;
    return;
  }
  text.append("(").append(name);
  for (const Field& field : constructor.fields) {
    text += field.recursive ? " ~" : " ";
    if (field.type.kind == TypeKind::kAny) {
      text += field.name;
    } else {
      append_type(text += '(' + field.name + ": ", field.type, TypeStyle::kFun);
      text += ')';
    }
  }
  text += ')';
}

// The fun syntax has no objects.
void append_object(std::string& text, const DataType& type) {
  text += "object " + type.name;
  for (const std::string& parameter : type.parameters) {
    text += (&parameter == &type.parameters.front() ? "(" : ", ") + parameter;
  }
  text += type.parameters.empty() ? " {" : ") {";
  const std::vector<Field>& fields = type.constructors[0].fields;
  for (const Field& field : fields) {
    text += &field == &fields.front() ? " " : ", ";
    text += (field.recursive ? "~" : "") + field.name;
    if (field.type.kind != TypeKind::kAny) append_type(text += ": ", field.type, TypeStyle::kImp);
  }
  text += " }";
}

void append_data_type(std::string& text, const DataType& type) {
  if (type.constructors[0].name == type.name) return append_object(text, type);
  std::string head = type.name;
  for (const std::string& parameter : type.parameters) head += ' ' + parameter;
  text += "type " + (type.parameters.empty() ? head : '(' + head + ')');
  for (const Constructor& constructor : type.constructors) {
    text += &constructor == &type.constructors.front() ? " = " : " | ";
    append_constructor(text, std::string_view(constructor.name).substr(type.name.size() + 1),
                       constructor);
  }
}

void append_net(std::string& text, const InlineNet& body) {
  net::Book book;
  for (const Binder& reference : body.references)
    book.definitions.emplace_back().name = reference.name;
  book.definitions.emplace_back().net = body.net;
  constexpr std::string_view kNameless = "@ = ";
  const std::string all = net::print_book(book);
  text.append(all, all.rfind(kNameless) + kNameless.size()).pop_back();
}

void append_definition(std::string& text, const Definition& definition, Layout layout) {
  if (definition.net) {
    append_type(text += "hvm " + definition.name + " -> ", definition.type, TypeStyle::kImp);
    return append_net(text += ":\n  ", *definition.net);
  }
  text += (definition.checked ? "" : "unchecked ") + definition.name + ": ";
  append_type(text, definition.type, TypeStyle::kFun);
  TermPrinter printer(text, layout);
  if (definition.body != nullptr) {
    text += '\n';
    return printer.print_rule(definition.name, {}, *definition.body);
  }
  for (const Rule& rule : definition.rules) {
    text += '\n';
    printer.print_rule(definition.name, rule.patterns, *rule.body);
  }
}

}  // namespace

std::string print_term(const Term& term, Layout layout) {
  std::string text;
  TermPrinter(text, layout).print(term);
  return text;
}

std::string print_program(const Program& program, Layout layout) {
  std::string text;
  for (const DataType& type : program.types) {
    if (type.scope == kPreludeScope) continue;
    append_data_type(text, type);
    text += "\n\n";
  }
  for (const Definition& definition : program.definitions) {
    if (definition.scope == kPreludeScope) continue;
    append_definition(text, definition, layout);
    text += "\n\n";
  }
  if (!text.empty()) text.pop_back();
  return text;
}

}  // namespace warpfold::bend
