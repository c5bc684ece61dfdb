// Bad input gets a typed error that names the cause, and the library stays usable.
#include <cstdlib>
#include <iostream>

#include "support/backend.hpp"
#include "support/errors.hpp"
#include "warpfold/warpfold.hpp"

namespace warpfold::test {
namespace {

using enum DType;

class BadInput : public BackendTest {
 protected:
  Tensor matrix() const { return full(kFloat32, dense({8, 128}), 1); }
  Tensor output(DType type, const Dims& shape) const {
    return Tensor::output(device(), type, dense(shape));
  }

  void TearDown() override {
    if (!IsSkipped() && !HasFatalFailure()) {
      EXPECT_TRUE(is_right({Op::kSum, 1}, matrix()));
    }
    BackendTest::TearDown();
  }
};
WARPFOLD_ON_BACKENDS(BadInput, every_backend());

TEST_P(BadInput, AnAxisOutOfRange) {
  const Tensor input = matrix();
  EXPECT_TRUE(
      throws<AxisError>([&] { sum(input.view(), 2); }, {"sum", "axis 2", "(8, 128)", "-2 to 1"}));
  EXPECT_TRUE(throws<AxisError>([&] { argmax(input.view(), -3); }, {"argmax", "axis -3"}));
  EXPECT_TRUE(throws<AxisError>([&] { sum(input.view(), INT64_MIN); }, {"out of range"}));
  EXPECT_TRUE(throws<AxisError>([&] { sum(full(kFloat32, dense({}), 1).view(), 0); }, {"()"}));
}

TEST_P(BadInput, AnAxisNamedTwice) {
  EXPECT_TRUE(throws<AxisError>([&] { sum(matrix().view(), {1, -1}); }, {"axis 1 twice"}));
}

TEST_P(BadInput, AnEmptyAxisForAnExtreme) {
  for (const Op op : extremes().ops) {
    for (const Dims& shape : {Dims{3, 0}, Dims{0, 0}}) {
      EXPECT_TRUE(throws<ValueError>([&] { reduce(op, full(kFloat32, dense(shape), 0).view(), 1); },
                                     {info_of(op).name, "axis 1", "empty"}));
    }
  }
}

TEST_P(BadInput, AResultTypeThatDoesNotSuit) {
  const Tensor input = matrix();
  const auto refuses = [&](Op op, DType result, std::string_view remedy) {
    return throws<TypeError>([&] { run({op, 1, result}, input); }, {name_of(result), remedy});
  };
  EXPECT_TRUE(refuses(Op::kArgmax, kInt32, "int64"));
  EXPECT_TRUE(refuses(Op::kMax, kFloat64, "use float32"));
  for (const Op op : {Op::kMean, Op::kVar, Op::kVectorNorm, Op::kLogsumexp, Op::kSoftmax}) {
    EXPECT_TRUE(refuses(op, kInt64, "floating"));
  }
  EXPECT_TRUE(refuses(Op::kAny, kUInt8, "bool"));
  EXPECT_TRUE(refuses(Op::kLogprobs, kFloat16, "float32"));
  EXPECT_TRUE(throws<TypeError>(
      [&] {
        var_mean(input.view(), 1, output(kFloat32, {8}).view(), output(kFloat64, {8}).view());
      },
      {"float32", "float64", "one type"}));
}

TEST_P(BadInput, OutputsOfTheWrongShapeOrNumber) {
  const Tensor input = matrix();
  for (const Dims& shape : {Dims{128}, Dims{1, 8}, Dims{}, Dims{8, 1, 1}}) {
    EXPECT_TRUE(throws<ValueError>([&] { sum(input.view(), 1, output(kFloat32, shape).view()); },
                                   {to_string(shape), "the result has shape (8,"}));
  }
  const Tensor values = output(kFloat32, {8});
  EXPECT_TRUE(throws<ValueError>([&] { softmax(input.view(), 1, values.view()); }, {"(8, 128)"}));
  EXPECT_TRUE(throws<ValueError>(
      [&] { reduce(Op::kMaxWithIndex, input.view(), 1, std::array{values.view()}); }, {"has 2"}));
  const Tensor indices = Tensor::output(device(), kInt64, dense({8}).reversed(0));
  EXPECT_TRUE(throws<ValueError>(
      [&] { max_with_index(input.view(), 1, values.view(), indices.view()); }, {"strides"}));
}

TEST_P(BadInput, AnOverlappingOutput) {
  Tensor input = matrix();
  const View last_row(static_cast<float*>(input.view().data) + 7 * 128, {128}, device());
  EXPECT_TRUE(throws<ValueError>([&] { sum(input.view(), 0, last_row); }, {"overlaps the input"}));
  input.fetch();
  EXPECT_EQ(input.values(), std::vector<Real>(8 * 128, 1));

  EXPECT_TRUE(throws<ValueError>(
      [&] {
        run({Op::kSum, 1, {}, dense({8}).broadcast(0, 8)}, input);
      },
      {"overlaps itself"}));
  const Tensor indices = output(kInt64, {8});
  const View values(indices.view().data, kFloat32, {8}, {1}, device());
  EXPECT_TRUE(throws<ValueError>([&] { max_with_index(input.view(), 1, values, indices.view()); },
                                 {"overlaps another output"}));
}

TEST_P(BadInput, ArraysOnDifferentDevices) {
  const Tensor totals = output(kFloat32, {8});
  View elsewhere = totals.view();
  for (const Device other :
       {Device::cuda(1), device().is_cuda() ? Device::cpu() : Device::cuda()}) {
    elsewhere.device = other;
    EXPECT_TRUE(throws<ValueError>([&] { sum(matrix().view(), 1, elsewhere); },
                                   {to_string(device()), to_string(other)}));
  }
}

TEST_P(BadInput, AViewThatDescribesNoMemory) {
  const Tensor input = matrix();
  const auto refuses = [&](const void* data, const Dims& shape, const Dims& strides,
                           std::string_view word) {
    return throws<ValueError>([&] { sum(ConstView(data, kFloat32, shape, strides, device())); },
                              {word});
  };
  const void* const data = input.view().data;
  EXPECT_TRUE(refuses(nullptr, {4}, {1}, "null"));
  EXPECT_TRUE(refuses(data, {-4}, {1}, "negative"));
  EXPECT_TRUE(refuses(data, {4, 4}, {1}, "strides"));
  EXPECT_TRUE(refuses(data, {4}, {INT64_MAX}, "beyond"));
  EXPECT_TRUE(refuses(data, {2}, {INT64_MIN}, "beyond"));
  EXPECT_TRUE(refuses(data, {1L << 40, 1L << 40}, {0, 0}, "limit"));
  if (device().is_cuda()) {
    EXPECT_TRUE(refuses(static_cast<const char*>(data) + 2, {4}, {1}, "multiple of 4"));
  }
}

TEST_P(BadInput, ANegativeThreadCount) {
  EXPECT_TRUE(throws<ValueError>([&] { sum(matrix().view(), 1, Options{.threads = -1}); },
                                 {"threads is -1"}));
}

TEST_P(BadInput, AResultLargerThanMemory) {
  const Tensor input = full(kFloat32, dense({1, 2}).broadcast(0, 1L << 50), 1);
  EXPECT_TRUE(throws<OutOfMemoryError>([&] { sum(input.view(), 1); }, {"PiB"}));
}

TEST_P(BadInput, ACardThatIsNotThere) {
  EXPECT_THROW(Array(kFloat32, {4}, Device::cuda(4096)), DeviceError);
  EXPECT_THROW(Array(kFloat32, {4}, Device::cuda(-1)), DeviceError);
}

TEST_P(BadInput, ElementsOfTheWrongTypeOrDevice) {
  const Array array(kFloat32, {4}, device());
  EXPECT_TRUE(throws<TypeError>([&] { array.to(Device::cpu()).elements<double>(); }, {"float32"}));
  if (device().is_cuda()) {
    EXPECT_THROW(array.elements<float>(), ValueError);
  }
}

TEST(BadNames, SuggestTheNearest) {
  EXPECT_TRUE(throws<ValueError>([] { parse_op("argmx"); }, {"'argmx'", "did you mean 'argmax'"}));
  EXPECT_TRUE(throws<TypeError>([] { parse_dtype("complex64"); }, {"'complex64'", "float32"}));
  EXPECT_TRUE(throws<ValueError>([] { parse_strategy("colums"); }, {"'columns'"}));
}

TEST(BadRank, MoreAxesThanTheLimit) {
  const std::vector<int> ones(kMaxRank + 1, 1);
  EXPECT_TRUE(throws<ValueError>([&] { return Dims(ones.begin(), ones.end()); }, {"at most 64"}));
}

// Exits with 0 if the GPU is refused and the CPU then works. For a fresh process.
[[noreturn]] void run_without(const char* library_variable) {
  setenv(library_variable, "/nonexistent/library.so", 1);
  try {
    sum(Array(kFloat32, {4}, Device::cuda()));
  } catch (const DeviceError& error) {
    std::cerr << error.what();
    const float values[] = {1, 2};
    const bool usable = best_device() == Device::cpu() && !system_info().gpu_problem.empty() &&
                        sum({values, {2}}).elements<float>()[0] == 3;
    std::_Exit(usable ? 0 : 1);
  }
  std::_Exit(2);
}

TEST(MissingLibrary, TheDriver) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_without("WARPFOLD_CUDA_DRIVER"), testing::ExitedWithCode(0), "driver");
}

TEST(MissingLibrary, Nvrtc) {
  try {
    const Array needs_only_the_driver(kFloat32, {4}, Device::cuda());
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_without("WARPFOLD_NVRTC"), testing::ExitedWithCode(0), "NVRTC");
}

}  // namespace
}  // namespace warpfold::test
