// Kernels made of others, which take each block in turn while it is in the cache.
#include <algorithm>
#include <cstring>

#include "tensor/cpu/cast.hpp"
#include "tensor/cpu/kernel.hpp"

namespace warpfold::cpu {
namespace {

States from_field(States states, int number) {
  return {states.field<std::byte>(number), states.field_bytes};
}

class MinAndMax final : public Kernel {
 public:
  MinAndMax(const Kernel& min, const Kernel& max) : Kernel(traits_of(min)), min_(min), max_(max) {}

  void row(const Row& row, States states, std::int64_t output) const override {
    min_.row(row, states, output);
    max_.row(row, from_field(states, 1), output);
  }

  void columns(Columns& columns, States states) const override {
    min_.columns(columns, states);
    max_.columns(columns, from_field(states, 1));
  }

  void merge(States states, States later, std::int64_t width) const override {
    min_.merge(states, later, width);
    max_.merge(from_field(states, 1), from_field(later, 1), width);
  }

  void finish(States states, std::int64_t width, std::int64_t count) const override {
    min_.finish(states, width, count);
    max_.finish(from_field(states, 1), width, count);
  }

 private:
  // A block of columns has at most 256 KiB.
  static KernelTraits traits_of(const Kernel& part) {
    KernelTraits traits = part.traits;
    traits.fields = 2;
    traits.column_block = traits.short_count;
    traits.most_columns = std::min<std::int64_t>(1024, 4096 / size_of(traits.input));
    return traits;
  }

  const Kernel& min_;
  const Kernel& max_;
};

// float64 cannot hold the extremes of 64-bit integers, so they are found apart.
class WideIntegerDescription final : public Kernel {
 public:
  WideIntegerDescription(Target target, const Problem& problem)
      : WideIntegerDescription(moments_kernel(target, DType::kFloat64, problem),
                               aminmax_kernel(target, problem.input_type),
                               cast_between(target, problem.input_type, DType::kFloat64)) {}

  void row(const Row& row, States states, std::int64_t output) const override {
    extremes_->row(row, extremes_of(states), output);
    std::array<std::byte, kBlockBytes> reals;
    cast_(row.data, row.count, reals.data());
    moments_->row({row.problem, reals.data(), row.first, row.count, row.next}, states, output);
  }

  // Only outputs without elements come here.
  void columns(Columns& columns, States states) const override {
    moments_->columns(columns, states);
  }

  void merge(States states, States later, std::int64_t width) const override {
    moments_->merge(states, later, width);
    extremes_->merge(extremes_of(states), extremes_of(later), width);
  }

  void finish(States states, std::int64_t width, std::int64_t count) const override {
    moments_->finish(states, width, count);
    if (count == 0) return;  // A float64 zero is an integer zero too.
    extremes_->finish(extremes_of(states), width, count);
    std::memcpy(states.field<std::byte>(kMinOutput), extremes_of(states).data,
                2 * states.field_bytes);
  }

  DType result_type(int output) const override {
    return output == kMinOutput || output == kMinOutput + 1 ? traits.input : traits.result;
  }

 private:
  static constexpr int kMinOutput = 1;

  WideIntegerDescription(std::shared_ptr<const Kernel> moments,
                         std::shared_ptr<const Kernel> extremes, Cast* cast)
      : Kernel(traits_of(*moments, *extremes)),
        moments_(std::move(moments)),
        extremes_(std::move(extremes)),
        cast_(cast) {}

  static KernelTraits traits_of(const Kernel& moments, const Kernel& extremes) {
    KernelTraits traits = moments.traits;
    traits.input = extremes.traits.input;
    traits.fields += extremes.traits.fields;
    traits.short_count = 0;
    traits.blocks_per_row = 1;
    return traits;
  }

  States extremes_of(States states) const { return from_field(states, moments_->traits.fields); }

  std::shared_ptr<const Kernel> moments_;
  std::shared_ptr<const Kernel> extremes_;
  Cast* cast_;
};

}  // namespace

std::shared_ptr<const Kernel> aminmax_kernel(Target target, DType type) {
  return std::make_shared<MinAndMax>(extremum_kernel(target, type, {.smallest = true}),
                                     extremum_kernel(target, type, {}));
}

std::shared_ptr<const Kernel> describe_kernel(Target target, const Problem& problem) {
  const DType type = problem.input_type;
  if (is_floating(type) || size_of(type) < 8) return moments_kernel(target, type, problem);
  return std::make_shared<WideIntegerDescription>(target, problem);
}

}  // namespace warpfold::cpu
