#include "support/backend.hpp"

#include <bit>
#include <cctype>
#include <cstdlib>

#include "gpu/device.hpp"
#include "support/cover.hpp"
#include "tensor/cpu/backend.hpp"

namespace warpfold::test {
namespace {

std::string backend_name(std::string target) {
  std::ranges::replace_if(
      target, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return "cpu_" + target;
}

}  // namespace

std::vector<std::string> cpu_backends() {
  std::vector<std::string> names;
  for (const std::string& target : cpu::simd_targets()) names.push_back(backend_name(target));
  return names;
}

std::vector<std::string> cuda_backends() { return {"cuda"}; }

std::vector<std::string> every_backend() {
  std::vector<std::string> names = cpu_backends();
  names.push_back(cuda_backends().front());
  return names;
}

Call call_for(Op op, const Shape& shape) {
  const bool has_one_axis = std::has_single_bit(shape.axes.mask("test", shape.layout.shape));
  return {op == Op::kLogprobs && !has_one_axis ? Op::kLogsumexp : op, shape.axes};
}

std::vector<Instance> instances(const std::vector<std::string>& backends, const Group& group) {
  std::vector<Instance> instances;
  for (const std::string& backend : backends) instances.push_back({backend, group});
  return instances;
}

bool BackendTest::is_slow() const {
  if (!device().is_cuda()) return std::getenv("WARPFOLD_SLOW_CPU") != nullptr;
  return std::getenv("WARPFOLD_SLOW_GPU") != nullptr ||
         gpu::device_limits(device().index).name.starts_with("Emulated");
}

std::vector<std::vector<std::size_t>> BackendTest::sample(
    Budget budget, const std::vector<std::size_t>& sizes) const {
  const std::size_t on_gpu = is_slow() ? budget.slow : budget.card;
  // A test of the CPU alone has no budget for a card.
  const bool takes_fewer = is_slow() && budget.card > 0;
  const std::size_t on_cpu = takes_fewer ? std::min(budget.card, budget.host) : budget.host;
  // Seeded by the test's name, so that tests over the same lists take different samples.
  const std::string_view name = testing::UnitTest::GetInstance()->current_test_info()->name();
  std::uint64_t seed = ops().size();
  for (const unsigned char letter : name) seed = seed * 31 + letter;
  return cover(sizes, device().is_cuda() ? on_gpu : on_cpu, seed);
}

void BackendTest::SetUp() {
  usual_target_ = cpu::simd_target();
  for (const std::string& target : cpu::simd_targets()) {
    if (backend_name(target) == GetParam().backend) cpu::use_simd_target(target);
  }
  if (!device().is_cuda()) return;
  const std::string problem = gpu::why_unusable(device().index);
  if (problem.empty()) return;
  if (std::getenv("WARPFOLD_REQUIRE_CUDA") != nullptr) FAIL() << problem;
  GTEST_SKIP() << problem;
}

void BackendTest::TearDown() { cpu::use_simd_target(usual_target_); }

Tensor BackendTest::tensor(DType type, const Layout& layout, const Values& values) const {
  Tensor tensor = Tensor::input(device(), type, layout);
  tensor.fill(values);
  return tensor;
}

Tensor BackendTest::full(DType type, const Layout& layout, Real value) const {
  Tensor tensor = Tensor::input(device(), type, layout);
  tensor.fill(value);
  return tensor;
}

Tensor BackendTest::row(DType type, const std::vector<Real>& values) const {
  return tensor(type, dense({std::ssize(values)}),
                [&](std::int64_t index) { return values[index]; });
}

testing::AssertionResult BackendTest::is_right_on(const Call& call, DType type,
                                                  const Layout& layout) {
  return is_right(call, tensor(type, layout, telling_values(call.op, type, ++seed_)));
}

testing::AssertionResult BackendTest::is_right_on(const Kind& kind, const Shape& shape) {
  return is_right_on(call_for(kind.op, shape), kind.type, shape.layout);
}

}  // namespace warpfold::test
