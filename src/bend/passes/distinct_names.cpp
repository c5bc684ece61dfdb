#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

/// A variable keeps its name, without a generated ending, and gets a number if that is taken.
class Namer {
 public:
  explicit Namer(Term* body) {
    for_each_term(body, [&](const Term& term) {
      if (term.kind == TermKind::kReference) taken_.insert(term.name);
    });
  }

  void rename(std::string& name, VariableId id) {
    if (id == 0) return;
    std::string& chosen = names_[id];
    if (chosen.empty()) {
      const std::string stem = name.starts_with("__") ? "value" : name.substr(0, name.find("__"));
      chosen = stem;
      while (!taken_.insert(chosen).second)
        chosen = stem + "_" + std::to_string(++repeats_[stem] + 1);
    }
    name = chosen;
  }

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> repeats_;
  std::unordered_map<VariableId, std::string> names_;
};

}  // namespace

void make_names_distinct(Context& context) {
  context.for_each_body([&](Definition& definition) {
    Namer namer(definition.body);
    const auto rename = [&](Binder& binder) { namer.rename(binder.name, binder.id); };
    for_each_term(definition.body, [&](Term& term) {
      namer.rename(term.name, term.id);
      for_each_pattern(term.pattern, rename);
      for (Binding& binding : term.with) rename(binding.binder);
      for (Arm& arm : term.arms) std::ranges::for_each(arm.fields, rename);
    });
  });
}

}  // namespace warpfold::bend
