// A problem, as the argument of a kernel.
#pragma once

#include "tensor/problem.hpp"
#include "warpfold/device/kernels/arguments.cuh"

namespace warpfold::cuda {

/// Room for any problem. A kernel takes only the prefix that its own ranks need.
using AnyArguments = device::Arguments<kMaxRank + 1>;

/// Sets all that follows from the problem, and zeroes the rest of the Call.
void fill_arguments(const Problem& problem, AnyArguments& arguments);

}  // namespace warpfold::cuda
