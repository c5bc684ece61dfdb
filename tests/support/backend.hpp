// The fixture that runs a test once on each back end.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/call.hpp"
#include "support/groups.hpp"
#include "support/values.hpp"

namespace warpfold::test {

/// "cpu_" and each SIMD target that this CPU can run.
std::vector<std::string> cpu_backends();
std::vector<std::string> cuda_backends();
std::vector<std::string> every_backend();

inline constexpr std::array kFloatTypes = {DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                                           DType::kFloat64};

struct Shape {
  Layout layout;
  Axes axes;
};

/// `op` over the shape's axes. logsumexp stands in for logprobs unless there is exactly one.
Call call_for(Op op, const Shape& shape);

/// How many cases each back end runs. On a GPU each one may compile a kernel, and a test should
/// stay under 25 of them so that shards take equal times.
struct Budget {
  std::size_t slow;
  std::size_t card;
  std::size_t host = SIZE_MAX;
};

/// One run of a test.
struct Instance {
  std::string backend;
  Group group;

  friend std::ostream& operator<<(std::ostream& stream, const Instance& instance) {
    return stream << instance.backend;
  }
};

std::vector<Instance> instances(const std::vector<std::string>& backends, const Group& group = {});

/// The cuda run is skipped where no GPU is usable, or fails if WARPFOLD_REQUIRE_CUDA is set.
class BackendTest : public ::testing::TestWithParam<Instance> {
 public:
  Device device() const { return GetParam().backend == "cuda" ? Device::cuda() : Device::cpu(); }

  /// Under WARPFOLD_ON_GROUP, the group's operations and kinds.
  static const std::vector<Op>& ops() { return GetParam().group.ops; }
  static const std::vector<Kind>& kinds() { return GetParam().group.kinds; }

  /// The GPU is the emulator, or a run under a sanitizer sets WARPFOLD_SLOW_GPU or _CPU.
  bool is_slow() const;

  /// A size or a repeat count.
  std::int64_t scaled(std::int64_t slow, std::int64_t otherwise) const {
    return is_slow() ? slow : otherwise;
  }

  /// A number of calls that each wait for their result, which is slow on a shared card.
  std::int64_t scaled(std::int64_t slow, std::int64_t card, std::int64_t host) const {
    return device().is_cuda() ? scaled(slow, card) : host;
  }

  /// Tuples of one entry from each list: all of them, or a covering sample of the budget's size.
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
  ::testing::AssertionResult is_right_on(const Kind& kind, const Shape& shape);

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

#define WARPFOLD_INSTANTIATE(Prefix, Suite, ...)                                          \
  INSTANTIATE_TEST_SUITE_P(Prefix, Suite,                                                 \
                           ::testing::ValuesIn(::warpfold::test::instances(__VA_ARGS__)), \
                           [](const auto& instance) { return instance.param.backend; })

/// Runs the TEST_P tests of a BackendTest as Suite.Test/cpu_AVX2, Suite.Test/cuda and so on.
#define WARPFOLD_ON_BACKENDS(Suite, names) WARPFOLD_INSTANTIATE(, Suite, names)

/// Runs them on one group of operations, as sums/Suite.Test/cuda.
#define WARPFOLD_ON_GROUP(group, Suite, names) WARPFOLD_INSTANTIATE(group, Suite, names, group())

#define WARPFOLD_ON_EVERY_GROUP(Suite, names)  \
  WARPFOLD_ON_GROUP(extremes, Suite, names);   \
  WARPFOLD_ON_GROUP(sums, Suite, names);       \
  WARPFOLD_ON_GROUP(statistics, Suite, names); \
  WARPFOLD_ON_GROUP(exponentials, Suite, names)
