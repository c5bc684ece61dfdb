// Carries out a plan for softmax or log_softmax.
#pragma once

#include "tensor/cpu/plan.hpp"

namespace warpfold::cpu {

void execute_softmax(const Plan& plan);

}  // namespace warpfold::cpu
