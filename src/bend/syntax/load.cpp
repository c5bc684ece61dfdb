#include "bend/syntax/load.hpp"

#include "bend/prelude/prelude.hpp"
#include "bend/stack.hpp"
#include "bend/syntax/imports.hpp"

namespace warpfold::bend {
namespace {

using ScopeNames = std::unordered_map<std::string, std::string>;

/// Joins the files into one program, and gives each its scope.
class Linker {
 public:
  Linker(Program& program, Diagnostics& diagnostics)
      : program_(program), diagnostics_(diagnostics) {}

  /// Also adds what it imports. The prelude, which imports nothing, needs no `files`.
  void add(File& file, Files* files) {
    const auto scope = static_cast<std::uint32_t>(program_.scopes.size());
    program_.scopes.push_back(file.own);
    scopes_.emplace(&file, scope);
    add_declarations(file.module, scope);

    importers_.push_back(&file);
    for (const Import& import : file.module.imports) {
      for (const Imported& imported : resolve_import(import, file, *files)) {
        const Span& span = import.name.span;
        check_order(*imported.file, span);
        if (!scopes_.contains(imported.file)) add(*imported.file, files);
        bind(program_.scopes[scope].values, file.own.values, imported.values, span);
        bind(program_.scopes[scope].types, file.own.types, imported.types, span);
      }
    }
    importers_.pop_back();

    for (const NamedCall& named : file.module.named_calls) {
      order_arguments(named, parameters_of(*named.call->parts[0], scope));
    }
  }

 private:
  struct Declared {
    Span span;
    std::uint32_t scope = 0;
    std::vector<std::string> parameters{};
  };
  using Declarations = std::unordered_map<std::string, Declared>;

  void add_declarations(Module& module, std::uint32_t scope) {
    for (DataType& type : module.types) {
      type.scope = scope;
      if (!declare(types_, type.name, {type.span, scope})) continue;
      for (const Constructor& constructor : type.constructors) {
        Declared declared{constructor.span, scope};
        for (const Field& field : constructor.fields) declared.parameters.push_back(field.name);
        declare(values_, constructor.name, std::move(declared));
      }
      program_.types.push_back(std::move(type));
    }
    for (Definition& definition : module.definitions) {
      definition.scope = scope;
      Declared declared{definition.span, scope};
      if (definition.rules.size() == 1) declared.parameters = parameter_names(definition.rules[0]);
      declare(values_, definition.name, std::move(declared));
      program_.definitions.push_back(std::move(definition));
    }
  }

  bool declare(Declarations& declarations, const std::string& name, Declared declared) {
    const auto known = declarations.find(name);
    if (known == declarations.end()) {
      declarations.emplace(name, std::move(declared));
      return true;
    }
    if (known->second.scope == kPreludeScope) {
      diagnostics_.error(declared.span, in_quotes(name) + " is a builtin; choose another name");
      return false;
    }
    Span first = known->second.span;
    Span second = declared.span;
    if (first.file == second.file && first.begin > second.begin) std::swap(first, second);
    diagnostics_.error(second, in_quotes(name) + " is already defined at " + place_of(first) +
                                   "; rename one of them" +
                                   (&declarations == &values_ && first.file == second.file
                                        ? ", or if they are rules of one function put them together"
                                        : ""));
    return false;
  }

  void check_order(const File& file, const Span& span) const {
    if (importers_.size() > kMaxNesting) {
      throw SourceError(span, "imports are nested more than " + std::to_string(kMaxNesting) +
                                  " deep; import the inner files from the main one");
    }
    check_stack(span);
    auto importer = std::ranges::find(importers_, &file);
    if (importer == importers_.end()) return;
    std::string cycle;
    for (; importer != importers_.end(); ++importer) cycle += (*importer)->path + " -> ";
    throw SourceError(span, "these imports form a cycle: " + cycle + file.path +
                                "; move what the files share to one that imports none of them");
  }

  void bind(ScopeNames& visible, const ScopeNames& own, const Names& imported, const Span& span) {
    for (const auto& [name, full] : imported) {
      if (own.contains(name)) {
        diagnostics_.warn(Warning::kImportShadow, span,
                          "this file's own " + in_quotes(name) + " hides the imported " +
                              in_quotes(full) + "; import it under another name with 'as'");
        continue;
      }
      std::string& meaning = visible[name];
      if (!meaning.empty() && meaning != full) {
        diagnostics_.warn(Warning::kImportShadow, span,
                          in_quotes(name) + " now means " + in_quotes(full) + " and hides " +
                              in_quotes(meaning) + "; import one under another name with 'as'");
      }
      meaning = full;
    }
  }

  const std::vector<std::string>& parameters_of(const Term& function, std::uint32_t scope) const {
    std::vector<std::string_view> choices;
    for (const std::uint32_t searched : {scope, kPreludeScope}) {
      const ScopeNames& names = program_.scopes[searched].values;
      const auto found = names.find(function.name);
      if (found == names.end()) continue;
      // A constructor is missing if its type was refused.
      if (!values_.contains(found->second)) diagnostics_.stop_if_errors();
      return values_.at(found->second).parameters;
    }
    for (const std::uint32_t searched : {scope, kPreludeScope}) {
      for (const auto& entry : program_.scopes[searched].values) choices.push_back(entry.first);
    }
    throw SourceError(function.span,
                      "values can be given by name only to a definition or a "
                      "constructor, and none is called " +
                          in_quotes(function.name) + near_miss(function.name, choices));
  }

  Program& program_;
  Diagnostics& diagnostics_;
  std::unordered_map<const File*, std::uint32_t> scopes_;
  std::vector<const File*> importers_;  ///< The files whose imports are being followed.
  Declarations values_;
  Declarations types_;
};

}  // namespace

Program load_program(SourceFile main_file, Diagnostics& diagnostics) {
  Program program;
  Linker linker(program, diagnostics);
  File prelude = parse_file(SourceFile("<prelude>", prelude_text()), {}, program);
  linker.add(prelude, nullptr);
  Files files(std::move(main_file), program);
  linker.add(files.main(), &files);
  diagnostics.stop_if_errors();
  return program;
}

Term* parse_term(SourceFile file, Program& program) {
  Parser parser{Scanner(program.files.emplace_back(std::move(file))), program.terms};
  Term* term = parse_fun_term(parser);
  if (!parser.scanner.at_end()) {
    parser.scanner.fail("expected one term; write a call as (f a b), and text in double quotes");
  }
  return term;
}

}  // namespace warpfold::bend
