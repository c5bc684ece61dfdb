#include "bend/options.hpp"

#include <array>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold::bend {
namespace {

struct Switch {
  std::string_view name;
  bool Optimisations::*member;
};

constexpr std::array<Switch, 7> kSwitches = {{
    {"eta", &Optimisations::eta},
    {"prune", &Optimisations::prune},
    {"float-combinators", &Optimisations::float_combinators},
    {"merge", &Optimisations::merge},
    {"inline", &Optimisations::inline_leaves},
    {"type-check", &Optimisations::type_check},
    {"check-net-size", &Optimisations::check_net_size},
}};

[[noreturn]] void refuse(std::string_view name) {
  std::vector<std::string> names = {"all",
                                    "no-all",
                                    "linearize-matches",
                                    "no-linearize-matches",
                                    "linearize-matches-alt",
                                    "adt-scott",
                                    "adt-num-scott"};
  for (const Switch& known : kSwitches) {
    names.emplace_back(known.name);
    names.push_back(concat("no-", known.name));
  }
  const std::vector<std::string_view> choices(names.begin(), names.end());
  throw ValueError(concat("unknown optimisation '", name, "'; ", suggest(name, choices)));
}

}  // namespace

void Optimisations::set(std::string_view name) {
  const bool on = !name.starts_with("no-");
  const std::string_view stem = on ? name : name.substr(3);
  for (const Switch& known : kSwitches) {
    if (known.name != stem) continue;
    this->*known.member = on;
    return;
  }
  if (stem == "all" || stem == "linearize-matches") {
    linearize_matches = on ? MatchLinearization::kFull : MatchLinearization::kOff;
    if (stem != "all") return;
    eta = prune = float_combinators = merge = inline_leaves = on;
    type_check |= on;
  } else if (name == "linearize-matches-alt") {
    linearize_matches = MatchLinearization::kBindersOnly;
  } else if (name == "adt-scott" || name == "adt-num-scott") {
    encoding = name == "adt-scott" ? Encoding::kScott : Encoding::kNumScott;
  } else {
    refuse(name);
  }
}

}  // namespace warpfold::bend
