// A row is reduced like any other, and then written from what is still in the cache: its elements
// for log_softmax, and for softmax their weights, so that no exponential is computed twice.
#include "tensor/cpu/softmax.hpp"

#include <cstring>
#include <limits>

#include "base/parallel_for.hpp"
#include "tensor/cpu/float_mode.hpp"
#include "tensor/cpu/positions.hpp"
#include "tensor/cpu/reader.hpp"
#include "tensor/cpu/softmax_kernel.hpp"

namespace warpfold::cpu {
namespace {

// More weights than this would leave the cache, so they are computed again instead.
constexpr std::int64_t kMostWeightsBytes = 2 << 20;

// What one thread needs for one task.
class Normaliser {
 public:
  explicit Normaliser(const Plan& plan)
      : plan_(plan),
        problem_(plan.problem),
        kernel_(static_cast<const SoftmaxKernel&>(*plan.kernel)),
        reader_(plan, thread_memory().reader),
        is_log_(problem_.op == Op::kLogSoftmax),
        result_bytes_(size_of(problem_.result_type)) {
    const std::int64_t block = std::min(plan.block, problem_.reduced_count);
    block_weights_bytes_ = kernel_.weights_bytes(block);
    const std::int64_t tile_weights_bytes = plan.width * plan.blocks * block_weights_bytes_;
    keeps_weights_ = !is_log_ && !plan.uses_columns() && plan.parts == 1 &&
                     tile_weights_bytes <= kMostWeightsBytes;
    row_pitch_bytes_ = pitch_for(block * result_bytes_);
    column_pitch_bytes_ = pitch_for(plan.padded_width() * result_bytes_);
    const auto pieces = thread_memory().worker.divide(
        {stack_bytes(plan), plan.states_bytes(),
         keeps_weights_ ? tile_weights_bytes : block_weights_bytes_,
         std::max(plan.uses_columns() ? 0 : plan.width * row_pitch_bytes_,
                  kernel_.traits.short_count * column_pitch_bytes_)});
    stack_ = pieces[0];
    spare_ = states_at(plan, pieces[1], 0);
    weights_ = pieces[2];
    buffer_ = pieces[3];
  }

  // The result lasts until the next call.
  States reduce_part(const Tile& tile, std::int64_t part) {
    if (is_short(tile)) return spare_;
    return merge_blocks(plan_, tile, blocks_of_part(plan_, tile, part), stack_,
                        [&](std::int64_t block, States states) {
                          reader_.open(tile, block);
                          for (std::int64_t i = 0; i < tile.width; ++i) {
                            kernel_.weigh(reader_.row(i), kept_weights(i, block), states, i);
                          }
                        });
  }

  // `states` are those of the whole tile, finished.
  void write_part(const Tile& tile, std::int64_t part, States states) {
    if (part == 0) write_beyond_length(tile);
    if (is_short(tile)) {
      if (part == 0) write_short_rows(tile);
      return;
    }
    const BlockRange blocks = blocks_of_part(plan_, tile, part);
    for (std::int64_t i = 0; i < blocks.count; ++i) write_block(tile, blocks.first + i, states);
  }

  void normalise(const Tile& tile) {
    const States states = reduce_part(tile, 0);
    if (!is_short(tile)) kernel_.finish(states, tile.width, tile.count);
    write_part(tile, 0, states);
  }

 private:
  bool is_short(const Tile& tile) const { return tile.count <= kernel_.traits.short_count; }

  std::byte* kept_weights(std::int64_t output, std::int64_t block) const {
    if (!keeps_weights_) return nullptr;
    return weights_ + (output * plan_.blocks + block) * block_weights_bytes_;
  }

  std::byte* result_at(const Tile& tile, const Place& place) const {
    return problem_.outputs[0] + (tile.output_offset + place.index) * result_bytes_;
  }

  void write_block(const Tile& tile, std::int64_t block, States states) {
    const std::int64_t first = block * plan_.block;
    const std::int64_t count = std::min(plan_.block, tile.count - first);
    const Place place = place_of(problem_, first);
    const bool is_dense = problem_.reduced.back().index_stride == 1 && place.run >= count;
    if (!keeps_weights_) reader_.open(tile, block);
    for (std::int64_t i = 0; i < tile.width; ++i) {
      std::byte* const results =
          is_dense ? result_at(tile, place) + i * plan_.tiled().output_stride * result_bytes_
                   : buffer_ + i * row_pitch_bytes_;
      if (is_log_) {
        kernel_.write_shifted(reader_.row(i), states, i, results);
      } else if (keeps_weights_) {
        kernel_.write_scaled(kept_weights(i, block), count, states, i, results);
      } else {
        kernel_.weigh(reader_.row(i), weights_, spare_, i);
        kernel_.write_scaled(weights_, count, states, i, results);
      }
    }
    if (!is_dense) unbuffer(tile, first, count, row_pitch_bytes_ / result_bytes_, 1);
  }

  void write_short_rows(const Tile& tile) {
    reader_.open(tile, 0);
    Columns& columns = reader_.columns();
    if (problem_.reduced.size() == 1 && plan_.tiled().output_stride == 1 &&
        columns.width == tile.width) {
      kernel_.write_columns(columns, spare_, result_at(tile, place_of(problem_, 0)),
                            problem_.reduced[0].index_stride * result_bytes_);
      return;
    }
    kernel_.write_columns(columns, spare_, buffer_, column_pitch_bytes_);
    unbuffer(tile, 0, tile.count, 1, column_pitch_bytes_ / result_bytes_);
  }

  // The steps are the buffer's strides.
  void unbuffer(const Tile& tile, std::int64_t first, std::int64_t count, std::int64_t output_step,
                std::int64_t position_step) const {
    Gather* const gather = gather_for(plan_.target, result_bytes_);
    const std::int64_t output_stride = plan_.tiled().output_stride;
    const std::int64_t position_stride = problem_.reduced.back().index_stride;
    for (std::int64_t done = 0; done < count;) {
      const Place place = place_of(problem_, first + done);
      const Span outputs{tile.width, output_step};
      const Span run{std::min(place.run, count - done), position_step};
      const std::byte* const source = buffer_ + done * position_step * result_bytes_;
      std::byte* const results = result_at(tile, place);
      if (position_stride == 1) {
        gather(source, outputs, run, results, output_stride * result_bytes_);
      } else if (output_stride == 1) {
        gather(source, run, outputs, results, position_stride * result_bytes_);
      } else {
        copy_strided(source, outputs, run, results, output_stride, position_stride);
      }
      done += run.extent;
    }
  }

  void copy_strided(const std::byte* source, Span lines, Span along, std::byte* results,
                    std::int64_t line_stride, std::int64_t stride) const {
    if (along.stride != 1) {  // The buffer is dense in one of the two directions.
      std::swap(lines, along);
      std::swap(line_stride, stride);
    }
    for (std::int64_t line = 0; line < lines.extent; ++line) {
      scatter(source + line * lines.stride * result_bytes_, result_bytes_, {along.extent, stride},
              results + line * line_stride * result_bytes_);
    }
  }

  // With lengths there is one reduced axis, and a tile is one row.
  void write_beyond_length(const Tile& tile) const {
    const std::int64_t count = problem_.reduced_count - tile.count;
    if (count == 0) return;
    const double value = is_log_ ? -std::numeric_limits<double>::infinity() : 0;
    std::array<std::byte, sizeof(double)> element{};
    cast_between(plan_.target, DType::kFloat64, problem_.result_type)(
        reinterpret_cast<const std::byte*>(&value), 1, element.data());
    std::byte* const results = result_at(tile, place_of(problem_, tile.count));
    const std::int64_t stride = problem_.reduced[0].index_stride;
    Gather* const gather = gather_for(plan_.target, result_bytes_);
    if (stride == 1) return gather(element.data(), {1, 0}, {count, 0}, results, 0);
    gather(element.data(), {count, 0}, {1, 0}, results, stride * result_bytes_);
  }

  const DefaultFloatMode float_mode_;
  const Plan& plan_;
  const Problem& problem_;
  const SoftmaxKernel& kernel_;
  Reader reader_;
  const bool is_log_;
  const int result_bytes_;

  std::byte* stack_;
  States spare_{};
  bool keeps_weights_;
  std::byte* weights_;
  std::int64_t block_weights_bytes_;
  // Results on their way to a strided output: a line for each long row, or for each position.
  std::byte* buffer_;
  std::int64_t row_pitch_bytes_;
  std::int64_t column_pitch_bytes_;
};

void normalise_split_tiles(const Plan& plan) {
  Arena arena;
  std::byte* const partials = arena.divide({plan.partial_bytes()})[0];
  parallel_for(plan.tiles * plan.parts, plan.threads, [&](std::int64_t task) {
    Normaliser normaliser(plan);
    const States states =
        normaliser.reduce_part(tile_at(plan, task / plan.parts), task % plan.parts);
    std::memcpy(states_at(plan, partials, task).data, states.data, plan.states_bytes());
  });
  const DefaultFloatMode float_mode;
  for (std::int64_t number = 0; number < plan.tiles; ++number) {
    const Tile tile = tile_at(plan, number);
    plan.kernel->finish(merge_parts(plan, number, partials), tile.width, tile.count);
  }
  parallel_for(plan.tiles * plan.parts, plan.threads, [&](std::int64_t task) {
    const std::int64_t part = task % plan.parts;
    Normaliser(plan).write_part(tile_at(plan, task / plan.parts), part,
                                states_at(plan, partials, task - part));
  });
}

}  // namespace

void execute_softmax(const Plan& plan) {
  if (plan.parts > 1) return normalise_split_tiles(plan);
  parallel_for(ceil_div(plan.tiles, plan.tiles_per_task), plan.threads, [&](std::int64_t task) {
    Normaliser normaliser(plan);
    const std::int64_t end = std::min((task + 1) * plan.tiles_per_task, plan.tiles);
    for (std::int64_t number = task * plan.tiles_per_task; number < end; ++number) {
      normaliser.normalise(tile_at(plan, number));
    }
  });
}

}  // namespace warpfold::cpu
