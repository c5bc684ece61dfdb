// Small kernels for tests of the GPU layer and of the emulator.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpu/kernel.hpp"
#include "warpfold/array.hpp"

namespace warpfold::testing {

using Words = std::vector<std::uint32_t>;

struct TestArguments {
  void* out = nullptr;
  void* scratch = nullptr;
  std::uint32_t* counters = nullptr;
  std::uint32_t value = 0;
};

/// `body` sees the fields of TestArguments, with `out` and `scratch` as words, and `t`, its thread.
inline gpu::KernelSource test_source(const std::string& body, const std::string& preamble = "") {
  return {"test_kernel", preamble + R"(
#include "warpfold/device/block.cuh"
using namespace warpfold::device;
struct Args { uint32* out; uint32* scratch; uint32* counters; uint32 value; };
extern "C" __global__ void __launch_bounds__(512) test_kernel(const __grid_constant__ Args args) {
  [[maybe_unused]] const auto [out, scratch, counters, value] = args;
  [[maybe_unused]] const uint32 t = threadIdx.x;
  [[maybe_unused]] constexpr uint32 kAll = ~0U;
)" + body + "\n}\n"};
}

inline Array device_words(std::int64_t count, int device = 0) {
  return {DType::kUInt32, {count}, Device::cuda(device)};
}

inline Words read_words(const Array& array, Stream stream = nullptr) {
  const Array copy = array.to(Device::cpu(), stream);
  const auto words = copy.elements<std::uint32_t>();
  return {words.begin(), words.end()};
}

/// Runs the kernel on the default stream, and returns its `count` words of `out`.
inline Words run_kernel(const gpu::KernelSource& source, const gpu::LaunchShape& shape,
                        std::int64_t count, std::uint32_t value = 0, int device = 0) {
  const Array out = device_words(count, device);
  const TestArguments arguments = {.out = out.view().data, .value = value};
  gpu::launch(gpu::load_kernel(device, source), shape, &arguments, nullptr);
  return read_words(out);
}

}  // namespace warpfold::testing
