#include "base/text.hpp"

#include <gtest/gtest.h>

#include <array>

namespace warpfold {
namespace {

TEST(Suggest, CountsSwappedLettersAsOneEdit) {
  constexpr auto kWords = std::to_array<std::string_view>({"sum", "mean", "min", "median"});
  // Counted as two edits each, these would go to an earlier word or to none.
  EXPECT_EQ(suggest("imn", std::to_array<std::string_view>({"ims2", "min"})),
            "did you mean 'min'?");
  EXPECT_EQ(suggest("emidan", kWords), "did you mean 'median'?");
  EXPECT_EQ(suggest("emidna", kWords), "use one of: sum, mean, min, median");
}

}  // namespace
}  // namespace warpfold
