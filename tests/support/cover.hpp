// Samples of a product of lists, for back ends on which every case costs a compiled kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace warpfold::test {

/// At most `count` distinct ways to take one index below each of `sizes`. Each is the one whose
/// indices, and then whose pairs of indices, have been used least so far, so a sample as large as
/// the longest list uses every entry of every list. The seed breaks ties. With `count` above the
/// number of ways, all come in row-major order.
std::vector<std::vector<std::size_t>> cover(const std::vector<std::size_t>& sizes,
                                            std::size_t count, std::uint64_t seed);

}  // namespace warpfold::test
