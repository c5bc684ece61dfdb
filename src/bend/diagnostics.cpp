#include "bend/diagnostics.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace warpfold::bend {
namespace {

constexpr int kMaxErrors = 30;

}  // namespace

WarningLevels::WarningLevels() {
  set("all", Level::kWarn);
  set("recursion-cycle", Level::kDeny);
  set("missing-main", Level::kDeny);
}

WarningLevels WarningLevels::for_running() {
  WarningLevels levels;
  levels.set("all", Level::kAllow);
  return levels;
}

void WarningLevels::set(std::string_view name, Level level) {
  if (name == "all") {
    const Level missing_main = (*this)[Warning::kMissingMain];
    levels_.fill(level);
    set("missing-main", missing_main);
    return;
  }
  const auto* found = std::ranges::find(kWarningNames, name);
  if (found == kWarningNames.end()) {
    std::vector<std::string_view> choices(kWarningNames.begin(), kWarningNames.end());
    choices.emplace_back("all");
    throw ValueError(concat("unknown warning '", name, "'; ", suggest(name, choices)));
  }
  levels_.at(found - kWarningNames.begin()) = level;
}

bool Diagnostics::add(Severity severity, const Span& span, std::string_view message) {
  std::string text = render(severity, span, message);
  if (!seen_.insert(text).second) return false;
  messages_.push_back(std::move(text));
  return true;
}

void Diagnostics::error(const Span& span, std::string_view message) {
  if (!add(Severity::kError, span, message) || ++error_count_ < kMaxErrors) return;
  add(Severity::kError, {}, concat("stopped after ", kMaxErrors, " errors"));
  stop_if_errors();
}

void Diagnostics::warn(Warning warning, const Span& span, std::string_view message) {
  if (!wants(warning)) return;
  const std::string text =
      concat(message, " [", kWarningNames.at(static_cast<std::size_t>(warning)), "]");
  if (levels_[warning] == Level::kDeny) {
    error(span, text);
  } else {
    add(Severity::kWarning, span, text);
  }
}

void Diagnostics::stop_if_errors() const {
  if (!has_errors()) return;
  std::string text;
  for (const std::string& message : messages_) {
    if (!text.empty() && text.back() != '\n') text += '\n';
    text += message;
  }
  throw SourceError(text);
}

std::string near_miss(std::string_view name, const std::vector<std::string_view>& names) {
  // Sorted, so that a tie does not depend on the order of a hash table.
  std::vector<std::string_view> sorted = names;
  std::ranges::sort(sorted);
  const std::string suffix = concat("/", name);
  for (const std::string_view full_name : sorted) {
    if (full_name.ends_with(suffix)) return concat("; did you mean '", full_name, "'?");
  }
  const std::string advice = suggest(name, sorted);
  return advice.starts_with("did you mean") ? "; " + advice : "";
}

}  // namespace warpfold::bend
