// Times warpfold's cluster reductions against a hand-written butterfly, cub::WarpReduce and
// cooperative_groups::reduce, after checking every result. The table goes to standard error and
// JSON to standard output. The exit status is 1 for a wrong result, whatever the speeds.
#include <algorithm>
#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "loops.cuh"

namespace lanes {
namespace {

constexpr int kWays = 7;
constexpr std::array<const char*, kWays> kWayNames = {"butterfly", "ours", "scattered", "halving",
                                                      "by_index",  "cub",  "groups"};
constexpr int kMostValues = 32;
constexpr int kRounds = 11;
constexpr int kShufflesPerLaunch = 60000;  // In each thread's butterfly: a millisecond or two.

using Kernel = void (*)(double*, int);

// Speeds over the butterfly's.
struct Targets {
  double every_lane = 0.98;
  double scattered = 0.98;
};

struct Row {
  std::string name;
  Result result;
  int count;
  int size;
  int stride;
  Targets targets;
  std::array<Kernel, kWays> kernels = {};      // Null where a way does not apply.
  std::array<double, kWays> nanoseconds = {};  // For one turn of the whole grid.

  double speed(Way way) const { return nanoseconds[0] / nanoseconds[static_cast<int>(way)]; }
  bool meets_targets() const {
    return speed(Way::kOurs) >= targets.every_lane &&
           (kernels[static_cast<int>(Way::kScattered)] == nullptr ||
            speed(Way::kScattered) >= targets.scattered);
  }
};

template <class Case, int kCount, int kSize, int kStride = 1>
Row make_row(const char* name, Targets targets = {}) {
  Row row = {name, Case::kResult, kCount, kSize, kStride, targets};
  const auto add = [&]<Way kWay>() {
    row.kernels[static_cast<int>(kWay)] = loop<Case, kWay, kCount, kSize, kStride>;
  };
  add.template operator()<Way::kButterfly>();
  add.template operator()<Way::kOurs>();
  if constexpr (kCount > 1) {
    add.template operator()<Way::kScattered>();
    add.template operator()<Way::kHalving>();
    add.template operator()<Way::kByIndex>();
  }
  if constexpr (kStride == 1) {  // Neither library has strided clusters.
    add.template operator()<Way::kCub>();
    if constexpr (std::is_trivially_copyable_v<typename Case::Value>) {  // __half2 is not.
      add.template operator()<Way::kGroups>();
    }
  }
  return row;
}

std::vector<Row> all_rows() {
  return {make_row<Sum<float>, 1, 32>("float32 sum"),
          make_row<Sum<float>, 1, 4>("float32 sum"),
          make_row<Sum<float>, 1, 8, 4>("float32 sum"),
          make_row<Maximum, 1, 32>("float32 max"),
          make_row<Argmax, 1, 32>("float32 argmax"),
          make_row<Argmax, 1, 4>("float32 argmax"),
          make_row<Sum<double>, 1, 32>("float64 sum"),
          make_row<Sum<unsigned>, 1, 32>("uint32 sum"),
          make_row<Sum<unsigned>, 8, 32>("uint32 sum"),
          make_row<Sum<__half>, 1, 32>("half sum"),
          make_row<Sum<__half2>, 1, 32>("half2 sum"),
          make_row<Sum<__nv_bfloat162>, 1, 8, 4>("bfloat162 sum"),
          make_row<Sum<__half>, 8, 4>("half sum"),
          make_row<Maximum, 2, 4>("float32 max"),
          make_row<Sum<float>, 2, 4>("float32 sum"),
          make_row<Sum<float>, 16, 4>("float32 sum"),
          make_row<Sum<float>, 2, 8, 4>("float32 sum"),
          make_row<Sum<float>, 3, 8>("float32 sum"),
          make_row<Sum<float>, 4, 16>("float32 sum"),
          make_row<Sum<float>, 32, 8>("float32 sum"),
          make_row<Sum<float>, 32, 8, 4>("float32 sum", {1.35, 2.0}),
          make_row<Sum<float>, 32, 32>("float32 sum", {1.9, 2.8})};
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::vector<double> download(const double* out, int count) {
  check(cudaGetLastError());
  std::vector<double> numbers(count);
  check(cudaMemcpy(numbers.data(), out, count * sizeof(double), cudaMemcpyDeviceToHost));
  return numbers;
}

double expected(const Row& row, int thread, int k) {
  const int first = thread & ~((row.size - 1) * row.stride);
  int sum = 0;
  int best = -1;
  int best_thread = 0;
  for (int member = first; member < first + row.size * row.stride; member += row.stride) {
    const int value = seed_of(member) * (k + 1) + offset_of(member);
    sum += value;
    if (value > best) best_thread = member;
    best = std::max(best, value);
  }
  if (row.result == Result::kArgmax) return best * kBlockThreads + best_thread;
  return row.result == Result::kSum ? sum : best;
}

// Prints the first wrong number, if there is one.
bool is_right(const Row& row, Way way, double* out) {
  check(cudaMemset(out, 0xff, kBlockThreads * kMostValues * sizeof(double)));
  row.kernels[static_cast<int>(way)]<<<1, kBlockThreads>>>(out, 1);
  const std::vector<double> got = download(out, kBlockThreads * row.count);
  for (int thread = 0; thread < kBlockThreads; ++thread) {
    const int member = thread / row.stride % row.size;
    if (way == Way::kCub && member != 0) continue;  // CUB gives the result to the first lane only.
    for (int j = 0; j < row.count; ++j) {
      const int k = way == Way::kScattered ? j * row.size + member : j;
      if (k >= row.count || got[thread * row.count + j] == expected(row, thread, k)) continue;
      std::fprintf(stderr, "WRONG: %s, %d values over %d lanes, %s: thread %d has %g, not %g\n",
                   row.name.c_str(), row.count, row.size, kWayNames[static_cast<int>(way)], thread,
                   got[thread * row.count + j], expected(row, thread, k));
      return false;
    }
  }
  return true;
}

// The library's own compiler never fuses and its blocks are flat, so only a program like this one
// can check those two things. Even lanes square 1 + 2^-12 and odd ones 2^-12.
__global__ void as_users_compile(double* out, float small) {
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  const float x = thread % 2 == 0 ? 1 + small : small;
  const auto plain_sum = [](float a, float b) { return a + b; };
  out[3 * thread] = __float_as_uint(wd::cluster_reduce<2>(x * x, wd::Add{}));
  out[3 * thread + 1] = __float_as_uint(wd::cluster_reduce<2>(x * x, plain_sum));
  out[3 * thread + 2] = wd::cluster_reduce<32>(thread, [](int left, int) { return left; });
}

bool is_right_as_users_compile(double* out) {
  constexpr int kThreads = 64;
  as_users_compile<<<1, dim3(4, kThreads / 4)>>>(out, 0x1p-12F);
  const std::vector<double> got = download(out, 3 * kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    const double* own = &got[3 * thread];
    if (own[0] == 0x3f801000 && own[1] == 0x3f801000 && own[2] == thread / 32 * 32) continue;
    std::fprintf(stderr, "WRONG: with fusing and a 2-D block, thread %d has %.0f, %.0f and %.0f\n",
                 thread, own[0], own[1], own[2]);
    return false;
  }
  return true;
}

// The ways take turns, so that a drifting clock treats them alike. Each gets its median.
void measure(Row& row, int blocks, double* out) {
  const int turns = kShufflesPerLaunch / wd::butterfly_shuffles(row.count, row.size);
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::array<std::array<float, kRounds>, kWays> milliseconds = {};
  for (int round = 0; round < kRounds; ++round) {
    for (int way = 0; way < kWays; ++way) {
      if (row.kernels[way] == nullptr) continue;
      // The card is busy with this one while the timed one is queued.
      row.kernels[way]<<<blocks, kBlockThreads>>>(out, turns / 4);
      check(cudaEventRecord(start));
      row.kernels[way]<<<blocks, kBlockThreads>>>(out, turns);
      check(cudaEventRecord(stop));
      check(cudaEventSynchronize(stop));
      check(cudaEventElapsedTime(&milliseconds[way][round], start, stop));
    }
  }
  check(cudaGetLastError());
  for (int way = 0; way < kWays; ++way) {
    std::sort(milliseconds[way].begin(), milliseconds[way].end());
    row.nanoseconds[way] = milliseconds[way][kRounds / 2] * 1e6 / turns;
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
}

void print_table(const std::vector<Row>& rows, const char* card, int blocks) {
  std::fprintf(stderr, "%s, %d blocks of %d threads: ns a turn, then speeds over the butterfly\n",
               card, blocks, kBlockThreads);
  std::fprintf(stderr, "%-15s%7s%6s%7s", "", "values", "lanes", "stride");
  for (const char* name : kWayNames) std::fprintf(stderr, "%10s", name);
  std::fprintf(stderr, "  targets\n");
  for (const Row& row : rows) {
    std::fprintf(stderr, "%-15s%7d%6d%7d%10.1f", row.name.c_str(), row.count, row.size, row.stride,
                 row.nanoseconds[0]);
    for (int way = 1; way < kWays; ++way) {
      if (row.kernels[way] == nullptr) {
        std::fprintf(stderr, "%10s", "-");
      } else {
        std::fprintf(stderr, "%10.2f", row.speed(static_cast<Way>(way)));
      }
    }
    std::fprintf(stderr, "  %s\n", row.meets_targets() ? "met" : "MISSED");
  }
}

void print_json(const std::vector<Row>& rows, const char* card, int blocks, bool right) {
  std::printf(R"({"version": 1, "card": "%s", "blocks": %d, "threads": %d, "right": %s, "rows": [)",
              card, blocks, kBlockThreads, right ? "true" : "false");
  for (const Row& row : rows) {
    std::printf(R"(%s {"case": "%s", "values": %d, "size": %d, "stride": %d, "meets_targets": %s, )"
                R"("nanoseconds": {)",
                &row == rows.data() ? "\n" : ",\n", row.name.c_str(), row.count, row.size,
                row.stride, row.meets_targets() ? "true" : "false");
    for (int way = 0; way < kWays; ++way) {
      if (row.kernels[way] == nullptr) continue;
      std::printf(R"(%s"%s": %.2f)", way == 0 ? "" : ", ", kWayNames[way], row.nanoseconds[way]);
    }
    std::printf("}}");
  }
  std::printf("\n]}\n");
}

bool run() {
  cudaDeviceProp card = {};
  check(cudaGetDeviceProperties(&card, 0));
  const int blocks = kBlocksPerMultiprocessor * card.multiProcessorCount;
  double* out = nullptr;
  check(cudaMalloc(&out, kBlockThreads * kMostValues * sizeof(double)));

  std::vector<Row> rows = all_rows();
  bool right = is_right_as_users_compile(out);
  for (const Row& row : rows) {
    for (int way = 0; way < kWays; ++way) {
      if (row.kernels[way] != nullptr) right &= is_right(row, static_cast<Way>(way), out);
    }
  }
  measure(rows.back(), blocks, out);  // Brings the clocks up.
  for (Row& row : rows) measure(row, blocks, out);
  print_table(rows, card.name, blocks);
  print_json(rows, card.name, blocks, right);
  check(cudaFree(out));
  return right;
}

}  // namespace
}  // namespace lanes

int main() {
  try {
    return lanes::run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lanes_benchmark: %s\n", error.what());
    return 1;
  }
}
