// print_mlir LAYOUT WIDTH KIND ELEMENT AXIS...: the text of layout::print_mlir, for the tests.
#include <iostream>
#include <string>

#include "layout/mlir_text.hpp"
#include "layout/nested_text.hpp"

int main(int argc, char** argv) try {
  using namespace warpfold;
  const int width = std::stoi(argv[2]);
  device::IntList axes;
  for (int i = 5; i < argc; ++i) axes.push_back(std::stoi(argv[i]));
  const device::Layout layout = device::nested_layout(layout::parse_nested(argv[1]));
  const device::ReductionPlan plan = device::plan_reduction(layout, axes, width);
  std::cout << layout::print_mlir(plan, width, argv[3], argv[4]);
} catch (const warpfold::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
