// Turns `f(a, y = b)` and `Point { x: a, y: b }` into plain calls.
#include <unordered_map>

#include "bend/diagnostics.hpp"
#include "bend/syntax/parser.hpp"

namespace warpfold::bend {

std::vector<std::string> parameter_names(const Rule& rule) {
  std::vector<std::string> names;
  for (const Pattern& pattern : rule.patterns) {
    names.push_back(pattern.kind == PatternKind::kVariable ? pattern.name : "");
  }
  return names;
}

void LocalDefinitions::add(const std::string& name, std::vector<std::string> parameters) {
  names_.push_back(name);
  parameters_[name].push_back(std::move(parameters));
}

const std::vector<std::string>* LocalDefinitions::find(const std::string& name) const {
  const auto found = parameters_.find(name);
  return found == parameters_.end() || found->second.empty() ? nullptr : &found->second.back();
}

void LocalDefinitions::keep(std::size_t count) {
  for (; names_.size() > count; names_.pop_back()) parameters_[names_.back()].pop_back();
}

void order_arguments(const NamedCall& named, const std::vector<std::string>& parameters) {
  std::vector<Term*>& parts = named.call->parts;
  const std::string function = in_quotes(parts[0]->name);
  const std::size_t unnamed = parts.size() - 1 - named.names.size();
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t index = 0; index < parameters.size(); ++index) places[parameters[index]] = index;

  std::vector<Term*> arguments(parameters.size());
  std::copy_n(parts.begin() + 1, std::min(unnamed, arguments.size()), arguments.begin());
  for (std::size_t index = 0; index < named.names.size(); ++index) {
    const Binder& name = named.names[index];
    const auto place = places.find(name.name);
    if (place == places.end()) {
      throw SourceError(name.span,
                        function + " takes nothing called " + in_quotes(name.name) +
                            near_miss(name.name, {parameters.begin(), parameters.end()}));
    }
    if (arguments[place->second] != nullptr) {
      throw SourceError(name.span, in_quotes(name.name) + " is given twice; remove one");
    }
    arguments[place->second] = parts[1 + unnamed + index];
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index] != nullptr) continue;
    const std::string missing = parameters[index].empty() ? "argument " + std::to_string(index + 1)
                                                          : in_quotes(parameters[index]);
    throw SourceError(named.call->span, function + " also needs " + missing +
                                            "; a call that names any value must give them all");
  }
  std::ranges::copy(arguments, parts.begin() + 1);
}

}  // namespace warpfold::bend
