// Many cases in one kernel, since compiling takes far longer than running.
#pragma once

#include <gtest/gtest.h>

#include <optional>

#include "device/reference.hpp"

namespace warpfold::testing {

/// One value for each thread of the block.
using Row = std::vector<Bits>;

class Batch {
 public:
  /// The value that a thread must put into a row; nothing if any will do.
  using Expected = std::function<std::optional<Bits>(int row, int thread)>;

  Batch(int width, int warps) : width_(width), threads_(width * warps) {}

  int threads() const { return threads_; }
  Row row(const std::function<Bits(int thread)>& value) const;

  /// `code` runs in every thread. It sees `t`, the thread's number; `io.get<T>(row)` and
  /// `io.load(array)` for `inputs`; and `io.put(row, value)` and `io.store(array)` for `outputs`
  /// rows.
  void add(const std::string& code, const std::vector<Row>& inputs, int outputs, Expected expected);

  /// A case in which every thread's `expression` must be `value`.
  void expect_everywhere(const std::string& expression, Bits value);

  /// Runs the kernel, and reports the first wrong value of each case.
  void check(const std::string& declarations = "") const;

 private:
  struct Case {
    std::string code;
    int first_output = 0;
    int outputs = 0;
    Expected expected;
  };

  int width_;
  int threads_;
  int outputs_ = 0;
  std::string body_;
  std::vector<Bits> inputs_;
  std::vector<Case> cases_;
};

/// Runs on the first card, or on the emulator. The parameter is the warp's width.
class OnDevice : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override;
  static int width() { return GetParam(); }

  std::mt19937_64 random_{static_cast<Bits>(GetParam())};
};

#define WARPFOLD_AT_BOTH_WIDTHS(Suite)                                                 \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values(32, 64), [](const auto& width) { \
    return "lanes" + std::to_string(width.param);                                      \
  })

}  // namespace warpfold::testing
