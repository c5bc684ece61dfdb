#include "tensor/cpu/tiles.hpp"

#include <algorithm>

namespace warpfold::cpu {

Tile tile_at(const Plan& plan, std::int64_t number) {
  const Problem& problem = plan.problem;
  Tile tile{problem.input, 0, 0, 0, problem.reduced_count, plan.blocks};
  for (int axis = problem.kept.size() - 1; axis >= 0; --axis) {
    const KeptDim& dim = problem.kept[axis];
    const std::int64_t unit = axis == plan.tiled_axis ? plan.width : 1;
    const std::int64_t steps = ceil_div(dim.extent, unit);
    const std::int64_t start = number % steps * unit;
    number /= steps;
    tile.input += start * dim.stride * size_of(problem.input_type);
    tile.output_offset += start * dim.output_stride;
    tile.row += start * dim.row_stride;
    if (axis == plan.tiled_axis) tile.width = std::min(unit, dim.extent - start);
  }
  if (problem.lengths) {
    // Lengths have been checked, but another thread of the caller's could have changed them since.
    tile.count = std::clamp<std::int64_t>(problem.lengths[tile.row], 0, problem.reduced_count);
    tile.blocks = std::max<std::int64_t>(ceil_div(tile.count, plan.block), 1);
  }
  return tile;
}

ThreadMemory& thread_memory() {
  thread_local ThreadMemory memory;
  return memory;
}

States merge_parts(const Plan& plan, std::int64_t number, std::byte* partials) {
  const Tile tile = tile_at(plan, number);
  const std::int64_t parts = ceil_div(tile.blocks, plan.blocks_per_part);
  const auto part = [&](std::int64_t i) {
    return states_at(plan, partials, number * plan.parts + i);
  };
  for (std::int64_t step = 1; step < parts; step *= 2) {
    for (std::int64_t i = 0; i + step < parts; i += 2 * step) {
      plan.kernel->merge(part(i), part(i + step), tile.width);
    }
  }
  return part(0);
}

}  // namespace warpfold::cpu
