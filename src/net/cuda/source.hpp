// The kernel of one program, as text for NVRTC.
#pragma once

#include "gpu/kernel.hpp"
#include "net/program.hpp"

namespace warpfold::net {

struct CudaSource {
  gpu::KernelSource kernel;
  int shared_table_bytes;
};

/// The scheduler, the rules and the functions that `main` reaches.
CudaSource cuda_source(const Program& program, uint32 main);

/// The same with no functions. It interprets any program.
CudaSource interpreter_cuda_source();

}  // namespace warpfold::net
