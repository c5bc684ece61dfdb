#include "tensor/cpu/execute.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/parallel_for.hpp"
#include "tensor/cpu/float_mode.hpp"
#include "tensor/cpu/positions.hpp"
#include "tensor/cpu/reader.hpp"

namespace warpfold::cpu {
namespace {

// What one thread needs for one task.
class Worker {
 public:
  explicit Worker(const Plan& plan)
      : plan_(plan),
        kernel_(*plan.kernel),
        reader_(plan, thread_memory().reader),
        outputs_(info_of(plan.problem.op).outputs) {
    const auto pieces = thread_memory().worker.divide({stack_bytes(plan), plan.padded_width() * 8});
    stack_ = pieces[0];
    results_ = pieces[1];
  }

  // The result lasts until the next call.
  States reduce_part(const Tile& tile, std::int64_t part) {
    return merge_blocks(
        plan_, tile, blocks_of_part(plan_, tile, part), stack_,
        [&](std::int64_t block, States states) { reader_.reduce_block(tile, block, states); });
  }

  void finish(const Tile& tile, States states) {
    if (tile.count == 0 && info_of(plan_.problem.op).needs_elements) return write_no_choice(tile);
    if (kernel_.traits.token_field >= 0) {
      read_tokens(tile, states.field<double>(kernel_.traits.token_field));
    }
    kernel_.finish(states, tile.width, tile.count);
    if (kernel_.traits.returns_index && outputs_.size() == 2) {
      write_elements(tile, states.field<std::int64_t>(0));
      write(tile, states.data, DType::kInt64, 1);
      return;
    }
    for (int number = 0; number < std::ssize(outputs_); ++number) {
      write(tile, states.field<std::byte>(number), kernel_.result_type(number), number);
    }
  }

 private:
  void read_tokens(const Tile& tile, double* chosen) const {
    const Problem& problem = plan_.problem;
    Cast* const cast = cast_between(plan_.target, problem.input_type, DType::kFloat64);
    for (std::int64_t i = 0; i < tile.width; ++i) {
      const std::int64_t token = problem.tokens[tile.row + i * plan_.tiled().row_stride];
      chosen[i] = std::numeric_limits<double>::quiet_NaN();
      if (token < 0 || token >= tile.count) continue;
      const std::int64_t offset = i * plan_.tiled().stride + token * problem.reduced[0].stride;
      cast(tile.input + offset * size_of(problem.input_type), 1,
           reinterpret_cast<std::byte*>(chosen + i));
    }
  }

  // For one row of length zero. A cast makes an infinity into the limit of an integer type.
  void write_no_choice(const Tile& tile) {
    const Op op = plan_.problem.op;
    const DType type = plan_.problem.input_type;
    for (int number = 0; number < std::ssize(outputs_); ++number) {
      const bool is_minimum = op == Op::kMin || op == Op::kMinWithIndex || op == Op::kNanmin ||
                              (op == Op::kAminmax && number == 0);
      double value = (is_minimum ? 1 : -1) * std::numeric_limits<double>::infinity();
      if (type == DType::kBool) value = is_minimum ? 1 : 0;
      if (is_floating(type) && (op == Op::kNanmin || op == Op::kNanmax)) {
        value = std::numeric_limits<double>::quiet_NaN();
      }
      if (outputs_[number].rule == ResultRule::kInt64) value = -1;
      write(tile, reinterpret_cast<const std::byte*>(&value), DType::kFloat64, number);
    }
  }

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
    const Problem& problem = plan_.problem;
    const DType output_type = cpu::output_type(problem, number);
    const int bytes = size_of(output_type);
    std::byte* output = problem.outputs.at(number) + tile.output_offset * bytes;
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
    worker.finish(tile_at(plan, number), merge_parts(plan, number, partials));
  }
}

}  // namespace

DType output_type(const Problem& problem, int number) {
  return number == 0 || info_of(problem.op).outputs[number].rule == ResultRule::kFloating
             ? problem.result_type
             : default_result_type(problem.op, problem.input_type, number);
}

void execute(const Plan& plan) {
  if (plan.parts == 1) {
    reduce_whole_tiles(plan);
  } else {
    reduce_split_tiles(plan);
  }
}

}  // namespace warpfold::cpu
