// Two reductions of one's own: a dot product, and the two largest values with their indices.
// Any C++20 compiler builds this for the CPU. Built by `nvcc -std=c++20 -x cu`, it runs on a GPU.
#include <iostream>

#ifdef __CUDACC__
#include <warpfold/custom.cuh>
#else
#include <warpfold/custom.hpp>
#endif

using warpfold::device::int64;

struct Dot {
  using Input = float;
  using State = float;
  static constexpr int kInputs = 2;
  static constexpr bool kUsesIndex = false;

  WARPFOLD_INLINE State identity() const { return 0; }
  WARPFOLD_INLINE State map(float x, float y, int64 /*index*/) const { return x * y; }
  WARPFOLD_INLINE State merge(State a, State b) const { return a + b; }
  WARPFOLD_INLINE float finish(State total, int64 /*count*/) const { return total; }
};

/// Ties go to the lower index, and NaN counts as -inf. A missing place has index -1.
struct TopTwo {
  using Input = float;
  struct Entry {
    float value;
    int64 index;

    WARPFOLD_INLINE bool beats(Entry other) const {
      return value > other.value || (value == other.value && index < other.index);
    }
  };
  struct State {
    Entry first;
    Entry second;
  };

  WARPFOLD_INLINE State identity() const {
    const Entry none = {warpfold::device::lowest<float>(), warpfold::device::highest<int64>()};
    return {none, none};
  }
  WARPFOLD_INLINE State map(float x, int64 index) const {
    const Entry none = identity().first;
    return {{warpfold::device::is_nan(x) ? none.value : x, index}, none};
  }
  WARPFOLD_INLINE State merge(State a, State b) const {
    using warpfold::device::select;
    const bool a_wins = a.first.beats(b.first);
    const State winner = select(a_wins, a, b);
    const Entry loser = select(a_wins, b.first, a.first);
    return {winner.first, select(loser.beats(winner.second), loser, winner.second)};
  }
  WARPFOLD_INLINE warpfold::device::Results<float, int64, float, int64> finish(State top,
                                                                               int64 count) const {
    return {top.first.value, count > 0 ? top.first.index : -1, top.second.value,
            count > 1 ? top.second.index : -1};
  }
};

int main() {
  using namespace warpfold;
#ifdef __CUDACC__
  const Device device = Device::cuda();
  const Reduction dot = make_cuda_reduction(Dot{}, "dot");
  const Reduction top_two = make_cuda_reduction(TopTwo{}, "top_two");
#else
  const Device device = Device::cpu();
  const Reduction dot = make_reduction(Dot{}, "dot");
  const Reduction top_two = make_reduction(TopTwo{}, "top_two");
#endif
  const auto array = [&](const Dims& shape, std::initializer_list<float> values) {
    const Array host(DType::kFloat32, shape);
    std::ranges::copy(values, host.elements<float>().begin());
    return host.to(device);
  };
  const Array scores = array({2, 3}, {1, 9, 3, 7, 2, 7});
  const Array weights = array({3}, {1, 10, 100});

  const Array products = dot({scores, weights}, -1).front().to(Device::cpu());
  std::vector<Array> top = top_two({scores}, -1);
  for (Array& result : top) result = result.to(Device::cpu());
  for (int row = 0; row < 2; ++row) {
    std::cout << "dot " << products.elements<float>()[row] << ", largest "
              << top[0].elements<float>()[row] << " at " << top[1].elements<int64>()[row]
              << ", then " << top[2].elements<float>()[row] << " at "
              << top[3].elements<int64>()[row] << "\n";
  }
}
