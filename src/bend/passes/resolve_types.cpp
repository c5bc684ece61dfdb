#include <algorithm>

#include "base/text.hpp"
#include "bend/passes/passes.hpp"
#include "bend/stack.hpp"

namespace warpfold::bend {
namespace {

struct TypeResolver {
  Context& context;
  std::uint32_t scope;
  const DataType* enclosing;  ///< For a field's type: its parameters hide declared types.

  void resolve(Type& type) const {
    check_stack(type.span);
    for (Type& part : type.parts) resolve(part);
    if (type.kind != TypeKind::kNamed) return;

    const bool is_parameter = enclosing != nullptr && type.parts.empty() &&
                              std::ranges::count(enclosing->parameters, type.name) > 0;
    if (is_parameter) {
      type.kind = TypeKind::kVariable;
    } else if (const DataType* declared = context.find_type(scope, type.name)) {
      apply(*declared, type);
    } else if (type.parts.empty()) {
      type.kind = enclosing == nullptr ? TypeKind::kVariable : TypeKind::kAny;
    } else {
      report(type, concat("unknown type '", type.name, "'",
                          near_miss(type.name, context.type_names(scope))));
      type = {};
    }
  }

  // A bare `List` is a list of anything.
  void apply(const DataType& declared, Type& type) const {
    const std::size_t wanted = declared.parameters.size();
    if (!type.parts.empty() && type.parts.size() != wanted) {
      report(type, concat("the type '", type.name, "' takes ", count_of(wanted, "argument"),
                          ", not ", type.parts.size()));
    }
    type.parts.resize(wanted);
    type.name = declared.name;
  }

  void report(const Type& type, const std::string& message) const {
    if (context.optimisations.type_check) context.diagnostics.error(type.span, message);
  }
};

}  // namespace

void resolve_types(Context& context) {
  for (DataType& type : context.program.types) {
    const TypeResolver resolver{context, type.scope, &type};
    for (Constructor& constructor : type.constructors) {
      for (Field& field : constructor.fields) resolver.resolve(field.type);
    }
  }
  for (Definition& definition : context.program.definitions) {
    TypeResolver{context, definition.scope, nullptr}.resolve(definition.type);
  }
}

}  // namespace warpfold::bend
