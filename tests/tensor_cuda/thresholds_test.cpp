// Finds the sizes at which the planner changes kernels, and checks the results on both sides.
#include <functional>

#include "support/backend.hpp"
#include "tensor_cuda/planning.hpp"

namespace warpfold::test {
namespace {

class Thresholds : public BackendTest {
 protected:
  // Sizes go up in steps of `unit`, so that alignment alone does not count as a change.
  void check(const Call& call, DType type, std::int64_t unit, std::int64_t most,
             const std::function<Layout(std::int64_t)>& layout_of) {
    const auto settings = [&](std::int64_t size) {
      const Problem problem = problem_of(call.op, type, layout_of(size), call.axes);
      return cuda::make_plan(problem, gpu::device_limits(0), call.options).settings;
    };
    int thresholds = 0;
    for (std::int64_t size = unit; size < most; size += unit) {
      if (settings(size) == settings(size + unit)) continue;
      ++thresholds;
      for (const std::int64_t near : {size, size + 1, size + unit}) {
        EXPECT_TRUE(is_right_on(call, type, layout_of(near)));
      }
    }
    EXPECT_GE(thresholds, 2);
  }
};
WARPFOLD_ON_BACKENDS(Thresholds, cuda_backends());

TEST_P(Thresholds, RowLength) {
  check({.op = Op::kArgmax, .axes = 1}, DType::kBFloat16, 8, scaled(80000, 1500000),
        [](std::int64_t size) {
          return dense({3, size});
        });
}

TEST_P(Thresholds, InvariantRowLength) {
  check({.op = Op::kSum, .axes = 1, .options = {.invariant = true}}, DType::kFloat32, 4,
        scaled(20000, 800000), [](std::int64_t size) {
          return dense({2, size});
        });
}

TEST_P(Thresholds, ColumnLength) {
  check({.op = Op::kArgmin, .axes = 0}, DType::kFloat32, 4, scaled(2500, 60000),
        [](std::int64_t size) {
          return dense({size, 40});
        });
}

TEST_P(Thresholds, ColumnCount) {
  check({.op = Op::kSum, .axes = 0}, DType::kFloat16, 8, scaled(200, 4000), [](std::int64_t size) {
    return dense({700, size});
  });
}

}  // namespace
}  // namespace warpfold::test
