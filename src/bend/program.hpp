// A whole Bend program: definitions, declared types, and the files that they point into.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "bend/term.hpp"
#include "net/book.hpp"

namespace warpfold::bend {

enum class TypeKind : std::uint8_t {
  kAny,   ///< Also a missing annotation.
  kHole,  ///< `_`: to be inferred.
  kNone,
  kU24,
  kI24,
  kF24,
  kFunction,  ///< `parts` = {argument, result}.
  kTuple,     ///< Two or more `parts`.
  kNamed,     ///< `name` as written, applied to `parts`. Once resolved: a DataType's full name.
  kVariable,  ///< `name`. Never from a parser: resolving makes it of a kNamed that names no type.
};

/// A type as it is written in an annotation.
struct Type {
  TypeKind kind = TypeKind::kAny;
  std::string name{};
  std::vector<Type> parts{};
  Span span{};
};

struct Field {
  std::string name{};
  Span span{};
  bool recursive = false;  ///< Written `~name`.
  Type type{};
};

struct Constructor {
  std::string name{};  ///< In full: "Shape/Dot", or "Pair" for an object.
  Span span{};
  std::vector<Field> fields{};
};

struct DataType {
  std::string name{};  ///< In full.
  Span span{};
  std::vector<std::string> parameters{};
  std::vector<Constructor> constructors{};  ///< In the order of their tags.
  std::uint32_t scope = 0;                  ///< Indexes Program::scopes.
};

/// The body of an `hvm` definition.
struct InlineNet {
  net::Net net{};                    ///< Its kReference trees index `references`.
  std::vector<Binder> references{};  ///< As written, without the `@`. Once resolved: in full.
};

enum class Origin : std::uint8_t {
  kWritten,      ///< By the user or in the prelude.
  kConstructor,  ///< A constructor or its tag.
  kLifted,       ///< From a `fold`, a `bend` or a function that must keep a name.
  kFloated,      ///< A closed subterm: `f__C0`.
};

struct Definition {
  std::string name{};       ///< In full, and unique in the program.
  Span span{};              ///< The name, where it is first written.
  std::uint32_t scope = 0;  ///< Indexes Program::scopes.
  Type type{};              ///< Of the whole definition: `def f(x: u24, y)` has u24 -> Any -> Any.
  bool checked = false;     ///< It has an annotation or says `checked`, and not `unchecked`.

  /// A loaded definition has `rules` or a `net`. The passes turn the rules into a `body`.
  std::vector<Rule> rules{};
  std::optional<InlineNet> net{};
  Term* body = nullptr;

  Origin origin = Origin::kWritten;
  std::string owner{};  ///< For kLifted and kFloated, the written definition that it came from.
};

/// The global names that one file can see, each with the full name that it stands for: the file's
/// own and those that it imports. What is not here is looked up in the prelude's scope.
struct Scope {
  std::unordered_map<std::string, std::string> values;  ///< Definitions and constructors.
  std::unordered_map<std::string, std::string> types;
};

inline constexpr std::uint32_t kPreludeScope = 0;
inline constexpr std::uint32_t kMainScope = 1;  ///< Imported files follow.

/// In the prelude and the main file, a full name is the name as written. Moving a program keeps
/// its terms and spans valid.
struct Program {
  std::deque<SourceFile> files;
  Terms terms;
  std::vector<Scope> scopes;
  std::vector<DataType> types;
  std::deque<Definition> definitions;  ///< Adding one leaves references to the others valid.
  VariableId last_variable = 0;        ///< No variable has a higher id.

  Program() = default;
  Program(Program&&) = default;
  Program& operator=(Program&&) = default;
};

}  // namespace warpfold::bend
