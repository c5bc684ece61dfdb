// Carries out a plan: shares tiles among threads, merges their blocks and writes the results.
#pragma once

#include "tensor/cpu/plan.hpp"

namespace warpfold::cpu {

void execute(const Plan& plan);

DType output_type(const Problem& problem, int number);

}  // namespace warpfold::cpu
