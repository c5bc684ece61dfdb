// Compiled with any use of local memory as an error.
#define WARPFOLD_FLAT_BLOCKS

#include "attention/attention.cuh"

namespace attention {

template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads, Kernel::kResidentBlocks)
    forward(const __grid_constant__ Arguments arguments) {
  Kernel::run(arguments);
}

template __global__ void forward<Attention<Half, 64>>(const __grid_constant__ Arguments);
template __global__ void forward<Attention<BHalf, 128>>(const __grid_constant__ Arguments);

}  // namespace attention
