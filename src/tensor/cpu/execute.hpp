// Carries out a plan: shares tiles among threads, merges their blocks and writes the results.
#pragma once

#include "tensor/cpu/plan.hpp"

namespace warpfold::cpu {

void execute(const Plan& plan);

}  // namespace warpfold::cpu
