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
  return reference(op, row, type, result).front().admits(answer, result);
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
