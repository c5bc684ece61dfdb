// The checks of a call's arguments. Every message starts with the operation's name.
#pragma once

#include <span>

#include "warpfold/reduce.hpp"

namespace warpfold {

/// Checks shapes, strides, types and devices, and returns the mask of the reduced axes.
std::uint64_t check_call(Op op, const ConstView& input, const Axes& axes,
                         std::span<const View> outputs, const Options& options = {});

/// The same for an operation that is not built in.
std::uint64_t check_call(const OpInfo& info, const ConstView& input, const Axes& axes,
                         std::span<const View> outputs, const Options& options);

/// Checks that there is a stride for each axis, and that they stay within any memory.
void check_layout(std::string_view operation, std::string_view role, const ConstView& view);

/// Checks the addresses: none null, aligned on a GPU, and no output over anything else.
void check_memory(std::string_view operation, const ConstView& input, std::span<const View> outputs,
                  const Options& options);

}  // namespace warpfold
