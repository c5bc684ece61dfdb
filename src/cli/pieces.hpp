// Reducing a tensor that is too large for the GPU, a piece at a time.
#pragma once

#include "cli/reduction.hpp"

namespace warpfold::cli {

/// As `run_reduction`, in pieces of at most `reduction.piece_bytes`. Without that limit the tensor
/// is cut only if the GPU has no room for it.
std::vector<Array> run_in_pieces(const Reduction& reduction, const ConstView& input, Device device,
                                 Timing& timing);

}  // namespace warpfold::cli
