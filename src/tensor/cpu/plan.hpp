// How the CPU will walk a problem. No choice here changes a result.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "tensor/cpu/cast.hpp"
#include "tensor/cpu/copy.hpp"
#include "tensor/cpu/kernel.hpp"
#include "tensor/problem.hpp"

namespace warpfold::cpu {

enum class Loop : std::uint8_t {
  kRows,        ///< Lanes run along the elements of one output.
  kColumns,     ///< Lanes run along the outputs.
  kShortRows,   ///< A tile of short outputs is transposed into columns.
  kFewColumns,  ///< A block of a few columns is transposed into rows.
};

/// A *tile* is up to `width` neighbouring outputs along one kept axis. Its positions are cut into
/// *blocks*. A *task* is some whole tiles, or one of the `parts` of a tile. With lengths a tile is
/// one output, which goes by kShortRows if it is short, whatever the plan's loop.
struct Plan {
  /// For an index found by `Kernel::columns`, the reduced axes are put in the order of the index,
  /// so their strides may be negative.
  Problem problem;
  Target target;
  const Kernel* kernel;
  std::shared_ptr<const Kernel> own_kernel;  ///< The same, if it was made for this problem.
  Gather* gather;
  std::array<Cast*, 2> casts;  ///< From the input's type to the kernel's; null where not needed.

  Loop loop;
  int tiled_axis;  ///< In `problem.kept`.
  std::int64_t width;
  std::int64_t tiles;
  std::int64_t block;  ///< The positions in one call of the kernel.
  std::int64_t blocks;

  int threads;
  std::int64_t tiles_per_task;
  std::int64_t blocks_per_part;  ///< A power of two, so that a part is a subtree of the merges.
  std::int64_t parts;

  const KeptDim& tiled() const { return problem.kept[tiled_axis]; }
  bool uses_columns() const { return loop == Loop::kColumns || loop == Loop::kShortRows; }
  bool reads_rows_in_place() const;

  /// The width, with room for whole vectors.
  std::int64_t padded_width() const;
  std::int64_t states_bytes() const;
  std::int64_t partial_bytes() const;
};

Plan make_plan(const Problem& problem, Target target, const Options& options);

}  // namespace warpfold::cpu
