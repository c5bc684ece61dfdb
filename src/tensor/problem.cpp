#include "tensor/problem.hpp"

#include <algorithm>
#include <cstring>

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

// Joins neighbours along which the input and all `other_strides` advance evenly.
template <class Dim, class... Strides>
void merge_neighbours(RankVector<Dim>& dims, Strides... other_strides) {
  int merged = 0;
  for (int i = 1; i < dims.size(); ++i) {
    Dim inner = dims[i];
    const Dim& outer = dims[merged];
    if (outer.stride == inner.stride * inner.extent &&
        ((outer.*other_strides == inner.*other_strides * inner.extent) && ...)) {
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

RowNumbers row_numbers(const std::optional<ConstView>& view, std::int64_t first_row) {
  if (!view) return {};
  // A plan is explained without memory, but must still see that the numbers are there.
  static constexpr std::byte kAbsent{};
  const auto* data = static_cast<const std::byte*>(view->data);
  return {data == nullptr ? &kAbsent : data + first_row * size_of(view->dtype),
          view->dtype == DType::kInt64};
}

template <class Dim>
std::string dims_text(const RankVector<Dim>& dims) {
  std::string text;
  for (const Dim& dim : dims)
    text += concat(text.empty() ? "" : " x ", dim.extent, ":", dim.stride);
  return text;
}

}  // namespace

Problem make_problem(Op op, const ConstView& input, std::uint64_t reduced_mask,
                     std::span<const View> outputs, const Options& options) {
  const Family family = info_of(op).family;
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
  const bool numbers_rows = options.lengths || options.tokens;
  const bool keeps_direction = numbers_rows || family == Family::kSort;
  std::int64_t input_offset = 0;
  std::int64_t output_offset = 0;
  std::int64_t first_row = 0;
  int output_axis = output.rank();
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    const bool is_reduced = (reduced_mask >> axis & 1) != 0;
    if (keepdims || !is_reduced) --output_axis;
    const std::int64_t extent = input.shape[axis];
    if (extent == 1) continue;

    const std::int64_t given_stride = has_elements ? input.strides[axis] : 0;
    const bool turned = given_stride < 0 && !(is_reduced && keeps_direction);
    const auto along = [&](std::int64_t stride, std::int64_t& origin) {
      if (turned) origin += stride * (extent - 1);
      return turned ? -stride : stride;
    };
    const std::int64_t stride = along(given_stride, input_offset);
    if (is_reduced) {
      problem.reduced.push_back({extent, stride,
                                 family == Family::kReduction
                                     ? along(problem.reduced_count, problem.index_origin)
                                     : along(output.strides[output_axis], output_offset)});
      problem.reduced_count *= extent;
    } else {
      problem.kept.push_back({extent, stride, along(output.strides[output_axis], output_offset),
                              along(numbers_rows ? problem.output_count : 0, first_row)});
      problem.output_count *= extent;
    }
  }

  std::ranges::reverse(problem.kept);
  sort_by_stride(problem.kept);
  merge_neighbours(problem.kept, &KeptDim::output_stride, &KeptDim::row_stride);
  if (problem.kept.empty()) problem.kept.push_back({1, 0, 0, 0});

  std::ranges::reverse(problem.reduced);
  sort_by_stride(problem.reduced);
  if (family == Family::kReduction && !returns_index(op)) index_by_position(problem);
  merge_neighbours(problem.reduced, &ReducedDim::index_stride);
  if (problem.reduced_count <= 1) problem.reduced = {{problem.reduced_count, 1, 1}};

  problem.input = static_cast<const std::byte*>(input.data) + input_offset * size_of(input.dtype);
  problem.outputs = {};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    problem.outputs.at(i) =
        static_cast<std::byte*>(outputs[i].data) + output_offset * size_of(outputs[i].dtype);
  }

  problem.correction = options.correction;
  problem.order = options.order;
  problem.k = op == Op::kTopk ? options.k : problem.reduced_count;
  problem.descending = op == Op::kTopk ? options.largest : options.descending;
  problem.safe = options.safe;
  problem.lengths = row_numbers(options.lengths, first_row);
  problem.tokens = row_numbers(options.tokens, first_row);
  return problem;
}

std::int64_t RowNumbers::operator[](std::int64_t row) const {
  const auto read = [&](auto number) -> std::int64_t {
    std::memcpy(&number, data + row * std::int64_t{sizeof(number)}, sizeof(number));
    return number;
  };
  return is_64_bit ? read(std::int64_t{}) : read(std::int32_t{});
}

bool Problem::has_no_results() const {
  return output_count == 0 || (k == 0 && info_of(op).family != Family::kReduction);
}

const std::byte* Problem::input_begin() const {
  std::int64_t first = 0;
  for (const KeptDim& dim : kept) first += std::min<std::int64_t>(dim.stride, 0) * (dim.extent - 1);
  for (const ReducedDim& dim : reduced) {
    first += std::min<std::int64_t>(dim.stride, 0) * (dim.extent - 1);
  }
  return input + first * size_of(input_type);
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
  for (const KeptDim& dim : kept) last += std::abs(dim.stride) * (dim.extent - 1);
  for (const ReducedDim& dim : reduced) last += std::abs(dim.stride) * (dim.extent - 1);
  return (last + 1) * size_of(input_type);
}

std::string to_string(const Problem& problem) {
  return concat(problem.output_count, problem.output_count == 1 ? " output (" : " outputs (",
                dims_text(problem.kept), ") of ", problem.reduced_count, " ",
                name_of(problem.input_type), " elements each (", dims_text(problem.reduced), ")");
}

}  // namespace warpfold
