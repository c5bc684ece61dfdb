#include "tensor/cpu/plan.hpp"

#include <algorithm>

#include "base/math.hpp"
#include "base/parallel_for.hpp"
#include "tensor/cpu/choose_kernel.hpp"

namespace warpfold::cpu {
namespace {

// Less input than this does not repay waking a thread.
constexpr std::int64_t kBytesPerThread = 256 << 10;
// Enough that the others make up for a thread that starts late or shares its core.
constexpr std::int64_t kPlannedTasksPerThread = 8;
// A transposed tile of short rows stays in the L1 cache.
constexpr std::int64_t kShortTileBytes = 8 << 10;
// With fewer columns, finding each line costs more than transposing.
constexpr std::int64_t kFewestColumns = 16;
// The shortest line that is copied as a vector.
constexpr std::int64_t kNarrowLineBytes = 16;
// The least input that repays a tile's fixed cost: read in place, and copied to fill the lanes.
constexpr std::int64_t kNarrowTileBytes = 384;
constexpr std::int64_t kCopiedTileBytes = 1024;
// Rows of one block are finished and written this many at a time.
constexpr std::int64_t kRowsPerTile = 64;
// A tile of softmax rows is gone over twice, so it stays in the L1 cache.
constexpr std::int64_t kSoftmaxTileBytes = 8 << 10;
// A transposed block of this many columns stays in the L2 cache.
constexpr std::int64_t kMostTransposed = 64;
// A dense run of this size is worth a call of its own, to save gathering it.
constexpr std::int64_t kLongRunBytes = 1024;

bool is_softmax(const Plan& plan) { return info_of(plan.problem.op).family == Family::kSoftmax; }

// The innermost kept axis, unless it is too short to fill vectors and another is longer.
int axis_to_tile(const RankVector<KeptDim>& kept, std::int64_t enough) {
  int axis = kept.size() - 1;
  for (int i = axis - 1; i >= 0 && kept[axis].extent < enough; --i) {
    if (kept[i].extent > kept[axis].extent) axis = i;
  }
  return axis;
}

// Whether the innermost kept axis, however short, makes a tile that is worth its fixed cost. A tile
// along an outer axis would be gathered an element at a time.
bool pays_as_narrow_tile(const Plan& plan) {
  const Problem& problem = plan.problem;
  const KeptDim& inner = problem.kept.back();
  const std::int64_t line_bytes = inner.extent * size_of(problem.input_type);
  const bool fills_lanes = inner.extent >= plan.kernel->traits.lanes;
  return inner.stride == 1 && line_bytes >= kNarrowLineBytes &&
         line_bytes * problem.reduced_count >= (fills_lanes ? kNarrowTileBytes : kCopiedTileBytes);
}

void choose_loop(Plan& plan) {
  const Problem& problem = plan.problem;
  const std::int64_t enough = std::max<std::int64_t>(plan.kernel->traits.lanes, kFewestColumns);
  plan.tiled_axis = problem.kept.size() - 1;
  const bool is_short = problem.reduced_count <= plan.kernel->traits.short_count;
  if (problem.lengths) {
    plan.loop = is_short ? Loop::kShortRows : Loop::kRows;
    return;
  }
  if (is_short) {
    const bool is_narrow_tile = pays_as_narrow_tile(plan);
    if (!is_narrow_tile) plan.tiled_axis = axis_to_tile(problem.kept, enough);
    const std::int64_t fewest = is_narrow_tile ? plan.kernel->traits.lanes : enough;
    const bool is_dense = plan.tiled().stride == 1 && plan.tiled().extent >= fewest;
    plan.loop = is_dense ? Loop::kColumns : Loop::kShortRows;
    return;
  }
  const KeptDim& kept = plan.tiled();
  const std::int64_t reduced_stride = std::abs(problem.reduced.back().stride);
  if (kept.stride == 0 || (reduced_stride != 0 && reduced_stride <= kept.stride)) {
    plan.loop = Loop::kRows;
  } else {
    const bool fills_lanes = kept.extent >= enough && plan.kernel->traits.has_long_columns;
    plan.loop = fills_lanes ? Loop::kColumns : Loop::kFewColumns;
  }
}

// Columns read whole lines, so they may as well meet them in the order of their indices.
void order_by_index(Problem& problem) {
  for (ReducedDim& dim : problem.reduced) {
    if (dim.index_stride > 0) continue;
    problem.input += (dim.extent - 1) * dim.stride * size_of(problem.input_type);
    dim = {dim.extent, -dim.stride, -dim.index_stride};
  }
  std::ranges::sort(problem.reduced, std::greater(), &ReducedDim::index_stride);
  problem.index_origin = 0;
}

std::int64_t widest_tile(const Plan& plan) {
  const std::int64_t most_columns = plan.kernel->traits.most_columns;
  if (plan.problem.lengths) return 1;
  if (plan.loop == Loop::kColumns) return most_columns;
  if (plan.loop == Loop::kFewColumns) return kMostTransposed;
  if (plan.loop == Loop::kRows) {
    const std::int64_t bytes = plan.problem.reduced_count * size_of(plan.kernel->traits.input);
    if (is_softmax(plan)) return std::max<std::int64_t>(kSoftmaxTileBytes / bytes, 1);
    return bytes <= kBlockBytes ? kRowsPerTile : 1;
  }
  const std::int64_t row_bytes =
      std::max<std::int64_t>(plan.problem.reduced_count, 1) * size_of(plan.problem.input_type);
  return std::clamp(floor_pow2(kShortTileBytes / row_bytes), kVectorBytes, most_columns);
}

std::int64_t positions_in_block(const Plan& plan) {
  const KernelTraits& traits = plan.kernel->traits;
  if (plan.uses_columns()) return traits.column_block;
  const std::int64_t block = kBlockBytes / size_of(traits.input);
  if (is_softmax(plan)) return block;
  if (plan.reads_rows_in_place()) return block * traits.blocks_per_row;
  const ReducedDim& run = plan.problem.reduced.back();
  const bool is_long_run = run.stride == 1 && run.extent * size_of(traits.input) >= kLongRunBytes;
  return traits.takes_any_blocks && is_long_run ? std::min(block, run.extent) : block;
}

void cut_into_tiles(Plan& plan) {
  const std::int64_t extent = plan.tiled().extent;
  const std::int64_t lines = plan.problem.output_count / extent;
  std::int64_t pieces = ceil_div(extent, widest_tile(plan));
  if (plan.loop != Loop::kFewColumns) {
    // Where blocks are too few to share out, narrower tiles give each thread something.
    pieces = std::max(pieces, ceil_div(plan.threads, lines * plan.blocks));
  }
  plan.width = ceil_div(extent, pieces);
  if (plan.uses_columns() && !plan.problem.lengths) {
    plan.width = std::min(round_up(plan.width, kVectorBytes), extent);
  }
  plan.tiles = lines * ceil_div(extent, plan.width);
}

int thread_count(const Problem& problem, int limit) {
  const std::int64_t bytes =
      problem.output_count * (problem.reduced_count + 1) * size_of(problem.input_type);
  const std::int64_t useful = std::min<std::int64_t>(bytes / kBytesPerThread, kMaxThreads);
  if (useful <= 1) return 1;
  return static_cast<int>(
      std::min<std::int64_t>(useful, limit > 0 ? limit : default_thread_count()));
}

void cut_into_tasks(Plan& plan) {
  const std::int64_t tasks = plan.threads == 1 ? 1 : plan.threads * kPlannedTasksPerThread;
  plan.tiles_per_task = std::max<std::int64_t>(plan.tiles / tasks, 1);
  // A softmax row that is split is weighed twice.
  const bool stays_whole = is_softmax(plan) && plan.tiles >= plan.threads;
  const std::int64_t parts = stays_whole ? 1 : ceil_div(tasks, plan.tiles);
  plan.blocks_per_part = ceil_pow2(ceil_div(plan.blocks, parts));
  plan.parts = ceil_div(plan.blocks, plan.blocks_per_part);
}

}  // namespace

bool Plan::reads_rows_in_place() const {
  return loop == Loop::kRows && problem.reduced.size() == 1 && problem.reduced[0].stride == 1 &&
         casts[0] == nullptr;
}

std::int64_t Plan::padded_width() const { return round_up(width, kVectorBytes); }

std::int64_t Plan::states_bytes() const { return kernel->traits.fields * padded_width() * 8; }

std::int64_t Plan::partial_bytes() const { return parts > 1 ? tiles * parts * states_bytes() : 0; }

Plan make_plan(const Problem& problem, Target target, const Options& options) {
  Plan plan;
  plan.problem = problem;
  plan.target = target;
  plan.gather = gather_for(target, size_of(problem.input_type));
  choose_kernel(plan, options.invariant);
  choose_loop(plan);

  const KernelTraits& traits = plan.kernel->traits;
  if (plan.uses_columns() && traits.returns_index) order_by_index(plan.problem);
  plan.block = positions_in_block(plan);
  plan.blocks = std::max<std::int64_t>(ceil_div(problem.reduced_count, plan.block), 1);
  plan.threads = thread_count(problem, options.threads);
  cut_into_tiles(plan);
  cut_into_tasks(plan);
  return plan;
}

}  // namespace warpfold::cpu
