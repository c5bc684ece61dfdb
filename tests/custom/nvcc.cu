#include "custom/reductions.hpp"
#include "warpfold/custom.cuh"

namespace warpfold::test {

Reduction reduction_of(const Checksum& checksum) {
  return make_cuda_reduction(checksum, "checksum");
}

Reduction reduction_of(const PlainSum& sum) { return make_cuda_reduction(sum, "plain_sum"); }

}  // namespace warpfold::test
