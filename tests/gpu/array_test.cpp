#include "warpfold/array.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "emulator/driver_api.hpp"

namespace warpfold::testing {
namespace {

TEST(Array, CopiesShareTheirMemoryAndToDoesNot) {
  const Array array(DType::kInt16, {2, 3});
  const auto elements = array.elements<std::int16_t>();
  ASSERT_EQ(elements.size(), 6);
  std::iota(elements.begin(), elements.end(), 1);
  const Array separate = array.to(Device::cpu());
  Array(array).elements<std::int16_t>()[5] = 0;
  EXPECT_EQ(elements[5], 0);
  EXPECT_THAT(separate.elements<std::int16_t>(), ::testing::ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Array, RefusesWrongTypesAndShapes) {
  EXPECT_THROW(Array(DType::kInt16, {2}).elements<float>(), TypeError);
  EXPECT_THROW(Array(DType::kInt16, {-1}), ValueError);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  // Sanitizers end the program on such a request.
  EXPECT_THROW(Array(DType::kFloat64, {std::int64_t{1} << 59}), OutOfMemoryError);
#endif
}

TEST(Array, TravelsOverEveryCardAndBack) {
  WARPFOLD_SKIP_WITHOUT_GPU();
  for (const std::int64_t count : {0, 1, 1001}) {
    const Array start(DType::kInt32, {count});
    const auto elements = start.elements<int>();
    std::iota(elements.begin(), elements.end(), 5);
    Array moved = start.to(Device::cuda());
    for (int device = 0; device < gpu::device_count(); ++device) {
      moved = moved.to(Device::cuda(device));
    }
    EXPECT_THROW(moved.elements<int>(), ValueError);
    const Array back = moved.to(Device::cpu());
    EXPECT_TRUE(std::ranges::equal(back.elements<int>(), elements));
  }
}

TEST(Array, LargerThanTheCardIsOutOfMemory) {
  WARPFOLD_SKIP_WITHOUT_GPU();
  EXPECT_THROW(Array(DType::kInt32, {gpu::device_limits(0).memory_bytes}, Device::cuda()),
               OutOfMemoryError);
}

}  // namespace
}  // namespace warpfold::testing
