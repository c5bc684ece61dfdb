// Whether views share memory. Both tests are quick, and say yes when they cannot prove otherwise.
#pragma once

#include "warpfold/view.hpp"

namespace warpfold {

/// Whether two elements of `view` may lie at one address.
bool may_overlap_itself(const ConstView& view);

/// Whether an element of `left` may share a byte with one of `right`. Views that interleave, such
/// as different columns of one matrix, are told apart.
bool may_overlap(const ConstView& left, const ConstView& right);

}  // namespace warpfold
