// Random views and calls against the reference. RC_PARAMS="seed=N max_success=M" explores further.
#include <rapidcheck.h>

#include <cstdlib>

#include "support/backend.hpp"

namespace warpfold::test {
namespace {

int pick(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }

Layout transformed(Layout layout) {
  for (int axis = 0; axis < layout.shape.size(); ++axis) {
    const int change = pick(0, 7);
    if (change == 4) layout = layout.stepped(axis, pick(2, 3));
    if (change == 5) layout = layout.narrowed(axis, pick(1, static_cast<int>(layout.shape[axis])));
    if (change >= 6) layout = layout.reversed(axis);
  }
  return layout.shifted(pick(0, 15));
}

Dims shuffled_axes(int rank) {
  Dims order = axes_of((1U << rank) - 1);
  for (int axis = 1; axis < rank; ++axis) std::swap(order[axis], order[axis - pick(0, axis)]);
  return order;
}

Layout random_input() {
  Dims shape;
  int room = 20000;
  for (int rank = pick(0, 5); rank > 0; --rank) {
    shape.push_back(pick(1, std::min(room, 2 << pick(0, 9))));
    room /= static_cast<int>(shape.back());
  }
  Layout layout = transformed(dense(shape).permuted(shuffled_axes(shape.size())));
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (pick(0, 9) == 9) layout = layout.broadcast(axis, layout.shape[axis]);
  }
  return layout;
}

// Any order of the axes in memory, with gaps and either direction.
Layout random_output(const Dims& shape) {
  Layout layout = dense(shape).shifted(pick(0, 3));
  std::int64_t stride = 1;
  const Dims order = shuffled_axes(shape.size());
  for (int i = shape.size() - 1; i >= 0; --i) {
    const auto axis = static_cast<int>(order[i]);
    if (pick(0, 3) == 3) ++stride;
    layout.strides[axis] = pick(0, 3) == 3 ? -stride : stride;
    stride *= shape[axis];
  }
  return layout;
}

class Properties : public BackendTest {
 protected:
  void check(Budget budget, const std::function<void()>& property) const {
    static const bool kExplores = std::getenv("RC_PARAMS") != nullptr;
    if (!kExplores) setenv("RC_PARAMS", "seed=1", 1);
    rc::detail::TestParams parameters = rc::detail::configuration().testParams;
    if (!kExplores) {
      parameters.maxSuccess =
          static_cast<int>(device().is_cuda() ? scaled(budget.slow, budget.card)
                                              : scaled(budget.host / 10, budget.host));
    }
    // Each step of shrinking may compile a kernel.
    parameters.disableShrinking = device().is_cuda();
    const rc::detail::TestResult result =
        rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
  }

  void check_random_call(Op op, DType type) {
    const Layout layout = random_input();
    const int rank = layout.shape.size();
    Call call = call_for(op, {layout, axes_of(pick(0, (1 << rank) - 1))});
    if (rank > 0 && pick(0, 3) == 3) {
      const auto extent = static_cast<Real>(layout.shape.back());
      call = {.op = op, .axes = -1, .lengths = PerRow{uniform(0, extent + 1, pick(0, 1000))}};
    }
    call.output = random_output(result_shape(op, layout.shape, call.axes, pick(0, 1) == 1));
    call.options = {.invariant = pick(0, 3) == 3, .threads = pick(0, 3)};
    if (info_of(op).takes(Parameter::kCorrection)) call.options.correction = pick(0, 4) / 2.0;
    if (info_of(op).takes(Parameter::kOrder)) call.options.order = 2 - pick(-4, 8) / 2.0;
    if (info_of(op).takes(Parameter::kSafe)) call.options.safe = pick(0, 1) == 1;
    const Values values = pick(0, 1) == 0 ? telling_values(op, type, pick(0, 1000))
                                          : sprinkled(one_of({1}), one_of({-1, 0, 2, kNaN}), 60);
    const testing::AssertionResult verdict = is_right(call, tensor(type, layout, values));
    if (!verdict) RC_FAIL(verdict.message());
  }
};
WARPFOLD_ON_EVERY_GROUP(Properties, every_backend());

TEST_P(Properties, AnyCallOnAnyViewIsRight) {
  check({2, 6, 500}, [&] {
    const Op op = ops()[pick(0, static_cast<int>(ops().size()) - 1)];
    check_random_call(op, kAllDTypes[pick(0, kAllDTypes.size() - 1)]);
  });
}

// One operation and type, so that many more views share the same few kernels.
TEST_P(Properties, OneKindOnAnyViewIsRight) {
  check({1, 7, 250}, [&] { check_random_call(kinds().front().op, kinds().front().type); });
}

}  // namespace
}  // namespace warpfold::test
