// The parameters of an operation, and how a call is carried out.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "warpfold/view.hpp"

namespace warpfold {

/// The ways to spread a reduction over a GPU. docs/architecture.md says when each one is chosen.
enum class Strategy : std::uint8_t {
  kAuto,
  kShortRows,  ///< A thread or a few lanes for each output.
  kRows,       ///< A warp or a block for each output.
  kCluster,    ///< A thread-block cluster for each output; sm_90 and later.
  kGrid,       ///< Many blocks for each output; the last one to arrive finishes.
  kColumns,    ///< Lanes run along the outputs; for a strided axis.
  kIterative,  ///< Launch again on the partial results until one is left. Never chosen unasked.
  kTwoPass,    ///< One launch makes partial results, a second merges them. Never chosen unasked.
};

std::span<const Strategy> all_strategies();

/// "auto", "short-rows", "rows", "cluster", "grid", "columns", "iterative" or "two-pass".
std::string_view name_of(Strategy strategy);

/// The inverse of `name_of`. Throws ValueError, with the nearest name.
Strategy parse_strategy(std::string_view name);

/// Choices taken away from the GPU planner; a zero leaves one to it. A choice that cannot serve
/// the call is a ValueError that says why. The CPU ignores all of them.
struct Tuning {
  Strategy strategy = Strategy::kAuto;
  int block_threads = 0;  ///< A power of two from 32 to 1024.
  int lanes = 0;          ///< Threads of a block that share an output; a power of two.
  int unroll = 0;  ///< Packs of 16 bytes that a thread keeps in flight; a power of two up to 16.
  int split = 0;   ///< Blocks that share an output.

  friend bool operator==(const Tuning&, const Tuning&) = default;
};

/// Set fields by name: `var(x, -1, {.correction = 1})`. Setting a parameter that the operation does
/// not take is a ValueError.
struct Options {
  /// var, std and var_mean divide by max(0, count - correction).
  double correction = 0;

  /// vector_norm's order: any number, or an infinity.
  double order = 2;

  /// How many elements topk keeps, and whether the largest or the smallest.
  std::int64_t k = 0;
  bool largest = true;

  /// The direction of sort, argsort and sort_with_index.
  bool descending = false;

  /// softmax gives zeros, and log_softmax -inf, for a row of -inf, in place of NaN.
  bool safe = false;

  /// Only the first so many elements of each row count. The last axis alone must be chosen. Dense
  /// int32 or int64 on the input's device, with the input's shape less that axis.
  std::optional<ConstView> lengths{};

  /// For logprobs, the chosen element of each row. Laid out like `lengths`, for any one axis.
  std::optional<ConstView> tokens{};

  /// GPU work is queued on this stream, and the call returns without waiting for it.
  Stream stream = nullptr;

  /// An output's bits depend only on its own elements, their order in memory and their type: not
  /// on the batch, alignment, strategy, card, SIMD target or thread count.
  bool invariant = false;

  /// The most CPU threads to use; zero means one for each core.
  int threads = 0;

  Tuning tuning{};
};

}  // namespace warpfold
