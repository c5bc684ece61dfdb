// How a call is carried out. Nothing here changes what it means.
#pragma once

#include <cstdint>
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

struct Options {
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
