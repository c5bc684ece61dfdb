#include "tensor/problem.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace warpfold {
namespace {

bool returns_index(Op op) {
  return std::ranges::any_of(info_of(op).outputs,
                             [](const OutputInfo& output) { return output.name == "indices"; });
}

// An insertion sort: stable without allocating, and the lists are short.
template <class Dim>
void sort_by_stride(RankVector<Dim>& dims) {
  // Unsigned, so that a stride of zero wraps round and sorts as the largest.
  const auto key = [](const Dim& dim) { return static_cast<std::uint64_t>(dim.stride) - 1; };
  for (int i = 1; i < dims.size(); ++i) {
    for (int j = i; j > 0 && key(dims[j - 1]) < key(dims[j]); --j) std::swap(dims[j - 1], dims[j]);
  }
}

// Joins neighbours along which both the input and `other_stride` advance evenly.
template <class Dim>
void merge_neighbours(RankVector<Dim>& dims, std::int64_t Dim::*other_stride) {
  int merged = 0;
  for (int i = 1; i < dims.size(); ++i) {
    Dim inner = dims[i];
    const Dim& outer = dims[merged];
    if (outer.stride == inner.stride * inner.extent &&
        outer.*other_stride == inner.*other_stride * inner.extent) {
      inner.extent *= outer.extent;
    } else {
      ++merged;
    }
    dims[merged] = inner;
  }
  while (dims.size() > merged + 1) dims.pop_back();
}

void index_by_position(Problem& problem) {
  problem.index_origin = 0;
  std::int64_t stride = 1;
  for (int i = problem.reduced.size() - 1; i >= 0; --i) {
    problem.reduced[i].index_stride = stride;
    stride *= problem.reduced[i].extent;
  }
}

template <class Dim>
std::string describe(const RankVector<Dim>& dims) {
  std::string text;
  for (const Dim& dim : dims)
    text += concat(text.empty() ? "" : " x ", dim.extent, ":", dim.stride);
  return text;
}

}  // namespace

Problem make_problem(Op op, const ConstView& input, std::uint64_t reduced_mask,
                     std::span<const View> outputs) {
  Problem problem;
  problem.op = op;
  problem.input_type = input.dtype;
  problem.result_type = outputs.front().dtype;
  problem.device = input.device;
  problem.output_count = 1;
  problem.reduced_count = 1;
  problem.index_origin = 0;

  const View& output = outputs.front();
  const bool keepdims = output.rank() == input.rank();
  const bool has_elements = element_count(input.shape) > 0;
  std::int64_t input_offset = 0;
  std::int64_t output_offset = 0;
  int output_axis = output.rank();
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    const bool is_reduced = (reduced_mask >> axis & 1) != 0;
    if (keepdims || !is_reduced) --output_axis;
    const std::int64_t extent = input.shape[axis];
    if (extent == 1) continue;

    const std::int64_t stride = has_elements ? input.strides[axis] : 0;
    std::int64_t other_stride = is_reduced ? problem.reduced_count : output.strides[output_axis];
    if (stride < 0) {
      input_offset += stride * (extent - 1);
      (is_reduced ? problem.index_origin : output_offset) += other_stride * (extent - 1);
      other_stride = -other_stride;
    }
    if (is_reduced) {
      problem.reduced.push_back({extent, std::abs(stride), other_stride});
      problem.reduced_count *= extent;
    } else {
      problem.kept.push_back({extent, std::abs(stride), other_stride});
      problem.output_count *= extent;
    }
  }

  std::ranges::reverse(problem.kept);
  sort_by_stride(problem.kept);
  merge_neighbours(problem.kept, &KeptDim::output_stride);
  if (problem.kept.empty()) problem.kept.push_back({1, 0, 0});

  std::ranges::reverse(problem.reduced);
  sort_by_stride(problem.reduced);
  if (!returns_index(op)) index_by_position(problem);
  merge_neighbours(problem.reduced, &ReducedDim::index_stride);
  if (problem.reduced_count <= 1) problem.reduced = {{problem.reduced_count, 1, 1}};

  problem.input = static_cast<const std::byte*>(input.data) + input_offset * size_of(input.dtype);
  problem.outputs = {};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    problem.outputs.at(i) =
        static_cast<std::byte*>(outputs[i].data) + output_offset * size_of(outputs[i].dtype);
  }
  return problem;
}

bool Problem::index_is_position() const {
  std::int64_t stride = 1;
  for (int i = reduced.size() - 1; i >= 0; --i) {
    if (reduced[i].index_stride != stride) return false;
    stride *= reduced[i].extent;
  }
  return true;
}

std::int64_t Problem::input_span_bytes() const {
  if (output_count == 0 || reduced_count == 0) return 0;
  std::int64_t last = 0;
  for (const KeptDim& dim : kept) last += dim.stride * (dim.extent - 1);
  for (const ReducedDim& dim : reduced) last += dim.stride * (dim.extent - 1);
  return (last + 1) * size_of(input_type);
}

std::string to_string(const Problem& problem) {
  return concat(problem.output_count, problem.output_count == 1 ? " output (" : " outputs (",
                describe(problem.kept), ") of ", problem.reduced_count, " ",
                name_of(problem.input_type), " elements each (", describe(problem.reduced), ")");
}

}  // namespace warpfold
