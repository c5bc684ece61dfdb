// From several inputs to one problem.
#pragma once

#include "tensor/problem.hpp"

namespace warpfold::custom {

/// The shape that the inputs broadcast to, by NumPy's rules. Throws unless there is one, and they
/// all have one type and one device.
Dims common_shape(std::string_view operation, std::span<const ConstView> inputs);

/// `input` with strides of zero along the axes that it lacks.
ConstView broadcast(const ConstView& input, const Dims& shape);

/// Sets `problems[i]` to the problem as input i sees it. All have the same axes in the same order:
/// that of the first input which advances along each. The inputs have one shape and are checked.
void make_problems(std::span<const ConstView> inputs, std::uint64_t reduced_mask,
                   std::span<const View> outputs, const Options& options, bool uses_index,
                   std::span<Problem> problems);

}  // namespace warpfold::custom
