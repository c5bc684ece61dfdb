#include "net/cuda/source.hpp"

#include "base/text.hpp"
#include "net/emit/segments.hpp"
#include "net/emit/selection.hpp"
#include "warpfold/device/net/kernel_slice.cuh"

namespace warpfold::net {
namespace {

constexpr const char* kKernelName = "warpfold_net_reduce";

// NVRTC is much slower than the host's compiler. The rest is interpreted.
constexpr std::size_t kKernelInstructions = 3000;

CudaSource source_with(const EmittedSegments& segments) {
  return {{kKernelName, concat("#include \"warpfold/device/net/kernel.cuh\"\n\n", segments.text,
                               "\nextern \"C\" __global__ void\n"
                               "__launch_bounds__(warpfold::net::kBlockLanes, "
                               "warpfold::net::kBlocksPerMultiprocessor)\n",
                               kKernelName,
                               "(const __grid_constant__ warpfold::net::Slice slice) {\n"
                               "  warpfold::net::reduce_slice<warpfold::net::Segments>(slice, "
                               "warpfold::net::kTable);\n}\n")},
          segments.table_words <= kLargestSharedTableWords
              ? static_cast<int>(segments.table_words * sizeof(uint32))
              : 0};
}

}  // namespace

CudaSource cuda_source(const Program& program, uint32 main) {
  return source_with(emit_segments(program, select_functions(program, main, kKernelInstructions)));
}

CudaSource interpreter_cuda_source() { return source_with(emit_segments(Program(), {})); }

}  // namespace warpfold::net
