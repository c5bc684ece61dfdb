#include "tensor/cuda/layout.hpp"

#include "base/math.hpp"

namespace warpfold::cuda {
namespace {

// The largest power of two, up to a pack, that divides every one of the numbers in `bits`.
int common_alignment(std::uint64_t bits, int pack_size) {
  return 1 << std::countr_zero(bits | static_cast<std::uint64_t>(pack_size));
}

// The address and all strides but `contiguous`, in elements, or-ed together.
std::uint64_t offset_bits(const Problem& problem, const std::int64_t& contiguous) {
  std::uint64_t bits =
      reinterpret_cast<std::uintptr_t>(problem.input) / size_of(problem.input_type);
  const auto add = [&](const auto& dims) {
    for (const auto& dim : dims) {
      if (&dim.stride != &contiguous && dim.extent > 1) bits |= dim.stride;
    }
  };
  add(problem.kept);
  add(problem.reduced);
  return bits;
}

device::Access access_along_rows(const Problem& problem, int pack_size) {
  const ReducedDim& inner = problem.reduced.back();
  if (inner.stride != 1) return device::Access::kStrided;
  // Results are only written as packs along one contiguous run.
  if (problem.broadcasts() && (problem.reduced.size() > 1 || inner.index_stride != 1))
    return device::Access::kStrided;
  const std::uint64_t bits = offset_bits(problem, inner.stride) | inner.extent;
  if (common_alignment(bits, pack_size) == pack_size) return device::Access::kAligned;
  // A pack that straddles two runs is gathered, so short runs are better gathered from the start.
  const bool short_runs = problem.reduced.size() > 1 && inner.extent % pack_size != 0 &&
                          inner.extent < std::int64_t{32} * pack_size;
  return short_runs ? device::Access::kStrided : device::Access::kShifted;
}

bool prefers_columns(const Problem& problem) {
  const std::int64_t output_step = std::abs(problem.kept.back().stride);
  const ReducedDim& inner = problem.reduced.back();
  if (output_step == 0) return false;
  if (inner.stride == 0 || output_step < std::abs(inner.stride) || problem.reduced_count == 1)
    return true;
  // Runs shorter than a sector waste it, unless the neighbouring output takes the rest.
  constexpr int kSectorBytes = 32;
  if (problem.reduced.size() == 1) return false;
  return inner.extent * inner.stride * size_of(problem.input_type) < kSectorBytes &&
         output_step < problem.reduced[problem.reduced.size() - 2].stride;
}

Layout layout_of_one(const Problem& problem) {
  Layout layout{};
  layout.aligned_alike = true;
  layout.pack_size = device::kPackBytes / size_of(problem.input_type);
  layout.packs = std::max<std::int64_t>(ceil_div(problem.reduced_count, layout.pack_size), 1);
  layout.row_bytes = problem.reduced_count * size_of(problem.input_type);

  layout.halves = is_floating(problem.input_type) && size_of(problem.input_type) == 2;

  const KeptDim& outputs = problem.kept.back();
  layout.along_rows = access_along_rows(problem, layout.pack_size);
  layout.dense_rows = problem.kept.size() == 1 && problem.reduced.size() == 1 &&
                      problem.reduced.back().stride == 1 && problem.reduced_count > 0 &&
                      outputs.stride == problem.reduced_count;

  layout.prefers_columns = prefers_columns(problem);
  layout.column_vector = 1;
  if (outputs.stride == 1) {
    const std::uint64_t bits = offset_bits(problem, outputs.stride) | outputs.extent;
    layout.column_vector = common_alignment(bits, layout.pack_size);
  }
  return layout;
}

bool aligned_alike(const Problem& left, const Problem& right, int pack_size) {
  std::uint64_t bits = (reinterpret_cast<std::uintptr_t>(left.input) ^
                        reinterpret_cast<std::uintptr_t>(right.input)) /
                       size_of(left.input_type);
  for (int i = 0; i < left.kept.size(); ++i) bits |= left.kept[i].stride ^ right.kept[i].stride;
  return bits % pack_size == 0;
}

}  // namespace

// One kind of access serves all inputs, so it is the most general that any of them needs.
Layout layout_of(const Problem& problem) {
  Layout layout = layout_of_one(problem);
  for (const Problem& input : problem.inputs().subspan(1)) {
    const Layout other = layout_of_one(input);
    layout.along_rows = std::max(layout.along_rows, other.along_rows);
    layout.dense_rows &= other.dense_rows;
    layout.aligned_alike &= aligned_alike(problem, input, layout.pack_size);
    layout.prefers_columns |= other.prefers_columns;
    layout.column_vector = std::min(layout.column_vector, other.column_vector);
  }
  return layout;
}

}  // namespace warpfold::cuda
