// Times a plain float32 sum from warpfold/custom.cuh beside the built-in one, on each device.
#include <chrono>
#include <cstdio>

#include "custom/reductions.hpp"
#include "gpu/device.hpp"
#include "gpu/timing.hpp"

namespace {

using namespace warpfold;

// The least time of `call(number, options)`, in microseconds. A GPU replays a graph of many calls.
template <class Call>
double time_of(Device device, const Call& call) {
  constexpr int kRounds = 9;
  if (device.is_cuda()) {
    constexpr int kCalls = 40;
    const gpu::Timer timer(device.index);
    const gpu::Handle graph = timer.capture([&] {
      for (int number = 0; number < kCalls; ++number) call(number, {.stream = timer.stream()});
    });
    return std::ranges::min(timer.time(std::vector(kRounds, graph), [] {})) / kCalls;
  }
  std::chrono::duration<double, std::micro> least = std::chrono::hours(1);
  for (int round = 0; round < kRounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    call(round, {});
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

void compare(Device device) {
  const Reduction own = test::reduction_of(test::PlainSum{});
  const Array host(DType::kFloat32, {1 << 24});
  std::ranges::fill(host.elements<float>(), 1.0F);
  // Enough copies that none stays in a GPU's cache.
  const std::array copies = {host.to(device), host.to(device), host.to(device), host.to(device)};
  const std::pair<Dims, int> cases[] = {{{1 << 24}, 0},    {{16, 1 << 20}, 1}, {{4096, 4096}, 1},
                                        {{32768, 512}, 1}, {{1 << 19, 32}, 1}, {{4096, 4096}, 0}};
  for (const auto& each : cases) {
    const Dims& shape = each.first;
    const int axis = each.second;
    const Array output(DType::kFloat32, result_shape(Op::kSum, shape, axis), device);
    const auto input = [&](int number) {
      return ConstView(static_cast<float*>(copies[number % 4].view().data), shape, device);
    };
    const double built_in = time_of(device, [&](int i, const Options& options) {
      sum(input(i), axis, output.view(), options);
    });
    const double custom = time_of(device, [&](int i, const Options& options) {
      own.into({output}, {input(i)}, axis, options);
    });
    std::printf("%-7s %-14s axis %d  built-in %9.1f us  custom %9.1f us  ratio %.3f\n",
                to_string(device).c_str(), to_string(shape).c_str(), axis, built_in, custom,
                custom / built_in);
  }
}

}  // namespace

int main() {
  compare(Device::cpu());
  if (gpu::why_unusable(0).empty()) compare(Device::cuda());
}
