#include "tensor/cpu/custom.hpp"

#include <cstring>
#include <memory>
#include <utility>

#include "base/math.hpp"
#include "base/parallel_for.hpp"
#include "tensor/cpu/float_mode.hpp"

namespace warpfold::cpu {
namespace {

using device::int64;
using device::kBlockPositions;
using device::kMaxInputs;

// A task of fewer elements is not worth a thread.
constexpr int64 kTaskElements = 1 << 16;
constexpr int64 kTasksPerThread = 4;
constexpr int64 kLeastColumns = 4;

// Uninitialised memory, aligned for any state.
class Buffer {
 public:
  explicit Buffer(int64 bytes) : units_(bytes > 0 ? new Unit[ceil_div(bytes, 16)] : nullptr) {}

  template <class T = char>
  T* data() const {
    return reinterpret_cast<T*>(units_.get());
  }

 private:
  struct alignas(16) Unit {
    std::array<char, 16> bytes;
  };
  std::unique_ptr<Unit[]> units_;
};

// The sum of the coordinates of a row-major `number`, each times its axis's `step`.
template <class Dim>
int64 offset_of(const RankVector<Dim>& dims, int64 number, std::int64_t Dim::*step) {
  int64 offset = 0;
  for (int i = dims.size() - 1; i > 0; --i) {
    offset += number % dims[i].extent * dims[i].*step;
    number /= dims[i].extent;
  }
  return offset + number * dims[0].*step;
}

// Calls `visit(i, offset)` for the positions `first + i`, up to `count` of them.
template <class Visit>
void for_offsets(const RankVector<ReducedDim>& dims, std::int64_t ReducedDim::*step, int64 first,
                 int count, const Visit& visit) {
  const int64 extent = dims.back().extent;
  const int64 stride = dims.back().*step;
  for (int i = 0; i < count;) {
    const int64 end = std::min<int64>(count, i + extent - (first + i) % extent);
    for (int64 offset = offset_of(dims, first + i, step); i < end; ++i, offset += stride) {
      visit(i, offset);
    }
  }
}

template <int kBytes>
void gather(const Problem& input, const char* row, int64 first, int count, char* to) {
  for_offsets(input.reduced, &ReducedDim::stride, first, count, [=](int64 i, int64 offset) {
    std::memcpy(to + i * kBytes, row + offset * kBytes, kBytes);
  });
}

// How a problem is cut up. A tile is a few neighbouring rows, and a part is a run of their blocks.
struct Schedule {
  bool columns;
  int64 tile_rows;
  int64 tiles_in_line;  // Along the innermost kept axis.
  int64 tiles;
  int64 task_tiles;
  int64 part_blocks;  // A power of two, so that each part is a subtree.
  int64 parts;
};

Schedule make_schedule(const Problem& problem, int threads) {
  const int64 line = problem.kept.back().extent;
  const int64 count = std::max<int64>(problem.reduced_count, 1);
  const int64 blocks = ceil_div(count, kBlockPositions);
  const auto adjacent = [](const Problem& input) { return input.kept.back().stride == 1; };
  const auto contiguous = [](const Problem& input) { return input.reduced.back().stride == 1; };

  Schedule schedule{};
  schedule.columns =
      !problem.lengths && line >= kLeastColumns && std::ranges::all_of(problem.inputs(), adjacent);
  // A long contiguous row is read from end to end; others share their cache lines or their costs.
  const bool alone = problem.lengths || (!schedule.columns && blocks > 1 &&
                                         std::ranges::all_of(problem.inputs(), contiguous));
  schedule.tile_rows = alone ? 1 : std::min<int64>(line, device::kTileRows);
  schedule.tiles_in_line = ceil_div(line, schedule.tile_rows);
  schedule.tiles = problem.output_count / line * schedule.tiles_in_line;

  const int64 tasks = threads > 1 ? threads * kTasksPerThread : 1;
  schedule.task_tiles =
      std::max<int64>(ceil_div(kTaskElements, schedule.tile_rows * count), schedule.tiles / tasks);
  schedule.part_blocks =
      ceil_pow2(std::max(ceil_div(blocks, ceil_div(tasks, schedule.tiles)),
                         ceil_div(kTaskElements, schedule.tile_rows * kBlockPositions)));
  schedule.parts = ceil_div(blocks, schedule.part_blocks);
  return schedule;
}

struct OutputTile {
  int64 first_row;
  int rows;
  int64 length;
};

// One thread's means to fold tiles.
class Folder {
 public:
  Folder(const Problem& problem, const device::HostLoops& loops, const Schedule& schedule)
      : problem_(problem),
        inputs_(problem.inputs()),
        loops_(loops),
        schedule_(schedule),
        op_(problem.user->members.data()),
        element_bytes_(size_of(problem.input_type)),
        positions_(std::min<int64>(problem.reduced_count, kBlockPositions)),
        gathers_(!schedule.columns && !std::ranges::all_of(inputs_, is_one_run)),
        lists_indices_(schedule.columns || !problem.index_is_position()),
        stack_(tile_bytes() * (std::bit_width<std::uint64_t>(schedule.part_blocks) + 1)),
        tables_(gathers_ || lists_indices_ ? (std::ssize(inputs_) + 1) * positions_ * 8 : 0) {}

  int64 tile_bytes() const { return schedule_.tile_rows * problem_.user->state_bytes; }

  OutputTile tile(int64 number) const {
    const int64 line = problem_.kept.back().extent;
    const int64 along = number % schedule_.tiles_in_line * schedule_.tile_rows;
    const int64 first = number / schedule_.tiles_in_line * line + along;
    return {first, static_cast<int>(std::min(schedule_.tile_rows, line - along)),
            problem_.lengths
                ? problem_.lengths[offset_of(problem_.kept, first, &KeptDim::row_stride)]
                : problem_.reduced_count};
  }

  /// An empty row has one block, of no elements.
  static int64 blocks_of(const OutputTile& tile) {
    return std::max<int64>(ceil_div(tile.length, kBlockPositions), 1);
  }

  /// The tile's states over one part, which must have a block. They last until the next call.
  const char* fold(const OutputTile& tile, int64 part) const {
    const int64 first = part * schedule_.part_blocks;
    const int64 blocks = std::min(schedule_.part_blocks, blocks_of(tile) - first);
    // Like a binary counter, the stack holds one finished subtree for each set bit of `done`.
    char* const bottom = stack_.data();
    char* top = bottom;
    for (int64 done = 0; done < blocks; ++done, top += tile_bytes()) {
      fold_block(tile, (first + done) * kBlockPositions, top);
      for (int64 carry = done; carry % 2 == 1; carry /= 2, top -= tile_bytes()) {
        loops_.merge(op_, top - tile_bytes(), top, tile.rows);
      }
    }
    for (top -= tile_bytes(); top != bottom; top -= tile_bytes()) {
      loops_.merge(op_, top - tile_bytes(), top, tile.rows);
    }
    return bottom;
  }

  /// Leaves the tile's states in those of its first part.
  void merge_parts(const OutputTile& tile, char* states) const {
    const int64 parts = ceil_div(blocks_of(tile), schedule_.part_blocks);
    for (int64 gap = 1; gap < parts; gap *= 2) {
      for (int64 part = 0; part + gap < parts; part += 2 * gap) {
        loops_.merge(op_, states + part * tile_bytes(), states + (part + gap) * tile_bytes(),
                     tile.rows);
      }
    }
  }

  void finish(const OutputTile& tile, const char* states) const {
    std::array<char*, kMaxOutputs> outputs{};
    std::ranges::transform(problem_.outputs, outputs.begin(),
                           [](std::byte* output) { return reinterpret_cast<char*>(output); });
    loops_.finish(op_, states, tile.rows, tile.length, outputs.data(),
                  offset_of(problem_.kept, tile.first_row, &KeptDim::output_stride),
                  problem_.kept.back().output_stride);
  }

 private:
  static bool is_one_run(const Problem& input) {
    return input.reduced.size() == 1 && input.reduced.back().stride == 1;
  }

  // Each input has a table, and then come the indices.
  int64* table(std::size_t number) const { return tables_.data<int64>() + number * positions_; }

  void fold_block(const OutputTile& tile, int64 first, char* states) const {
    device::HostBlock block{};
    block.rows = tile.rows;
    block.count = static_cast<int>(std::min<int64>(tile.length - first, kBlockPositions));
    block.first_index = first;
    if (lists_indices_) {
      int64* indices = table(inputs_.size());
      for_offsets(problem_.reduced, &ReducedDim::index_stride, first, block.count,
                  [&](int i, int64 offset) { indices[i] = problem_.index_origin + offset; });
      block.indices = indices;
    }

    std::array<const char*, kMaxInputs> gathered{};  // The rows whose positions are not one run.
    bool gathers = false;
    for (std::size_t n = 0; n < inputs_.size(); ++n) {
      const Problem& input = inputs_[n];
      const ReducedDim& inner = input.reduced.back();
      const char* row = reinterpret_cast<const char*>(input.input) +
                        offset_of(input.kept, tile.first_row, &KeptDim::stride) * element_bytes_;
      block.row_bytes[n] = input.kept.back().stride * element_bytes_;
      block.inputs[n] = row;
      if (block.count == 0) continue;
      if (schedule_.columns) {
        int64* offsets = table(n);
        for_offsets(input.reduced, &ReducedDim::stride, first, block.count,
                    [&](int i, int64 offset) { offsets[i] = offset * element_bytes_; });
        block.offsets[n] = offsets;
      } else if (inner.stride == 1 && first % inner.extent + block.count <= inner.extent) {
        block.inputs[n] += offset_of(input.reduced, first, &ReducedDim::stride) * element_bytes_;
      } else {
        gathered[n] = row;
        gathers = true;
      }
    }
    if (gathers) return fold_gathered(block, gathered, states);
    (schedule_.columns ? loops_.fold_columns : loops_.fold_rows)(op_, block, states);
  }

  void fold_gathered(device::HostBlock block, const std::array<const char*, kMaxInputs>& gathered,
                     char* states) const {
    constexpr std::array kGathers = {gather<1>, gather<2>, gather<4>, gather<8>};
    const auto copy = kGathers[std::countr_zero<std::uint64_t>(element_bytes_)];
    const int rows = std::exchange(block.rows, 1);
    for (int64 row = 0; row < rows; ++row) {
      for (std::size_t n = 0; n < inputs_.size(); ++n) {
        if (gathered[n] != nullptr) {
          auto* elements = reinterpret_cast<char*>(table(n));
          copy(inputs_[n], gathered[n] + row * block.row_bytes[n], block.first_index, block.count,
               elements);
          block.inputs[n] = elements;
        } else if (row > 0) {
          block.inputs[n] += block.row_bytes[n];
        }
      }
      loops_.fold_rows(op_, block, states + row * problem_.user->state_bytes);
    }
  }

  const DefaultFloatMode float_mode_;
  const Problem& problem_;
  std::span<const Problem> inputs_;
  const device::HostLoops& loops_;
  const Schedule& schedule_;
  const void* op_;
  int64 element_bytes_;
  int64 positions_;
  bool gathers_;
  bool lists_indices_;
  Buffer stack_;
  Buffer tables_;
};

}  // namespace

void run_custom(const Problem& problem, const device::HostLoops& loops, int threads) {
  if (problem.output_count * problem.reduced_count <= kTaskElements) threads = 1;
  threads = threads == 0 ? default_thread_count() : std::min(threads, kMaxThreads);
  const Schedule schedule = make_schedule(problem, threads);
  if (schedule.parts == 1) {
    parallel_for(ceil_div(schedule.tiles, schedule.task_tiles), threads, [&](int64 task) {
      const Folder folder(problem, loops, schedule);
      const int64 end = std::min((task + 1) * schedule.task_tiles, schedule.tiles);
      for (int64 number = task * schedule.task_tiles; number < end; ++number) {
        const OutputTile tile = folder.tile(number);
        folder.finish(tile, folder.fold(tile, 0));
      }
    });
    return;
  }

  const Folder finisher(problem, loops, schedule);
  const int64 bytes = finisher.tile_bytes();
  const Buffer partials(schedule.tiles * schedule.parts * bytes);
  parallel_for(schedule.tiles * schedule.parts, threads, [&](int64 task) {
    const Folder folder(problem, loops, schedule);
    const OutputTile tile = folder.tile(task / schedule.parts);
    const int64 part = task % schedule.parts;
    if (part * schedule.part_blocks >= Folder::blocks_of(tile)) return;
    std::memcpy(partials.data() + task * bytes, folder.fold(tile, part), bytes);
  });
  for (int64 number = 0; number < schedule.tiles; ++number) {
    char* states = partials.data() + number * schedule.parts * bytes;
    finisher.merge_parts(finisher.tile(number), states);
    finisher.finish(finisher.tile(number), states);
  }
}

}  // namespace warpfold::cpu
