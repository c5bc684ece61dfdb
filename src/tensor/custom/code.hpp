// Where the machine code of a user's reduction comes from.
#pragma once

#include <atomic>

#include "tensor/problem.hpp"
#include "warpfold/custom.hpp"

namespace warpfold::custom {

class Code {
 public:
  explicit Code(Signature signature) : signature_(std::move(signature)) {}
  virtual ~Code() = default;

  const Signature& signature() const { return signature_; }

  virtual const device::HostLoops& host_loops() const = 0;

  /// Queues the work on `options.stream`. The problem has at least one output.
  virtual void run_on_gpu(const Problem& problem, const Options& options) const = 0;

 protected:
  /// No other Code has it, even after this one is gone, so it can be the key of a table.
  std::uint64_t serial_number() const { return serial_number_; }

 private:
  static inline std::atomic<std::uint64_t> made = 0;

  Signature signature_;
  std::uint64_t serial_number_ = made++;
};

/// Code that the user's compilers made. `menu` is null if nvcc was not one of them.
std::shared_ptr<const Code> linked_code(Signature signature, const device::HostLoops& loops,
                                        GpuMenu menu);

/// Code that is compiled when a call needs it. `source` defines the reducer
/// `warpfold::device::expressions::Op`, after warpfold/device/custom/expressions.cuh.
std::shared_ptr<const Code> source_code(Signature signature, std::string source);

}  // namespace warpfold::custom
