// From an element's position among those of its output to its address and its index.
#pragma once

#include <cstdint>

#include "tensor/problem.hpp"

namespace warpfold::cpu {

/// Where a position lies. Offsets count elements from the one at position zero.
struct Place {
  std::int64_t offset;
  std::int64_t index;
  std::int64_t run;  ///< The positions from this one to the end of the innermost axis.
};

inline Place place_of(const Problem& problem, std::int64_t position) {
  Place place{0, problem.index_origin, 0};
  for (int i = problem.reduced.size() - 1; i >= 0; --i) {
    const ReducedDim& dim = problem.reduced[i];
    std::int64_t step = position;
    if (i > 0) {
      step = position % dim.extent;
      position /= dim.extent;
    }
    place.offset += step * dim.stride;
    place.index += step * dim.index_stride;
    if (place.run == 0) place.run = dim.extent - step;
  }
  return place;
}

inline std::int64_t offset_of_index(const Problem& problem, std::int64_t index) {
  std::int64_t offset = 0;
  for (const ReducedDim& dim : problem.reduced) {
    const std::int64_t step =
        problem.reduced.size() == 1 ? index : index / std::abs(dim.index_stride) % dim.extent;
    offset += (dim.index_stride < 0 ? dim.extent - 1 - step : step) * dim.stride;
  }
  return offset;
}

}  // namespace warpfold::cpu
