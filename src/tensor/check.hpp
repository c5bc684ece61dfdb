// The checks of a call's arguments. Every message starts with the operation's name.
#pragma once

#include <span>

#include "warpfold/reduce.hpp"

namespace warpfold {

/// Checks shapes, strides, types and devices, and returns the mask of the reduced axes.
std::uint64_t check_call(Op op, const ConstView& input, const Axes& axes,
                         std::span<const View> outputs, const Options& options = {});

/// Checks the addresses: none null, aligned on a GPU, and no output over anything else.
void check_memory(std::string_view operation, const ConstView& input, std::span<const View> outputs,
                  const Options& options);

}  // namespace warpfold
