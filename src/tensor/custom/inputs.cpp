#include "tensor/custom/inputs.hpp"

#include "base/text.hpp"
#include "tensor/check.hpp"
#include "warpfold/device/reducer.cuh"
#include "warpfold/error.hpp"

namespace warpfold::custom {
namespace {

// What a step along an axis advances: each input, the outputs or the index, and the lengths.
constexpr int kResult = device::kMaxInputs;
constexpr int kRow = kResult + 1;
using Steps = std::array<std::int64_t, kRow + 1>;

struct JointDim {
  std::int64_t extent;
  Steps steps;

  std::int64_t leading_stride() const {
    for (int input = 0; input < kResult; ++input) {
      if (steps[input] != 0) return steps[input];
    }
    return 0;
  }

  void turn_round(Steps& origin) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      origin[i] += steps[i] * (extent - 1);
      steps[i] = -steps[i];
    }
  }

  bool continues(const JointDim& inner) const {
    const auto follows = [&](std::int64_t own, std::int64_t step) {
      return own == step * inner.extent;
    };
    return std::ranges::equal(steps, inner.steps, follows);
  }
};

// Both take and leave the innermost axis first.
void sort_by_stride(RankVector<JointDim>& dims) {
  // Unsigned, so that a stride of zero wraps round and sorts as the largest.
  const auto by_stride = [](const JointDim& left, const JointDim& right) {
    return static_cast<std::uint64_t>(left.leading_stride()) - 1 <
           static_cast<std::uint64_t>(right.leading_stride()) - 1;
  };
  for (JointDim* dim = dims.begin(); dim != dims.end(); ++dim) {
    std::rotate(std::upper_bound(dims.begin(), dim, *dim, by_stride), dim, dim + 1);
  }
}

void merge_neighbours(RankVector<JointDim>& dims) {
  int last = 0;
  for (int i = 1; i < dims.size(); ++i) {
    if (dims[i].continues(dims[last])) {
      dims[last].extent *= dims[i].extent;
    } else {
      dims[++last] = dims[i];
    }
  }
  while (dims.size() > last + 1) dims.pop_back();
}

struct JointAxes {
  RankVector<JointDim> kept;
  RankVector<JointDim> reduced;
  Steps origin{};  // Of the inputs, the outputs and the lengths.
  std::int64_t index_origin = 0;
  std::int64_t output_count = 1;
  std::int64_t reduced_count = 1;
};

JointAxes gather_axes(std::span<const ConstView> inputs, std::uint64_t reduced_mask,
                      const View& output, bool has_lengths) {
  const Dims& shape = inputs.front().shape;
  const bool has_elements = element_count(shape) > 0;
  JointAxes axes;
  int output_axis = output.rank();
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    const bool is_reduced = (reduced_mask >> axis & 1) != 0;
    if (output.rank() == shape.size() || !is_reduced) --output_axis;
    if (shape[axis] == 1) continue;

    JointDim dim{shape[axis], {}};
    for (std::size_t i = 0; i < inputs.size() && has_elements; ++i) {
      dim.steps[i] = inputs[i].strides[axis];
    }
    const bool turned = dim.leading_stride() < 0 && !(is_reduced && has_lengths);
    if (is_reduced) {
      if (turned) {
        dim.turn_round(axes.origin);
        axes.index_origin += axes.reduced_count * (dim.extent - 1);
      }
      dim.steps[kResult] = turned ? -axes.reduced_count : axes.reduced_count;
      axes.reduced.push_back(dim);
      axes.reduced_count *= dim.extent;
    } else {
      dim.steps[kResult] = output.strides[output_axis];
      dim.steps[kRow] = has_lengths ? axes.output_count : 0;
      if (turned) dim.turn_round(axes.origin);
      axes.kept.push_back(dim);
      axes.output_count *= dim.extent;
    }
  }
  return axes;
}

void simplify(JointAxes& axes, bool uses_index) {
  sort_by_stride(axes.kept);
  merge_neighbours(axes.kept);
  if (axes.kept.empty()) axes.kept.push_back({1, {}});

  sort_by_stride(axes.reduced);
  if (!uses_index) {
    axes.index_origin = 0;
    for (std::int64_t stride = 1; JointDim & dim : axes.reduced) {
      dim.steps[kResult] = stride;
      stride *= dim.extent;
    }
  }
  merge_neighbours(axes.reduced);
  if (axes.reduced_count <= 1) {
    axes.index_origin = 0;
    axes.reduced = {{axes.reduced_count, {}}};
    axes.reduced.back().steps.fill(1);
  }
}

}  // namespace

Dims common_shape(std::string_view operation, std::span<const ConstView> inputs) {
  const ConstView& first = inputs.front();
  Dims shape;  // Backwards.
  for (const ConstView& input : inputs) {
    check_layout(operation, "input", input);
    if (input.dtype != first.dtype) {
      throw TypeError(concat(operation, ": the inputs have types ", name_of(first.dtype), " and ",
                             name_of(input.dtype), "; cast them to one type"));
    }
    if (input.device != first.device) {
      throw ValueError(concat(operation, ": the inputs are on ", to_string(first.device), " and ",
                              to_string(input.device), "; put them on one device"));
    }
    for (int back = 0; back < input.rank(); ++back) {
      const std::int64_t extent = input.shape[input.rank() - 1 - back];
      if (back == shape.size()) shape.push_back(1);
      if (shape[back] == 1) shape[back] = extent;
      if (extent == 1 || extent == shape[back]) continue;
      std::string shapes;
      for (const ConstView& each : inputs) {
        shapes += concat(shapes.empty() ? "" : " and ", to_string(each.shape));
      }
      throw ValueError(concat(operation, ": the inputs' shapes ", shapes, " do not broadcast; ",
                              "along axis ", -1 - back, " give them one extent, or 1"));
    }
  }
  std::ranges::reverse(shape);
  return shape;
}

ConstView broadcast(const ConstView& input, const Dims& shape) {
  Dims strides;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int own = axis - (shape.size() - input.rank());
    strides.push_back(own >= 0 && input.shape[own] != 1 ? input.strides[own] : 0);
  }
  return {input.data, input.dtype, shape, strides, input.device};
}

void make_problems(std::span<const ConstView> inputs, std::uint64_t reduced_mask,
                   std::span<const View> outputs, const Options& options, bool uses_index,
                   std::span<Problem> problems) {
  JointAxes axes = gather_axes(inputs, reduced_mask, outputs.front(), options.lengths.has_value());
  simplify(axes, uses_index);

  Problem& first = problems.front();
  first = make_problem(Op::kSum, inputs.front(), reduced_mask, outputs);
  first.index_origin = axes.index_origin;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    first.outputs.at(i) =
        static_cast<std::byte*>(outputs[i].data) + axes.origin[kResult] * size_of(outputs[i].dtype);
  }
  if (const auto& lengths = options.lengths) {
    first.lengths = {
        static_cast<const std::byte*>(lengths->data) + axes.origin[kRow] * size_of(lengths->dtype),
        lengths->dtype == DType::kInt64};
  }

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Problem& problem = problems[i] = first;
    problem.input =
        static_cast<const std::byte*>(inputs[i].data) + axes.origin[i] * size_of(inputs[i].dtype);
    problem.kept.clear();
    problem.reduced.clear();
    for (int axis = axes.kept.size() - 1; axis >= 0; --axis) {
      const auto& [extent, steps] = axes.kept[axis];
      problem.kept.push_back({extent, steps[i], steps[kResult], steps[kRow]});
    }
    for (int axis = axes.reduced.size() - 1; axis >= 0; --axis) {
      const auto& [extent, steps] = axes.reduced[axis];
      problem.reduced.push_back({extent, steps[i], steps[kResult]});
    }
  }
}

}  // namespace warpfold::custom
