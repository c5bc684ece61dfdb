#include "net/cuda/source.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "net/emit/selection.hpp"
#include "net/emit/source.hpp"

namespace warpfold::net {
namespace {

constexpr const char* kKernelName = "warpfold_net_reduce";

// NVRTC is much slower than the host's compiler, and cannot be stopped. The rest is interpreted.
constexpr std::size_t kKernelInstructions = 6000;

// A test holds this against the frames that ptxas reports.
constexpr std::size_t kRuntimeStackBytes = 3072;

std::string source_with(const std::string& functions, const char* entries) {
  return concat("#include \"warpfold/device/net/kernel.cuh\"\n\n", functions,
                "\nextern \"C\" __global__ void\n"
                "__launch_bounds__(warpfold::net::kBlockLanes, "
                "warpfold::net::kBlocksPerMultiprocessor)\n",
                kKernelName,
                "(const __grid_constant__ warpfold::net::Slice slice) {\n"
                "  warpfold::net::reduce_slice(slice, ",
                entries, ");\n}\n");
}

std::size_t stack_reserve_bytes(const Program& program, const std::vector<bool>& selected) {
  std::size_t most_values = 0;
  for (std::size_t index = 0; index < selected.size(); ++index) {
    if (!selected[index]) continue;
    // A slot may be held as a port and as a number, and each cell that was read may be kept.
    std::size_t values = std::size_t{2} * program.functions[index].slot_count;
    for_each_expected(program, program.functions[index].start, [&](Instruction at) {
      if (at.opcode() == Opcode::kSplit || at.opcode() == Opcode::kMatch) ++values;
    });
    most_values = std::max(most_values, values);
  }
  return kRuntimeStackBytes + 2 * most_values * sizeof(Port);
}

}  // namespace

CudaSource cuda_source(const Program& program, uint32 main) {
  const std::vector<bool> selected = select_functions(program, main, kKernelInstructions);
  return {{kKernelName,
           source_with(emit_functions(program, selected), "warpfold::net::kNativeEntries")},
          stack_reserve_bytes(program, selected)};
}

CudaSource interpreter_cuda_source() {
  return {{kKernelName, source_with("", "nullptr")}, kRuntimeStackBytes};
}

}  // namespace warpfold::net
