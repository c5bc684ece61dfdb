#include "net/cuda/source.hpp"

#include "base/text.hpp"
#include "net/emit/source.hpp"

namespace warpfold::net {

std::string emit_cuda_source(const Program& program, uint32 main) {
  return concat("#define WARPFOLD_NET_KERNEL\n#include \"warpfold/device/net/native.hpp\"\n\n",
                emit_functions(program, main));
}

}  // namespace warpfold::net
