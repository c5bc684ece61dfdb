#include "tensor/cpu/execute.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/parallel_for.hpp"
#include "tensor/cpu/float_mode.hpp"
#include "tensor/cpu/positions.hpp"
#include "tensor/cpu/reader.hpp"

namespace warpfold::cpu {
namespace {

// Kept between calls, so that a call neither allocates nor touches fresh pages.
struct ThreadMemory {
  Arena reader;
  Arena worker;
};

ThreadMemory& thread_memory() {
  thread_local ThreadMemory memory;
  return memory;
}

// Tiles are numbered in the order of their addresses.
Tile tile_at(const Plan& plan, std::int64_t number) {
  const Problem& problem = plan.problem;
  Tile tile{problem.input, 0, 0};
  for (int axis = problem.kept.size() - 1; axis >= 0; --axis) {
    const KeptDim& dim = problem.kept[axis];
    const std::int64_t unit = axis == plan.tiled_axis ? plan.width : 1;
    const std::int64_t steps = ceil_div(dim.extent, unit);
    const std::int64_t start = number % steps * unit;
    number /= steps;
    tile.input += start * dim.stride * size_of(problem.input_type);
    tile.output_offset += start * dim.output_stride;
    if (axis == plan.tiled_axis) tile.width = std::min(unit, dim.extent - start);
  }
  return tile;
}

States states_at(const Plan& plan, std::byte* memory, std::int64_t number) {
  return {memory + number * plan.states_bytes(), plan.padded_width() * 8};
}

// What one thread needs for one task.
class Worker {
 public:
  explicit Worker(const Plan& plan)
      : plan_(plan),
        kernel_(*plan.kernel),
        reader_(plan, thread_memory().reader),
        outputs_(info_of(plan.problem.op).outputs) {
    const auto depth = static_cast<int>(std::bit_width<std::uint64_t>(plan.blocks_per_part));
    const auto pieces =
        thread_memory().worker.divide({depth * plan.states_bytes(), plan.padded_width() * 8});
    stack_ = pieces[0];
    results_ = pieces[1];
  }

  // The result lasts until the next call.
  States reduce_part(const Tile& tile, std::int64_t part) {
    const std::int64_t first = part * plan_.blocks_per_part;
    const std::int64_t count = std::min(plan_.blocks_per_part, plan_.blocks - first);
    // The stack is a binary counter of blocks: equal subtrees merge as soon as both exist.
    int depth = 0;
    for (std::int64_t done = 1; done <= count; ++done) {
      reader_.reduce_block(tile, first + done - 1, stacked(depth++));
      const int remaining = done == count ? 1 : std::popcount(static_cast<std::uint64_t>(done));
      for (; depth > remaining; --depth) {
        kernel_.merge(stacked(depth - 2), stacked(depth - 1), tile.width);
      }
    }
    return stacked(0);
  }

  void finish(const Tile& tile, States states) {
    const Problem& problem = plan_.problem;
    kernel_.finish(states, tile.width, problem.reduced_count);
    if (kernel_.traits.returns_index && outputs_.size() == 2) {
      write_elements(tile, states.field<std::int64_t>(0));
      write(tile, states.data, DType::kInt64, 1);
      return;
    }
    for (int number = 0; number < std::ssize(outputs_); ++number) {
      write(tile, states.field<std::byte>(number), kernel_.traits.result, number);
    }
  }

 private:
  States stacked(int depth) const { return states_at(plan_, stack_, depth); }

  // The elements themselves, since a key does not tell zeros or NaNs apart.
  void write_elements(const Tile& tile, const std::int64_t* indices) {
    const Problem& problem = plan_.problem;
    visit_dtype(problem.input_type, [&]<class T>(std::type_identity<T>) {
      std::byte* __restrict const results = results_;
      for (std::int64_t i = 0; i < tile.width; ++i) {
        const std::int64_t offset = i * plan_.tiled().stride + offset_of_index(problem, indices[i]);
        std::byte* result = results + i * sizeof(T);
        std::memcpy(result, tile.input + offset * std::int64_t{sizeof(T)}, sizeof(T));
        if (std::is_same_v<T, bool>) *result = std::min(*result, std::byte{1});
      }
    });
    write(tile, results_, problem.input_type, 0);
  }

  void write(const Tile& tile, const std::byte* results, DType type, int number) {
    const DType output_type =
        outputs_[number].rule == ResultRule::kInt64 ? DType::kInt64 : plan_.problem.result_type;
    const int bytes = size_of(output_type);
    std::byte* output = plan_.problem.outputs.at(number) + tile.output_offset * bytes;
    const Span along{tile.width, plan_.tiled().output_stride};
    Cast* const cast = cast_between(plan_.target, type, output_type);
    if (along.stride == 1) return cast(results, tile.width, output);
    if (!keeps_bits(type, output_type)) {
      cast(results, tile.width, results_);
      results = results_;
    }
    scatter(results, bytes, along, output);
  }

  const DefaultFloatMode float_mode_;
  const Plan& plan_;
  const Kernel& kernel_;
  Reader reader_;
  std::span<const OutputInfo> outputs_;
  std::byte* stack_;
  std::byte* results_;
};

void reduce_whole_tiles(const Plan& plan) {
  parallel_for(ceil_div(plan.tiles, plan.tiles_per_task), plan.threads, [&](std::int64_t task) {
    Worker worker(plan);
    const std::int64_t end = std::min((task + 1) * plan.tiles_per_task, plan.tiles);
    for (std::int64_t number = task * plan.tiles_per_task; number < end; ++number) {
      const Tile tile = tile_at(plan, number);
      worker.finish(tile, worker.reduce_part(tile, 0));
    }
  });
}

// The parts merge in the same tree that one thread would have built over all the blocks.
void reduce_split_tiles(const Plan& plan) {
  Arena arena;
  std::byte* const partials = arena.divide({plan.partial_bytes()})[0];
  parallel_for(plan.tiles * plan.parts, plan.threads, [&](std::int64_t task) {
    Worker worker(plan);
    const States states = worker.reduce_part(tile_at(plan, task / plan.parts), task % plan.parts);
    std::memcpy(states_at(plan, partials, task).data, states.data, plan.states_bytes());
  });

  Worker worker(plan);
  for (std::int64_t number = 0; number < plan.tiles; ++number) {
    const Tile tile = tile_at(plan, number);
    const auto part = [&](std::int64_t i) {
      return states_at(plan, partials, number * plan.parts + i);
    };
    for (std::int64_t step = 1; step < plan.parts; step *= 2) {
      for (std::int64_t i = 0; i + step < plan.parts; i += 2 * step) {
        plan.kernel->merge(part(i), part(i + step), tile.width);
      }
    }
    worker.finish(tile, part(0));
  }
}

}  // namespace

void execute(const Plan& plan) {
  if (plan.parts == 1) {
    reduce_whole_tiles(plan);
  } else {
    reduce_split_tiles(plan);
  }
}

}  // namespace warpfold::cpu
