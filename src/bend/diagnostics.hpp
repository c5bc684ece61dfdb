// Collects a compilation's errors and warnings.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/source.hpp"

namespace warpfold::bend {

enum class Warning : std::uint8_t {
  kIrrefutableMatch,
  kRedundantMatch,
  kUnreachableMatch,
  kUnusedDefinition,
  kRepeatedBind,
  kRecursionCycle,
  kImportShadow,
  kMissingMain,
};

inline constexpr std::array<std::string_view, 8> kWarningNames = {
    "irrefutable-match", "redundant-match", "unreachable-match", "unused-definition",
    "repeated-bind",     "recursion-cycle", "import-shadow",     "missing-main"};

/// `-A`, `-W` and `-D`.
enum class Level : std::uint8_t { kAllow, kWarn, kDeny };

/// At first as for checking and compiling: recursion-cycle and missing-main are errors, and the
/// others are warnings.
class WarningLevels {
 public:
  WarningLevels();

  /// All are silent but missing-main.
  static WarningLevels for_running();

  /// `name` is one of kWarningNames, or "all" for all but missing-main. Throws ValueError.
  void set(std::string_view name, Level level);

  Level operator[](Warning warning) const { return levels_.at(static_cast<std::size_t>(warning)); }

 private:
  std::array<Level, kWarningNames.size()> levels_{};
};

/// A message that is repeated at one place is kept once.
class Diagnostics {
 public:
  explicit Diagnostics(WarningLevels levels = {}) : levels_(levels) {}

  /// Records an error and returns, so that one run can report several. Past a few dozen it throws.
  void error(const Span& span, std::string_view message);

  /// Appends the warning's name to the message. A denied warning is an error.
  void warn(Warning warning, const Span& span, std::string_view message);

  bool wants(Warning warning) const { return levels_[warning] != Level::kAllow; }
  bool has_errors() const { return error_count_ > 0; }

  /// If there are errors, throws a SourceError with them and the warnings.
  void stop_if_errors() const;

  /// Rendered, without colours, in the order of reporting.
  const std::vector<std::string>& messages() const { return messages_; }

 private:
  bool add(Severity severity, const Span& span, std::string_view message);

  WarningLevels levels_;
  std::vector<std::string> messages_;
  std::set<std::string> seen_;
  int error_count_ = 0;
};

/// "; did you mean 'sum'?" if one of `names` is near `name`, or else nothing.
std::string near_miss(std::string_view name, const std::vector<std::string_view>& names);

}  // namespace warpfold::bend
