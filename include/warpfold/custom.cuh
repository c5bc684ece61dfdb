// A reduction of your own for both devices. Compile with `nvcc -std=c++20`.
#pragma once

#ifndef __CUDACC__
#error "warpfold/custom.cuh needs nvcc; for the CPU alone, include warpfold/custom.hpp"
#endif

#include <cuda_runtime.h>

#include "warpfold/custom.hpp"
#include "warpfold/device/custom/menu.cuh"
#include "warpfold/device/kernels/reduce.cuh"
#include "warpfold/error.hpp"

namespace warpfold {
namespace custom {

template <class Op, int kEntry>
struct MenuKernel {
  static constexpr device::Settings kSettings = device::menu_settings(
      static_cast<device::MenuEntry>(kEntry),
      {sizeof(typename Op::Input), device::input_count<Op>(), sizeof(typename Op::State)});
  static constexpr int kThreads = kSettings.geometry.threads;
  static constexpr int kAxes = kSettings.kept_rank + kSettings.reduced_rank;
};

template <class Op, int kEntry>
__global__ void __launch_bounds__(MenuKernel<Op, kEntry>::kThreads)
    reduce_kernel(const __grid_constant__ device::Arguments<MenuKernel<Op, kEntry>::kAxes> call) {
  device::reduce<Op, MenuKernel<Op, kEntry>::kSettings>(call);
}

inline GpuFunction find_function(const void* kernel) {
  cudaFunction_t function = nullptr;
  cudaFuncAttributes attributes{};
  cudaError_t result = cudaGetFuncBySymbol(&function, kernel);
  if (result == cudaSuccess) result = cudaFuncGetAttributes(&attributes, kernel);
  if (result != cudaSuccess) {
    cudaGetLastError();
    throw DeviceError(std::string("cannot load a reduction's kernel: ") +
                      cudaGetErrorString(result) + "; check nvcc's -arch against this GPU");
  }
  return {function, attributes.ptxVersion};
}

template <class Op, int kEntry = 0>
GpuFunction menu_function(int entry) {
  if constexpr (kEntry + 1 < device::kMenuSize) {
    if (entry != kEntry) return menu_function<Op, kEntry + 1>(entry);
  }
  return find_function(reinterpret_cast<const void*>(&reduce_kernel<Op, kEntry>));
}

}  // namespace custom

/// As `make_reduction`, for views on either device. The result may be handed to plain C++ code.
template <class Op>
auto make_cuda_reduction(const Op& op, std::string name = "reduction") {
  if constexpr (custom::check_reducer<Op>()) {
    return Reduction(custom::signature_of(op, std::move(name)), device::HostLoopsOf<Op>::kLoops,
                     &custom::menu_function<Op>);
  }
}

}  // namespace warpfold
