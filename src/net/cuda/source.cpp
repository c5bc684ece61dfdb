#include "net/cuda/source.hpp"

#include "base/text.hpp"
#include "net/emit/segments.hpp"
#include "net/emit/selection.hpp"
#include "warpfold/device/net/kernel_slice.cuh"

namespace warpfold::net {
namespace {

constexpr const char* kKernelName = "warpfold_net_reduce";

// The segments make one function, and NVRTC's time grows faster than its text: from 3 s for the
// least to about 10 s for this much, and to 40 s for three times as much. The rest is interpreted.
constexpr std::size_t kLongestSegmentsBytes = 96 << 10;
constexpr std::size_t kKernelInstructions = 1200;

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
  for (std::size_t budget = kKernelInstructions;; budget = budget * 7 / 8) {
    const EmittedSegments segments =
        emit_segments(program, select_functions(program, main, budget));
    if (segments.text.size() <= kLongestSegmentsBytes) return source_with(segments);
  }
}

CudaSource interpreter_cuda_source() { return source_with(emit_segments(Program(), {})); }

}  // namespace warpfold::net
