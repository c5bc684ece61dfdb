// Which device reducer serves an operation.
#pragma once

#include <string_view>

#include "tensor/problem.hpp"

namespace warpfold::cuda {

struct ReducerChoice {
  std::string_view header;   ///< Under warpfold/device/reducers/.
  std::string_view type;     ///< In terms of the names T, Result and Index.
  int state_bytes;           ///< An upper bound, which each kernel checks as it compiles.
  bool exact;                ///< Every order of merging gives the same bits.
  bool drifts = false;       ///< Its error grows with each merge of a long sequence.
  double member = 0;         ///< The value of its one data member, if it has one.
  bool has_columns = false;  ///< It offers `Columns`.
};

ReducerChoice choose_reducer(const Problem& problem);

/// Whether positions and outputs must be counted in 64 bits.
bool needs_wide_index(const Problem& problem);

}  // namespace warpfold::cuda
