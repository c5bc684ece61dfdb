// The switches of the compiler's passes.
#pragma once

#include <cstdint>
#include <string_view>

namespace warpfold::bend {

/// How values of declared types become lambdas.
enum class Encoding : std::uint8_t { kNumScott, kScott };

enum class MatchLinearization : std::uint8_t {
  kOff,
  kBindersOnly,  ///< `-Olinearize-matches-alt`.
  kFull,
};

struct Optimisations {
  MatchLinearization linearize_matches = MatchLinearization::kFull;
  Encoding encoding = Encoding::kNumScott;
  bool float_combinators = true;
  bool type_check = true;
  bool eta = true;
  bool prune = false;
  bool merge = false;
  bool inline_leaves = false;
  bool check_net_size = false;

  /// Applies what follows `-O`: "eta", "no-eta", "all", "adt-scott". Throws ValueError.
  void set(std::string_view name);
};

}  // namespace warpfold::bend
