// What the passes share.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "bend/diagnostics.hpp"
#include "bend/options.hpp"
#include "bend/program.hpp"
#include "net/mentions.hpp"

namespace warpfold::bend {

/// Under num-scott, the definition `C/tag` holds the number of the constructor `C`.
inline constexpr std::string_view kTagSuffix = "/tag";

/// The builtin that rules on strings may be compiled to.
inline constexpr std::string_view kStringEquals = "String/equals";

struct ConstructorInfo {
  const DataType* type = nullptr;
  std::size_t tag = 0;

  const Constructor& constructor() const { return type->constructors[tag]; }
};

class Context {
 public:
  Context(Program loaded, Diagnostics& sink, const Optimisations& switches);

  /// The full name of the definition or constructor that `name` means in a file, or null.
  const std::string* find_value(std::uint32_t scope, const std::string& name) const;
  const DataType* find_type(std::uint32_t scope, const std::string& name) const;
  const ConstructorInfo* find_constructor(std::uint32_t scope, const std::string& name) const;
  const ConstructorInfo* constructor_named(const std::string& full_name) const;

  /// What a file can see, for suggestions.
  std::vector<std::string_view> value_names(std::uint32_t scope) const;
  std::vector<std::string_view> type_names(std::uint32_t scope) const;
  std::vector<std::string_view> constructor_names(std::uint32_t scope) const;

  /// A variable that no other name can hide, for use before names are resolved.
  Binder fresh_name(std::string_view stem, Span span);
  /// For use after names are resolved.
  Binder fresh_variable(std::string name, Span span);

  /// Adds a definition that stands for a part of `parent`.
  Definition& add_part_of(const Definition& parent, std::string name, Origin origin, Term* body);

  /// Calls `visit` on every definition that has a body, also on those that it adds.
  template <class Visit>
  void for_each_body(const Visit& visit) {
    // NOLINTNEXTLINE(modernize-loop-convert): adding a definition invalidates iterators.
    for (std::size_t i = 0; i < program.definitions.size(); ++i) {
      if (program.definitions[i].body != nullptr) visit(program.definitions[i]);
    }
  }

  /// Resolving names notes each kind of term that it meets, so that a pass can skip a program that
  /// has no work for it. An unscoped binder counts as a kUnscoped term.
  void note(TermKind kind) { kinds_ |= 1U << static_cast<unsigned>(kind); }
  bool has(TermKind kind) const { return (kinds_ >> static_cast<unsigned>(kind) & 1U) != 0; }

  Program program;
  Terms& terms;
  Diagnostics& diagnostics;
  const Optimisations& optimisations;
  const SourceFile* main_file = nullptr;
  std::string entry;  ///< The entry point's full name. Empty if there is none.

 private:
  std::unordered_map<std::string_view, const DataType*> types_;
  std::unordered_map<std::string_view, ConstructorInfo> constructors_;
  std::size_t names_made_ = 0;
  std::uint32_t kinds_ = 0;
};

/// From each definition's name to its position. It lasts until definitions are removed.
using DefinitionIndex = std::unordered_map<std::string_view, std::uint32_t>;
DefinitionIndex index_definitions(const Program& program);

/// Which definitions refer to which, once names are resolved.
net::DefinitionGraph find_references(const Program& program, const DefinitionIndex& index);

void keep_definitions(Program& program, const std::vector<bool>& kept);

/// The name by which the user knows a definition.
const std::string& written_name(const Definition& definition);

/// "1 field", "2 fields".
std::string count_of(std::size_t count, std::string_view noun);

}  // namespace warpfold::bend
