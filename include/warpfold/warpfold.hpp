// The whole tensor API. No CUDA header is needed to use it.
#pragma once

#include "warpfold/array.hpp"
#include "warpfold/error.hpp"
#include "warpfold/explain.hpp"
#include "warpfold/partial.hpp"
#include "warpfold/reduce.hpp"
#include "warpfold/system.hpp"
#include "warpfold/tune.hpp"
