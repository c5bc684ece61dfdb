// The arithmetic of softmax and log_softmax. Results have the kernel's input type.
#pragma once

#include <memory>

#include "tensor/cpu/kernel.hpp"

namespace warpfold::cpu {

/// As a reduction it finds each row's maximum and the sum of its exponentials, and `finish` makes
/// them into what the `write` functions need.
class SoftmaxKernel : public Kernel {
 public:
  /// Room for the weights of `count` elements, which are the exponentials relative to the maximum
  /// of their block. A multiple of kVectorBytes.
  virtual std::int64_t weights_bytes(std::int64_t count) const = 0;

  /// As `row` for one block, and also stores its weights, unless `weights` is null.
  virtual void weigh(const Row& row, std::byte* weights, States states,
                     std::int64_t output) const = 0;

  /// The softmax of a block, from its weights and the finished state of its row.
  virtual void write_scaled(const std::byte* weights, std::int64_t count, States states,
                            std::int64_t output, std::byte* results) const = 0;

  /// The log_softmax of a block.
  virtual void write_shifted(const Row& row, States states, std::int64_t output,
                             std::byte* results) const = 0;

  /// Does everything for short rows: `columns.width` results for each position, the first at
  /// `results` and the others `pitch_bytes` apart.
  virtual void write_columns(Columns& columns, States states, std::byte* results,
                             std::int64_t pitch_bytes) const = 0;

 protected:
  explicit SoftmaxKernel(const KernelTraits& kernel_traits) : Kernel(kernel_traits) {}
  ~SoftmaxKernel() = default;
};

std::shared_ptr<const SoftmaxKernel> softmax_kernel(Target target, const Problem& problem,
                                                    bool invariant);

}  // namespace warpfold::cpu
