#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <set>

#include "custom/reductions.hpp"
#include "gpu/device.hpp"
#include "tensor/custom/inputs.hpp"
#include "tensor/custom/menu_plan.hpp"
#include "warpfold/error.hpp"

namespace warpfold::test {
namespace {

using std::int64_t;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr Checksum kChecksum{0x9e3779b97f4a7c15};

// Strides for each input, and how far past an aligned address each one's lowest element lies.
struct Case {
  Dims shape;
  Dims axes;
  std::array<Dims, 2> strides{};  // Empty for a dense input.
  std::array<int, 2> offsets{};
  bool ragged = false;
};

const std::vector<Case>& cases() {
  static const std::vector<Case> all = {
      {{}, {}},
      {{3, 0}, {1}},
      {{0, 3}, {1}},
      {{5, 7}, {}},
      {{300, 3}, {1}},
      {{70, 64}, {1}},
      {{9, 1001}, {1}, {}, {3, 3}},
      {{9, 1001}, {1}, {}, {1, 2}},
      {{9, 1001}, {1}, {Dims{}, Dims{0, 1}}},
      {{9, 1001}, {1}, {Dims{0, -1}, Dims{-1001, 1}}},
      {{2, 5000}, {1}},
      {{2, 20001}, {1}},
      {{2, 20001}, {1}, {}, {0, 5}},
      {{530001}, {0}},
      {{2100, 64}, {0}},
      {{3, 20, 264}, {1}},
      {{700, 33}, {0}},
      {{700, 40}, {0}, {Dims{}, Dims{1, 0}}},
      {{50, 60}, {0, 1}, {Dims{1, 50}, Dims{}}},
      {{5, 4, 600}, {0, 2}},
      {{3, 2, 3, 2, 3, 2, 3, 2}, {0, 2, 4, 6}},
      {{40, 9}, {1}, {}, {}, true},
      {{7, 900}, {1}, {Dims{-900, -1}, Dims{}}, {}, true},
      {{3, 70000}, {1}, {}, {}, true},
      {{40, 50}, {1}, {Dims{1, 40}, Dims{1, 40}}, {}, true},
  };
  return all;
}

// Random elements on the CPU, a copy on `device`, and a view of each.
template <class T>
struct Input {
  Input(const Case& of, int number, Device device, std::mt19937_64& random) {
    const Dims strides =
        of.strides[number].empty() ? contiguous_strides(of.shape) : of.strides[number];
    int64_t origin = of.offsets[number];
    int64_t size = origin + 1;
    for (int axis = 0; axis < of.shape.size(); ++axis) {
      const int64_t reach = strides[axis] * std::max<int64_t>(of.shape[axis] - 1, 0);
      origin -= std::min<int64_t>(reach, 0);
      size += std::abs(reach);
    }
    memory.emplace_back(dtype_of<T>(), Dims{size});
    for (T& x : memory[0].elements<T>())
      x = static_cast<T>(static_cast<int>(random() % 20001) / 3.0);
    memory.push_back(memory[0].to(device));
    host = memory[0].elements<T>().data() + origin;
    view = {static_cast<const T*>(memory[1].view().data) + origin, of.shape, strides, device};
  }

  std::vector<Array> memory;
  const T* host;
  ConstView view;
};

template <class T>
std::vector<T> values_of(const Array& array) {
  const Array host = array.to(Device::cpu());
  return {host.elements<T>().begin(), host.elements<T>().end()};
}

void expect_right_checksums(const Case& of, Device device, Options options) {
  std::mt19937_64 random(element_count(of.shape));
  const Input<std::int16_t> x(of, 0, device, random);
  const Input<std::int16_t> y(of, 1, device, random);
  const std::uint64_t mask = Axes(of.axes).mask("test", of.shape);
  const Array lengths(DType::kInt32, result_shape(Op::kSum, of.shape, of.axes));
  for (int& length : lengths.elements<int>()) {
    length = of.ragged ? static_cast<int>(random() % (of.shape.back() + 1)) : INT32_MAX;
  }
  if (of.ragged) lengths.elements<int>().back() = 0;
  const Array lengths_there = lengths.to(device);
  if (of.ragged) options.lengths = lengths_there;

  std::vector<std::uint64_t> sums(lengths.elements<int>().size());
  std::vector<int> counts(sums.size());
  for (int64_t element = 0; element < element_count(of.shape); ++element) {
    std::array<int64_t, 2> numbers{};  // Of the row, and within it.
    std::array<int64_t, 2> scales{1, 1};
    std::array<int64_t, 2> offsets{};
    for (int64_t axis = of.shape.size() - 1, rest = element; axis >= 0; rest /= of.shape[axis--]) {
      const int64_t coordinate = rest % of.shape[axis];
      numbers[mask >> axis & 1] += coordinate * scales[mask >> axis & 1];
      scales[mask >> axis & 1] *= of.shape[axis];
      offsets[0] += coordinate * x.view.strides[axis];
      offsets[1] += coordinate * y.view.strides[axis];
    }
    const auto [row, index] = numbers;
    if (index >= lengths.elements<int>()[row]) continue;
    sums[row] += kChecksum.map(x.host[offsets[0]], y.host[offsets[1]], index);
    ++counts[row];
  }
  const std::vector<Array> results = reduction_of(kChecksum)({x.view, y.view}, of.axes, options);
  const std::string what = to_string(x.view.shape) + to_string(of.axes) + to_string(y.view.strides);
  EXPECT_TRUE(values_of<std::uint64_t>(results[0]) == sums) << what;
  EXPECT_TRUE(values_of<int>(results[1]) == counts) << what;
}

class Custom : public ::testing::TestWithParam<std::string> {
 protected:
  static Device device() { return GetParam() == "cuda" ? Device::cuda() : Device::cpu(); }

  void SetUp() override {
    const std::string problem = device().is_cuda() ? gpu::why_unusable(0) : "";
    if (problem.empty()) return;
    if (std::getenv("WARPFOLD_REQUIRE_CUDA") != nullptr) FAIL() << problem;
    GTEST_SKIP() << problem;
  }
};

TEST_P(Custom, ServesEveryLayoutAndThreadCount) {
  for (const Case& each : cases()) {
    expect_right_checksums(each, device(), {.threads = 1});
    expect_right_checksums(each, device(), {.invariant = true, .threads = 3});
  }
}

// A usual block's rows of both inputs are more than a T4's shared memory holds.
TEST_P(Custom, StagesTheRowsOfSeveralInputs) {
  expect_right_checksums({{300, 151}, {1}}, device(), {});
}

TEST_P(Custom, AnInvariantRowHasTheSameBitsInAnyLayout) {
  const Reduction sum = reduction_of(PlainSum{});
  for (const int64_t length : {7, 200, 2049, 9000}) {
    constexpr int64_t kRows = 24;
    std::mt19937_64 random(length);
    const Input<float> rows({{kRows, length}, {}}, 0, device(), random);
    const Array transposed(DType::kFloat32, {length, kRows});
    for (int64_t i = 0; i < kRows * length; ++i) {
      transposed.elements<float>()[i % length * kRows + i / length] = rows.host[i];
    }
    const auto bits = [&](const ConstView& view, const Axes& axes, int threads) {
      return values_of<float>(sum({view}, axes, {.invariant = true, .threads = threads})[0]);
    };
    const std::vector<float> expected = bits(rows.view, 1, 1);
    EXPECT_EQ(bits(transposed.to(device()), 0, 5), expected) << length;
    const ConstView second(static_cast<const float*>(rows.view.data) + length, {length}, device());
    EXPECT_EQ(bits(second, 0, 2).front(), expected[1]) << length;
  }
}

TEST_P(Custom, ALongSumIsAccurate) {
  const Array ones(DType::kFloat32, {device().is_cuda() ? 1 << 19 : 1 << 22});
  std::ranges::fill(ones.elements<float>(), 0.1F);
  const double exact = double{0.1F} * static_cast<double>(ones.elements<float>().size());
  for (const int threads : {1, 7}) {
    const Array input = ones.to(device());
    const Array sum = reduction_of(PlainSum{})({input}, 0, {.threads = threads})[0];
    EXPECT_NEAR(values_of<float>(sum).front(), exact, exact * 0x1p-20);
  }
}

TEST_P(Custom, WritesStridedOutputs) {
  const Array input(DType::kFloat32, {2, 3});
  std::iota(input.elements<float>().begin(), input.elements<float>().end(), 1.0F);
  const Array memory = input.to(device());
  const View backwards(static_cast<float*>(memory.view().data) + 4, {2, 1}, {-3, 1}, device());
  const Array rows = input.to(device());
  reduction_of(PlainSum{}).into({backwards}, {rows}, 1);
  EXPECT_THAT(values_of<float>(memory), ::testing::ElementsAre(1, 15, 3, 4, 6, 6));
}

INSTANTIATE_TEST_SUITE_P(, Custom, ::testing::Values("cpu", "cuda"),
                         [](const auto& instance) { return instance.param; });

TEST(Menu, TheCasesReachEveryKernel) {
  std::set<device::MenuEntry> reached;
  for (const Case& each : cases()) {
    std::mt19937_64 random;
    const Input<std::int16_t> x(each, 0, Device::cpu(), random);
    const Input<std::int16_t> y(each, 1, Device::cpu(), random);
    const Array output(DType::kInt32, result_shape(Op::kSum, each.shape, each.axes));
    std::array<Problem, 2> problems;
    custom::make_problems(std::array{x.view, y.view}, Axes(each.axes).mask("test", each.shape),
                          {&output.view(), 1}, {}, true, problems);
    const UserReduction user{"checksum", sizeof(Checksum::State), {}, problems};
    problems[0].user = &user;
    if (problems[0].output_count == 0 || each.ragged) continue;
    reached.insert(custom::make_menu_plan(problems[0], cuda::h100_limits(), false, true).entry);
  }
  for (int entry = 0; entry < device::kMenuSize; ++entry) {
    EXPECT_TRUE(reached.contains(static_cast<device::MenuEntry>(entry))) << entry;
  }
}

TEST(BadInput, IsRefusedByName) {
  const Reduction checksum = reduction_of(kChecksum);
  const Array x(DType::kInt16, {2, 3});
  const Array floats(DType::kFloat32, {2, 3});
  ConstView elsewhere = x;
  elsewhere.device = Device::cuda();
  const auto call = [&](std::vector<ConstView> inputs, Axes axes = 1, Options options = {}) {
    return [=] { checksum(inputs, axes, options); };
  };
  EXPECT_THAT(call({x}), ThrowsMessage<ValueError>(HasSubstr("checksum: 1 inputs were given")));
  EXPECT_THAT(call({x, floats}), ThrowsMessage<TypeError>(HasSubstr("int16 and float32")));
  EXPECT_THAT(call({floats, floats}), ThrowsMessage<TypeError>(HasSubstr("reads int16")));
  EXPECT_THAT(call({x, elsewhere}), ThrowsMessage<ValueError>(HasSubstr("cpu and cuda:0")));
  EXPECT_THAT(call({x, x}, 2), ThrowsMessage<AxisError>(HasSubstr("checksum: axis 2")));
  EXPECT_THAT(call({x, x}, 1, {.k = 2}), ThrowsMessage<ValueError>(HasSubstr("takes no 'k'")));
  const Array pair(DType::kInt16, {2});
  EXPECT_THAT(call({x, pair}), ThrowsMessage<ValueError>(HasSubstr("(2, 3) and (2,) do not")));

  const Reduction sum = make_reduction(PlainSum{}, "plain");
  EXPECT_THAT([&] { sum.into({pair}, {floats}, 1); },
              ThrowsMessage<TypeError>(HasSubstr("that result is float32")));
  const View inside(floats.elements<float>().data(), {2});
  EXPECT_THAT([&] { sum.into({inside}, {floats}, 1); },
              ThrowsMessage<ValueError>(HasSubstr("overlaps the input")));
  float result = 0;
  const ConstView on_gpu(floats.elements<float>().data(), {6}, Device::cuda());
  EXPECT_THAT([&] { sum.into({View(&result, {}, Device::cuda())}, {on_gpu}); },
              ThrowsMessage<ValueError>(HasSubstr("make_cuda_reduction")));
}

}  // namespace
}  // namespace warpfold::test
