#include <utility>

#include "base/text.hpp"
#include "bend/passes/passes.hpp"
#include "bend/passes/scopes.hpp"

namespace warpfold::bend {
namespace {

class Resolver {
 public:
  Resolver(Context& context, std::uint32_t scope) : context_(context), scope_(scope) {}

  void resolve_net(InlineNet& net) {
    for (Binder& reference : net.references) {
      if (const std::string* name = find_global(reference.name, reference.span)) {
        reference.name = *name;
      } else if (!is_tag(reference.name)) {
        report_unknown(reference.name, reference.span);
      }
    }
  }

  void visit(Term& term) {
    check_stack(term.span);
    context_.note(term.kind);
    if (term.kind == TermKind::kVariable) return resolve_variable(term);
    if (term.kind == TermKind::kWith) return visit_block(term);
    if (term.kind == TermKind::kUnscoped) term.id = unscoped(term.name);
    if (term.kind == TermKind::kAsk) resolve_bind(term);
    if (term.kind == TermKind::kBend) term.pattern = variable_pattern({"fork", term.span});
    for_each_pattern(term.pattern, [&](Pattern& part) {
      if (part.kind == PatternKind::kUnscoped) part.id = unscoped(part.name);
    });

    for (const ScopedChild& child : scoped_children(term)) {
      std::vector<VariableId> hidden;
      for (Binder* binder : child.binders) {
        if (binder->id == 0) binder->id = ++context_.program.last_variable;
        hidden.push_back(std::exchange(locals_[binder->name], binder->id));
      }
      visit(**child.slot);
      for (std::size_t i = hidden.size(); i-- > 0;) locals_[child.binders[i]->name] = hidden[i];
    }
  }

 private:
  bool is_local(const std::string& name) const {
    const auto found = locals_.find(name);
    return found != locals_.end() && found->second != 0;
  }

  bool is_tag(const std::string& name) const {
    return context_.optimisations.encoding == Encoding::kNumScott && name.ends_with(kTagSuffix) &&
           context_.constructor_named(name.substr(0, name.size() - kTagSuffix.size())) != nullptr;
  }

  VariableId unscoped(const std::string& name) {
    context_.note(TermKind::kUnscoped);
    VariableId& id = unscoped_[name];
    if (id == 0) id = ++context_.program.last_variable;
    return id;
  }

  const std::string* find_global(const std::string& name, const Span& span) {
    const std::string* full_name = context_.find_value(scope_, name);
    if (full_name != nullptr && !may_be_referred_to(context_, *full_name)) {
      context_.diagnostics.error(
          span, concat("the entry point '", name,
                       "' cannot be called; move its body to another definition, and call that"));
    }
    return full_name;
  }

  void resolve_variable(Term& term) {
    if (is_local(term.name)) {
      term.id = locals_[term.name];
      return;
    }
    const std::string* name = nullptr;
    if (term.name == "wrap" && block_ != nullptr) name = find_method("wrap");
    if (name == nullptr) name = find_global(term.name, term.span);
    if (name == nullptr && is_tag(term.name)) name = &term.name;
    if (name == nullptr) return report_unknown(term.name, term.span);
    term.kind = TermKind::kReference;
    term.name = *name;
  }

  void visit_block(Term& term) {
    const Term* outer = std::exchange(block_, &term);
    const VariableId hidden = std::exchange(locals_["wrap"], 0);
    visit(*term.parts[0]);
    locals_["wrap"] = hidden;
    block_ = outer;
    term = std::move(*term.parts[0]);
  }

  // An import of the type alone does not bind `T/bind`, so the type's own file is asked too.
  const std::string* find_method(const std::string& method) const {
    const std::string* found = context_.find_value(scope_, block_->name + "/" + method);
    const DataType* type = context_.find_type(scope_, block_->name);
    if (found != nullptr || type == nullptr) return found;
    for (const auto& [name, full_name] : context_.program.scopes[type->scope].types) {
      if (full_name == type->name) return context_.find_value(type->scope, name + "/" + method);
    }
    return nullptr;
  }

  void resolve_bind(Term& ask) {
    if (block_ == nullptr) {
      context_.diagnostics.error(ask.span, "'<-' and 'ask' can be used only inside a 'with' block");
    } else if (const std::string* bind = find_method("bind")) {
      ask.name = *bind;
    } else {
      const bool is_type = context_.find_type(scope_, block_->name) != nullptr;
      context_.diagnostics.error(
          block_->pattern.span,
          concat("this block needs a definition named '", block_->name, "/bind'",
                 is_type ? "" : near_miss(block_->name, context_.type_names(scope_))));
    }
  }

  void report_unknown(const std::string& name, const Span& span) {
    // A copy of a term has the same fault, and suggestions are slow to find.
    if (!reported_.insert(span.begin).second) return;
    context_.diagnostics.error(span, concat("unknown name '", name, "'", advice(name)));
  }

  std::string advice(const std::string& name) const {
    if (name == "fork") return "; it exists only in the 'when' arm of a 'bend'";
    if (name == "wrap") {
      return block_ == nullptr ? "; it exists only inside a 'with' block"
                               : concat("; it needs a definition named '", block_->name, "/wrap'");
    }
    if (name.starts_with('-') && is_local(name.substr(1))) {
      return concat("; there is no unary minus, so subtract '", name.substr(1),
                    "' from +0 or from 0.0");
    }
    if (name == "None") return "; write '*' for no value, or a constructor such as 'Maybe/None'";
    const std::size_t mark = name.find_last_of("-/.");
    const std::string head = name.substr(0, mark);
    const bool extends_local =
        mark != std::string::npos && mark + 1 < name.size() && is_local(head);

    if (!extends_local && locals_.contains(name)) {
      return "; it is bound only in an inner block, and of the names that branches assign only the "
             "last is visible after them";
    }

    // Every short name is near every other, so those are only compared with variables.
    std::vector<std::string_view> names;
    if (name.size() > 2 && !extends_local) names = context_.value_names(scope_);
    for (const auto& [local, id] : locals_) {
      const bool is_related = !extends_local || local.starts_with(head + name[mark]);
      if (id != 0 && is_related && local.find("__") == std::string::npos) names.emplace_back(local);
    }
    std::string found = near_miss(name, names);
    if (!found.empty()) return found;
    if (name == "True" || name == "true") return "; conditions are numbers, so write 1";
    if (name == "False" || name == "false") return "; conditions are numbers, so write 0";
    if (!extends_local) return "";
    if (name[mark] == '.') {
      return concat("; the fields of '", head, "' are bound by a 'match', 'fold' or 'open' on it");
    }
    return concat("; an operator needs blanks around it: '", head, " ", name[mark], " ",
                  name.substr(mark + 1), "'");
  }

  Context& context_;
  std::uint32_t scope_;
  std::unordered_map<std::string, VariableId> locals_;  ///< Zero when out of scope.
  std::unordered_map<std::string, VariableId> unscoped_;
  std::unordered_set<std::uint32_t> reported_;
  const Term* block_ = nullptr;  ///< The innermost `with`.
};

}  // namespace

void resolve_names(Context& context) {
  for (Definition& definition : context.program.definitions) {
    Resolver resolver(context, definition.scope);
    if (definition.net) {
      resolver.resolve_net(*definition.net);
    } else {
      resolver.visit(*definition.body);
    }
  }
}

}  // namespace warpfold::bend
