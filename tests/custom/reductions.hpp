// The reducers as reductions for both devices. nvcc.cu and nvrtc.cpp each define these.
#pragma once

#include "custom/reducers.cuh"
#include "warpfold/custom.hpp"

namespace warpfold::test {

Reduction reduction_of(const Checksum& checksum);
Reduction reduction_of(const PlainSum& sum);

}  // namespace warpfold::test
