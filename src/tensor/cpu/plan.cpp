#include "tensor/cpu/plan.hpp"

#include <algorithm>

#include "base/math.hpp"
#include "base/parallel_for.hpp"

namespace warpfold::cpu {
namespace {

// Less input than this does not repay waking a thread.
constexpr std::int64_t kBytesPerThread = 256 << 10;
// Enough that the others make up for a thread that starts late or shares its core.
constexpr std::int64_t kTasksPerThread = 8;
// A transposed tile of short rows stays in the L1 cache.
constexpr std::int64_t kShortTileBytes = 8 << 10;
// With fewer columns, finding each line costs more than transposing.
constexpr std::int64_t kFewestColumns = 16;
// Rows of one block are finished and written this many at a time.
constexpr std::int64_t kRowsPerTile = 64;

// The type that elements are cast to before they are added or multiplied. A cast that cannot
// change the result is left out: integers wrap alike before and after, and 16-bit floats are
// widened to float32 anyway.
DType operand_type(DType input, DType result) {
  if (result == DType::kFloat32 && is_floating(input) && size_of(input) == 2) return input;
  if (result != DType::kBool && !is_floating(result) && !is_floating(input)) return input;
  return result;
}

void choose_kernel(Plan& plan) {
  const Problem& problem = plan.problem;
  const Op op = problem.op;
  DType operand = problem.input_type;
  switch (op) {
    case Op::kMax:
    case Op::kMin:
      plan.kernel = &extremum_kernel(plan.target, operand, op == Op::kMin, false);
      break;
    case Op::kArgmax:
    case Op::kMaxWithIndex:
      plan.kernel = &extremum_kernel(plan.target, operand, false, true);
      break;
    case Op::kArgmin:
    case Op::kMinWithIndex:
      plan.kernel = &extremum_kernel(plan.target, operand, true, true);
      break;
    case Op::kSum:
    case Op::kMean:
      operand = operand_type(operand, problem.result_type);
      plan.kernel = &sum_kernel(plan.target, operand, op == Op::kMean);
      break;
    case Op::kProd:
      operand = operand_type(operand, problem.result_type);
      plan.kernel = operand == DType::kBool && problem.reduced_count > 0
                        ? &extremum_kernel(plan.target, operand, true, false)
                        : &product_kernel(plan.target, operand);
      break;
  }
  plan.casts = {};
  std::size_t casts = 0;
  DType type = problem.input_type;
  for (const DType next : {operand, plan.kernel->traits.input}) {
    if (!keeps_bits(type, next)) plan.casts.at(casts++) = cast_between(plan.target, type, next);
    type = next;
  }
}

// The innermost kept axis, unless it is too short to fill vectors and another is longer.
int axis_to_tile(const RankVector<KeptDim>& kept, std::int64_t enough) {
  int axis = kept.size() - 1;
  for (int i = axis - 1; i >= 0 && kept[axis].extent < enough; --i) {
    if (kept[i].extent > kept[axis].extent) axis = i;
  }
  return axis;
}

void choose_loop(Plan& plan) {
  const Problem& problem = plan.problem;
  const std::int64_t enough = std::max<std::int64_t>(plan.kernel->traits.lanes, kFewestColumns);
  plan.tiled_axis = problem.kept.size() - 1;
  if (problem.reduced_count <= plan.kernel->traits.short_count) {
    plan.tiled_axis = axis_to_tile(problem.kept, enough);
    const bool is_dense = plan.tiled().stride == 1 && plan.tiled().extent >= enough;
    plan.loop = is_dense ? Loop::kColumns : Loop::kShortRows;
    return;
  }
  const KeptDim& kept = plan.tiled();
  const std::int64_t reduced_stride = problem.reduced.back().stride;
  if (kept.stride == 0 || (reduced_stride != 0 && reduced_stride <= kept.stride)) {
    plan.loop = Loop::kRows;
  } else {
    plan.loop = kept.extent >= enough ? Loop::kColumns : Loop::kFewColumns;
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
  if (plan.loop == Loop::kColumns) return most_columns;
  if (plan.loop == Loop::kFewColumns) return plan.tiled().extent;
  if (plan.loop == Loop::kRows)
    return plan.problem.reduced_count * size_of(plan.kernel->traits.input) <= kBlockBytes
               ? kRowsPerTile
               : 1;
  const std::int64_t row_bytes =
      std::max<std::int64_t>(plan.problem.reduced_count, 1) * size_of(plan.problem.input_type);
  return std::clamp(floor_pow2(kShortTileBytes / row_bytes), kVectorBytes, most_columns);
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
  if (plan.uses_columns()) plan.width = std::min(round_up(plan.width, kVectorBytes), extent);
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
  const std::int64_t tasks = plan.threads == 1 ? 1 : plan.threads * kTasksPerThread;
  plan.tiles_per_task = std::max<std::int64_t>(plan.tiles / tasks, 1);
  plan.blocks_per_part = ceil_pow2(ceil_div(plan.blocks, ceil_div(tasks, plan.tiles)));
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

Plan make_plan(const Problem& problem, Target target, int threads) {
  Plan plan;
  plan.problem = problem;
  plan.target = target;
  plan.gather = gather_for(target, size_of(problem.input_type));
  choose_kernel(plan);
  choose_loop(plan);

  const KernelTraits& traits = plan.kernel->traits;
  if (plan.uses_columns() && traits.returns_index) order_by_index(plan.problem);
  plan.block = plan.uses_columns() ? traits.column_block : kBlockBytes / size_of(traits.input);
  if (plan.reads_rows_in_place()) plan.block *= kBlocksPerRow;
  plan.blocks = std::max<std::int64_t>(ceil_div(problem.reduced_count, plan.block), 1);
  plan.threads = thread_count(problem, threads);
  cut_into_tiles(plan);
  cut_into_tasks(plan);
  return plan;
}

}  // namespace warpfold::cpu
