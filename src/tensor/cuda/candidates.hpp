// The tuner's judgement: what to try next, what not to run, and what counts as faster.
#pragma once

#include <string>
#include <vector>

#include "gpu/device.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::cuda {

/// Each strategy that a planner may choose unasked, with the sizes left to the planner.
std::vector<Tuning> strategy_seeds();

/// Choices a step or two from those of `plan`, the likeliest first. Some cannot serve the call.
std::vector<Tuning> neighbours(const Explanation& plan, const gpu::DeviceLimits& card);

bool same_launches(const Explanation& left, const Explanation& right);

/// Why `candidate` is not worth running, or an empty string.
std::string why_unfit(const Explanation& candidate, const Explanation& planner,
                      const gpu::DeviceLimits& card);

double median(std::vector<double> samples);

/// Whether the median is lower by 2%, and the middle halves of the samples do not overlap.
bool clearly_faster(const std::vector<double>& challenger, const std::vector<double>& holder);

}  // namespace warpfold::cuda
