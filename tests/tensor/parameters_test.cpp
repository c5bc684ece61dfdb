// A parameter that is misplaced or malformed is refused by name.
#include <cmath>

#include "support/backend.hpp"
#include "support/errors.hpp"
#include "warpfold/error.hpp"

namespace warpfold::test {
namespace {

using enum DType;

class BadParameters : public BackendTest {
 protected:
  template <class Exception>
  testing::AssertionResult refuses(Op op, const Axes& axes, const Options& options,
                                   std::initializer_list<std::string_view> words) const {
    const Tensor input = full(kFloat32, dense({8, 128}), 1);
    return throws<Exception>([&] { reduce(op, input.view(), axes, options); }, words);
  }

  Tensor numbers(DType type = kInt64, const Layout& layout = dense({8})) const {
    return full(type, layout, 1);
  }
};
WARPFOLD_ON_BACKENDS(BadParameters, every_backend());

TEST_P(BadParameters, OneThatTheOperationDoesNotTake) {
  const Tensor input = full(kFloat32, dense({8, 128}), 1);
  const Tensor rows = numbers();
  using enum Parameter;
  const std::vector<std::pair<Parameter, Options>> given = {{kCorrection, {.correction = 1}},
                                                            {kOrder, {.order = 1}},
                                                            {kK, {.k = 1}},
                                                            {kLargest, {.largest = false}},
                                                            {kDescending, {.descending = true}},
                                                            {kSafe, {.safe = true}},
                                                            {kLengths, {.lengths = rows.view()}},
                                                            {kTokens, {.tokens = rows.view()}}};
  for (const OpInfo& info : all_ops()) {
    for (const auto& [parameter, options] : given) {
      if (info.takes(parameter)) continue;
      EXPECT_TRUE(
          throws<ValueError>([&, &options = options] { reduce(info.op, input.view(), 1, options); },
                             {info.name, name_of(parameter)}));
    }
  }
}

TEST_P(BadParameters, ACorrectionOrAnOrderThatIsNoNumber) {
  for (const double correction : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    EXPECT_TRUE(
        refuses<ValueError>(Op::kVar, 1, {.correction = correction}, {"correction", "finite"}));
  }
  EXPECT_TRUE(refuses<ValueError>(Op::kVectorNorm, 1, {.order = std::nan("")}, {"order", "NaN"}));
}

TEST_P(BadParameters, LengthsOrTokensOfTheWrongTypeShapeStridesOrDevice) {
  const Tensor good = numbers();
  for (const auto field : {&Options::lengths, &Options::tokens}) {
    const std::string_view role = field == &Options::lengths ? "lengths" : "tokens";
    const auto with = [&](const ConstView& view) {
      Options options{.tokens = good.view()};
      options.*field = view;
      return options;
    };
    for (const DType type : {kInt16, kUInt32, kFloat32}) {
      EXPECT_TRUE(refuses<TypeError>(Op::kLogprobs, 1, with(numbers(type).view()),
                                     {role, name_of(type), "int32"}));
    }
    const auto refuses_view = [&](const ConstView& view, std::string_view word) {
      return refuses<ValueError>(Op::kLogprobs, 1, with(view), {role, word});
    };
    for (const Dims& shape : {Dims{7}, Dims{8, 1}, Dims{}}) {
      EXPECT_TRUE(refuses_view(numbers(kInt64, dense(shape)).view(), "(8,)"));
    }
    EXPECT_TRUE(refuses_view(numbers(kInt64, dense({8}).reversed(0)).view(), "contiguous"));
    EXPECT_TRUE(refuses_view({good.view().data, kInt64, {8}, {1}, Device::cuda(1)}, "one device"));
    EXPECT_TRUE(refuses_view({nullptr, kInt64, {8}, {1}, device()}, "null"));
  }
}

TEST_P(BadParameters, LengthsOrTokensForTheWrongAxes) {
  const Tensor rows = numbers();
  for (const Axes& axes : {Axes(0), Axes::all(), Axes(Dims{})}) {
    EXPECT_TRUE(refuses<AxisError>(Op::kSum, axes, {.lengths = rows.view()}, {"last axis"}));
  }
  EXPECT_TRUE(refuses<AxisError>(Op::kLogprobs, {0, 1}, {.tokens = rows.view()}, {"exactly one"}));
  EXPECT_TRUE(refuses<ValueError>(Op::kLogprobs, 1, {}, {"token"}));
}

TEST_P(BadParameters, AnOutputOnTopOfTheLengths) {
  const Tensor input = full(kFloat32, dense({8, 128}), 1);
  const Tensor rows = numbers();
  EXPECT_TRUE(
      throws<ValueError>([&] { argmax(input.view(), 1, rows.view(), {.lengths = rows.view()}); },
                         {"overlaps the lengths"}));
}

}  // namespace
}  // namespace warpfold::test
