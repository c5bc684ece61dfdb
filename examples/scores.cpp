// Reduces a small table on the best device present, and a strided view of it on the CPU.
#include <algorithm>
#include <cstdint>
#include <iostream>
#include <span>

#include <warpfold/warpfold.hpp>

namespace {

template <class T>
void print(const char* label, std::span<T> values) {
  std::cout << label << ':';
  for (const T value : values) std::cout << ' ' << value;
  std::cout << '\n';
}

}  // namespace

int main() {
  using warpfold::Array;
  using warpfold::Device;

  const float scores[] = {1, 7, 3, 9, 2, 9};
  const Array table(warpfold::DType::kFloat32, {2, 3});
  std::ranges::copy(scores, table.elements<float>().begin());

  const Array best = warpfold::argmax(table.to(warpfold::best_device()), -1).to(Device::cpu());
  print("best of each row", best.elements<std::int64_t>());

  // Memory of your own, in and out: the first and last columns, by their strides.
  float totals[2];
  warpfold::sum({scores, {2, 2}, {3, 2}}, 0, warpfold::View(totals, {2}));
  print("totals of the outer columns", std::span<float>(totals));

  try {
    warpfold::sum(table, 2);
  } catch (const warpfold::AxisError& error) {
    std::cout << error.what() << '\n';
  }
}
