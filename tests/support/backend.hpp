// The fixture that runs a test once on each back end.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/call.hpp"
#include "support/values.hpp"

namespace warpfold::test {

/// "cpu_" and each SIMD target that this CPU can run.
std::vector<std::string> cpu_backends();
std::vector<std::string> cuda_backends();
std::vector<std::string> every_backend();

std::vector<Op> every_op();

/// An operation and its input type.
struct Kind {
  Op op;
  DType type;
};

/// Every element size and every way to accumulate. Tests of layouts share these, and so their
/// kernels.
inline constexpr std::array kKinds = {
    Kind{Op::kArgmax, DType::kFloat16},    Kind{Op::kSum, DType::kFloat32},
    Kind{Op::kMinWithIndex, DType::kInt8}, Kind{Op::kMean, DType::kBFloat16},
    Kind{Op::kArgmin, DType::kFloat64},    Kind{Op::kProd, DType::kInt32},
    Kind{Op::kMax, DType::kFloat32},       Kind{Op::kSum, DType::kUInt8}};

inline constexpr std::array kFloatTypes = {DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                                           DType::kFloat64};

struct Shape {
  Layout layout;
  Axes axes;
};

/// How many cases a GPU runs. Each one may compile a kernel.
struct Budget {
  std::size_t slow;
  std::size_t card;
};

/// The cuda run is skipped where no GPU is usable, or fails if WARPFOLD_REQUIRE_CUDA is set.
class BackendTest : public ::testing::TestWithParam<std::string> {
 public:
  Device device() const { return GetParam() == "cuda" ? Device::cuda() : Device::cpu(); }

  /// The GPU is the emulator, or WARPFOLD_SLOW_GPU is set, as for a run under compute-sanitizer.
  bool is_slow() const;

  /// A size or a repeat count.
  std::int64_t scaled(std::int64_t slow, std::int64_t otherwise) const {
    return is_slow() ? slow : otherwise;
  }

  /// Tuples of one entry from each list: all of them on the CPU, and a covering sample on a GPU.
  template <class... Lists>
  auto cases(Budget budget, const Lists&... lists) const {
    std::vector<std::tuple<typename Lists::value_type...>> cases;
    for (const std::vector<std::size_t>& choice : sample(budget, {lists.size()...})) {
      auto index = choice.begin();
      cases.push_back({lists[*index++]...});
    }
    return cases;
  }

  Tensor tensor(DType type, const Layout& layout, const Values& values) const;
  Tensor full(DType type, const Layout& layout, Real value) const;
  Tensor row(DType type, const std::vector<Real>& values) const;

  /// `is_right` on `telling_values`, with another seed each time.
  ::testing::AssertionResult is_right_on(const Call& call, DType type, const Layout& layout);

 protected:
  void SetUp() override;
  void TearDown() override;

 private:
  std::vector<std::vector<std::size_t>> sample(Budget budget,
                                               const std::vector<std::size_t>& sizes) const;

  std::string usual_target_;
  std::uint64_t seed_ = 0;
};

}  // namespace warpfold::test

/// Runs the TEST_P tests of a BackendTest as Suite.Test/cpu_AVX2, Suite.Test/cuda and so on.
#define WARPFOLD_ON_BACKENDS(Suite, names)                      \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(names), \
                           [](const auto& instance) { return instance.param; })
