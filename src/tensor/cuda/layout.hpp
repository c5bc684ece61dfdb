// How a problem's elements can be loaded.
#pragma once

#include "tensor/problem.hpp"
#include "warpfold/device/kernels/settings.cuh"

namespace warpfold::cuda {

struct Layout {
  int pack_size;       ///< Elements in 16 bytes.
  std::int64_t packs;  ///< In each row; at least one.
  std::int64_t row_bytes;
  bool halves;  ///< The elements are float16 or bfloat16.

  device::Access along_rows;  ///< The best access for lanes that run along a row.
  bool dense_rows;            ///< Each row is contiguous, and the next follows at once.
  bool aligned_alike;         ///< A row starts equally far into a pack in every input.

  bool prefers_columns;  ///< Loads coalesce better for lanes that run along the outputs.
  int column_vector;     ///< The most neighbouring outputs that one load can serve.
};

Layout layout_of(const Problem& problem);

}  // namespace warpfold::cuda
