// The judge of the other tests has to refuse wrong answers.
#include "support/reference.hpp"

#include <set>

#include "support/backend.hpp"
#include "support/cover.hpp"

namespace warpfold::test {
namespace {

using enum DType;

bool admits(Op op, DType type, const std::vector<Real>& row, Real answer) {
  const DType result = default_result_type(op, type);
  return reference(op, {row, type, result}).front().admits(answer, result);
}

TEST(Reference, RefusesNearMisses) {
  EXPECT_TRUE(admits(Op::kArgmax, kFloat32, {1, 5, 5}, 1));
  EXPECT_FALSE(admits(Op::kArgmax, kFloat32, {1, 5, 5}, 2));
  EXPECT_FALSE(admits(Op::kMax, kFloat32, {-0.0, 0.0}, -0.0));
  EXPECT_FALSE(admits(Op::kMax, kFloat32, {1, kNaN}, 1));
  EXPECT_FALSE(admits(Op::kSum, kFloat32, {1, 2}, kNaN));
  EXPECT_FALSE(admits(Op::kSum, kFloat32, {1, 2}, 3 + 0x1p-22));
  EXPECT_TRUE(admits(Op::kSum, kFloat32, {0.5, 0.5}, 1 + 0x1p-23));
  EXPECT_FALSE(admits(Op::kSum, kFloat32, {0.5, 0.5}, 1 + 0x1p-19));
  EXPECT_FALSE(admits(Op::kSum, kFloat32, {0x1p-149, 0x1p-149}, 0));
  EXPECT_FALSE(admits(Op::kSum, kUInt64, {0x1p63, 1}, 0x1p63));
}

TEST(Reference, RefusesTheErrorsOfTextbookFormulas) {
  EXPECT_TRUE(admits(Op::kVar, kFloat32, {1e7, 1e7 + 2}, 1));
  EXPECT_FALSE(admits(Op::kVar, kFloat32, {1e7, 1e7 + 2}, 1 + 0x1p-18));
  EXPECT_FALSE(admits(Op::kStd, kFloat32, {3e38, 3e38}, 0x1p-149));
  EXPECT_TRUE(admits(Op::kVectorNorm, kFloat64, {0x3p1000, 0x4p1000}, 0x5p1000));
  EXPECT_FALSE(admits(Op::kVectorNorm, kFloat32, {3e20, 4e20}, kInfinity));
  EXPECT_FALSE(admits(Op::kVectorNorm, kFloat32, {3e-30, 4e-30}, 0));
  EXPECT_TRUE(admits(Op::kLogsumexp, kFloat32, {0, 0}, 0.6931472F));
  EXPECT_FALSE(admits(Op::kLogsumexp, kFloat32, {0, 0}, 0.69315F));
  EXPECT_TRUE(admits(Op::kSoftmax, kFloat32, {1e30, 1e30}, 0.5));
  EXPECT_FALSE(admits(Op::kSoftmax, kFloat32, {1e30, 1e30}, 0.5 + 0x1p-19));
  EXPECT_FALSE(admits(Op::kSoftmax, kFloat32, {-100, 0}, 0));
  EXPECT_FALSE(admits(Op::kSoftmax, kBFloat16, {0, 0}, 0.5 + 0x1p-8));
  EXPECT_FALSE(admits(Op::kLogSoftmax, kFloat32, {1e30, 1e30}, 0));
  EXPECT_FALSE(admits(Op::kSum, kFloat32, {1, kInfinity}, kNaN));
  EXPECT_FALSE(admits(Op::kMean, kFloat32, {1, kInfinity}, 1));
  EXPECT_FALSE(admits(Op::kNanargmax, kFloat32, {kNaN, -kInfinity}, 0));
}

TEST(Reference, EveryOperationButTheSortsIsInOneGroup) {
  for (const OpInfo& info : all_ops()) {
    EXPECT_EQ(std::ranges::count(every_op(), info.op), info.family == Family::kSort ? 0 : 1)
        << info.name;
  }
}

TEST(Reference, SeesUnwrittenOutputsAndStrayWrites) {
  Tensor input = Tensor::input(Device::cpu(), kInt8, dense({2, 3}));
  input.fill(1);
  const Call call{Op::kSum, 1, kInt8, dense({4}).stepped(0, 2)};
  for (const int stray : {-1, 1, 3}) {
    std::vector<Tensor> outputs = make_outputs(call, input);
    outputs[0].set(0, 3);
    EXPECT_FALSE(are_right(outputs, call, input));
    outputs[0].set(1, 3);
    EXPECT_TRUE(are_right(outputs, call, input));
    static_cast<std::int8_t*>(outputs[0].view().data)[stray] = 0;
    EXPECT_FALSE(are_right(outputs, call, input));
  }
}

TEST(Reference, ASampleUsesEveryEntryOfEveryList) {
  const std::vector<std::size_t> sizes = {9, 13, 4};
  const auto sample = cover(sizes, 13, 5);
  for (std::size_t list = 0; list < sizes.size(); ++list) {
    std::set<std::size_t> used;
    for (const auto& choice : sample) used.insert(choice[list]);
    EXPECT_EQ(used.size(), sizes[list]);
  }
}

}  // namespace
}  // namespace warpfold::test
