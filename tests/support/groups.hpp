// The operations in groups. A test that runs once for each group stays short, and names what broke.
#pragma once

#include <array>
#include <vector>

#include "warpfold/op.hpp"

namespace warpfold::test {

/// An operation and its input type.
struct Kind {
  Op op;
  DType type;
};

/// Every element size and every way to accumulate a sum or an extreme.
inline constexpr std::array kKinds = {
    Kind{Op::kArgmax, DType::kFloat16},    Kind{Op::kSum, DType::kFloat32},
    Kind{Op::kMinWithIndex, DType::kInt8}, Kind{Op::kMean, DType::kBFloat16},
    Kind{Op::kArgmin, DType::kFloat64},    Kind{Op::kProd, DType::kInt32},
    Kind{Op::kMax, DType::kFloat32},       Kind{Op::kSum, DType::kUInt8}};

struct Group {
  std::vector<Op> ops;
  std::vector<Kind> kinds;  ///< Tests of layouts share these few, and so their kernels.
};

Group extremes();
Group sums();
Group statistics();
Group exponentials();

/// All of the groups' operations. The sorts are in none: tests/tensor/sort_test.cpp has them.
std::vector<Op> every_op();

}  // namespace warpfold::test
