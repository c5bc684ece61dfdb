// Wrong results that have been reported against other compilers, with the right ones.
#include "base/text.hpp"
#include "device/batch.hpp"

namespace warpfold::testing {
namespace {

class KnownFaults : public OnDevice {};
WARPFOLD_AT_BOTH_WIDTHS(KnownFaults);

constexpr const char* kHelpers = R"(
// The lanes take the values in turn.
template <class T, class... Rest> __device__ T cycle(T first, Rest... rest) {
  const T values[] = {first, T(rest)...};
  return values[lane_id() % (1 + sizeof...(Rest))];
}
template <Layout kLayout, int kAxis, class Element> __device__ int sum(Element element, int start = 0) {
  int total[1] = {start};
  TileReduction<kLayout, kAxis>::accumulate(element, total, Add{}, shared_memory<int>());
  return total[0];
}
#define NOT_A_NUMBER not_a_number<float>()
)";

TEST_P(KnownFaults, HaveTheRightValues) {
  Batch batch(width(), 8);
  const auto expect = [&](const std::string& expression, int value) {
    batch.expect_everywhere(expression, static_cast<std::uint32_t>(value));
  };
  const auto expect_in_first = [&](int lanes, const std::string& expression, int value) {
    expect(concat("lane_id() >= ", lanes, " ? ", value, " : ", expression), value);
  };

  expect_in_first(24, "cluster_reduce<32>(lane_id() + 1, Add{}, first_lanes(24))", 300);
  expect_in_first(5, "cluster_reduce<8>(cycle(-9, -4, -6, -8, -5), Max{}, first_lanes(5))", -4);
  expect("cluster_reduce<kWarpSize>(lane_id() == 50 % kWarpSize ? 7 : 0, Add{})", 7);
  expect("int(cluster_reduce<kWarpSize>(lane_id() == 50 % kWarpSize ? 7.F : 0.F, Max{}))", 7);
  expect("cluster_reduce<4>(cycle(1e8F, 1, -1e8F, 1), Add{})", 0);
  expect("cluster_reduce<4, 2>(lane_id(), Add{}) - 32 * (lane_id() / 8) - 4 * (t % 2)", 12);
  expect("cluster_reduce<2>(cycle(1 + 0x1p-12F, 0x1p-12F) * cycle(1 + 0x1p-12F, 0x1p-12F), Add{})",
         0x3f801000);

  expect("And{}(And::identity<int>(), cluster_reduce<2>(cycle(6, 7), And{}))", 6);
  expect("MinSI{}(MinSI::identity<int>(), cluster_reduce<2>(cycle(3, 5), MinSI{}))", 3);
  expect("MaxSI{}(MaxSI::identity<int>(), cluster_reduce<2>(cycle(-3, -5), MaxSI{}))", -3);

  expect("reduce_with_index<4>(cycle(2.F, NOT_A_NUMBER, 7, 7), t % 4, MaximumF{}).index", 1);
  expect("reduce_with_index<4>(cycle(2.F, NOT_A_NUMBER, 7, 7), t % 4, MaxNumF{}).index", 2);
  expect("reduce_with_index<4>(5, t % 4, Max{}).index", 0);
  expect("reduce_with_index<4>(cycle(1, 9, 2, 3, 8, 1, 1, 1), t % 4, Max{}).index + t / 4 % 2", 1);
  expect("reduce_with_index<4>(cycle(9, 9, 0, 0), cycle(4, 1, 2, 3), Max{}).index", 1);
  expect_in_first(
      3, "reduce_with_index<4>(cycle(-3, -1, -1), lane_id(), Max{}, first_lanes(3)).index", 1);

  // Copies count once, in lanes, registers and warps; so does an accumulator.
  expect(
      "sum<nested_layout({.thread_tile = {8}, .thread_strides = {1}}), 0>([=](int) { return t % 8 "
      "+ 1; })",
      36);
  expect(
      "sum<nested_layout({.thread_tile = {8}, .thread_strides = {4}}), 0>([=](int) { return t / 4 "
      "% 8 + 1; })",
      36);
  expect(
      "sum<nested_layout({.thread_tile = {4}, .thread_strides = {1}}), 0>([](int) { return 1; }, "
      "10)",
      14);
  // More warps than reducing lanes.
  expect(
      "sum<nested_layout({.subgroup_tile = {8}, .thread_tile = {2}, .subgroup_strides = {1}, "
      ".thread_strides = {1}}), 0>([=](int) { return t % 2 * (warp_id() + 1); })",
      36);

  // Two groups of 64 threads with two values each must not share scratch.
  batch.add(R"(
    constexpr int kWarps = 64 / kWarpSize;
    using Groups = TileReduction<nested_layout({.subgroup_tile = {2, 1, kWarps},
        .thread_tile = {1, 1, kWarpSize}, .element_tile = {1, 2, 1},
        .subgroup_strides = {kWarps, 0, 1}, .thread_strides = {0, 0, 1}}), 2>;
    int sums[2];
    Groups::reduce([=](int k) { return 10 * (t / 64 % 2) + k + 1; }, sums, Add{},
                   shared_memory<int>() + t / 128 * Groups::kSharedElements);
    io.store(sums);)",
            {}, 2, [](int k, int thread) -> Bits {
              const int sums[2][2] = {{64, 128}, {704, 768}};
              return sums[thread / 64 % 2][k];
            });
  batch.check(kHelpers);
}

}  // namespace
}  // namespace warpfold::testing
