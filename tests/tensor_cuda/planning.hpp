// Problems and cards for tests of the planner, which need neither memory nor a GPU.
#pragma once

#include "support/layout.hpp"
#include "tensor/check.hpp"
#include "tensor/cuda/plan.hpp"

namespace warpfold::test {

inline Problem problem_of(Op op, DType type, const Layout& layout, const Axes& axes) {
  // Only the alignment of this address matters.
  alignas(64) static const std::array<std::byte, 512> kMemory{};
  const ConstView input(&kMemory.at(std::size_t{1} * layout.shift_elements * size_of(type)), type,
                        layout.shape, layout.strides, Device::cuda());
  const Dims shape = result_shape(op, layout.shape, axes);
  std::vector<View> outputs;
  for (int i = 0; i < std::ssize(info_of(op).outputs); ++i) {
    outputs.emplace_back(nullptr, default_result_type(op, type, i), shape,
                         contiguous_strides(shape), Device::cuda());
  }
  Options options;
  if (info_of(op).takes(Parameter::kTokens)) {
    options.tokens =
        ConstView(nullptr, DType::kInt64, shape, contiguous_strides(shape), Device::cuda());
  }
  return make_problem(op, input, check_call(op, input, axes, outputs, options), outputs, options);
}

inline gpu::DeviceLimits t4_limits() {
  return {.name = "Tesla T4",
          .architecture = 75,
          .multiprocessors = 40,
          .threads_per_multiprocessor = 1024,
          .shared_bytes_per_block = 64 << 10,
          .shared_bytes_per_multiprocessor = 64 << 10};
}

}  // namespace warpfold::test
