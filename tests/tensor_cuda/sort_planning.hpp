// Sorting problems for tests of the planner, which need neither memory nor a GPU.
#pragma once

#include "tensor/cuda/sort/plan.hpp"
#include "tensor_cuda/planning.hpp"

namespace warpfold::test {

/// Along axis 1, with dense outputs: topk, or with a `k` of zero sort_with_index.
inline Problem sort_problem(DType type, const Layout& layout, std::int64_t k, bool descending) {
  const Op op = k > 0 ? Op::kTopk : Op::kSortWithIndex;
  // Only the alignment of this address matters.
  alignas(64) static const std::array<std::byte, 512> kMemory{};
  const ConstView input(&kMemory.at(std::size_t{1} * layout.shift_elements * size_of(type)), type,
                        layout.shape, layout.strides, Device::cuda());
  Dims shape = layout.shape;
  if (k > 0) shape[1] = k;
  const auto output = [&](DType result) {
    return View(nullptr, result, shape, contiguous_strides(shape), Device::cuda());
  };
  Options options{.k = k};
  options.largest = options.descending = descending;
  return make_problem(op, input, 2, std::array{output(type), output(DType::kInt64)}, options);
}

}  // namespace warpfold::test
