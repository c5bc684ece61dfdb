// Reductions whose rows lie in several shards: on ranks of NCCL or MPI, or in pieces of a file.
// docs/distributed.md gives the states' sizes and accuracy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "warpfold/reduce.hpp"

namespace warpfold {

namespace partial {
struct Job;
}

/// What some consecutive shards contribute to every row: plain bytes in host memory, in the host's
/// byte order. The first eight are an int64, the number of elements that each row has had.
using PartialState = std::vector<std::byte>;

/// Reduces each shard to a state, merges states in order, and finishes the merged one:
///
///     const PartialReduction best(Op::kArgmax, shard.dtype, shard.shape, -1);
///     const PartialState own = best.reduce(shard);
///     PartialState gathered(ranks * best.state_bytes());
///     MPI_Allgather(own.data(), own.size(), MPI_BYTE, gathered.data(), own.size(), MPI_BYTE,
///     comm); const Array indices = best.finish(best.merge(gathered)).front();
///
/// Shards differ only in their extents along the reduced axes, which may be zero. An index counts
/// through the first shard's row, then the second's, and so on. Safe to use from many threads.
class PartialReduction {
 public:
  /// Takes every operation but the sorts, and no `lengths`. `shape` is that of any shard. `result`
  /// is the first output's type, by default NumPy's. The `tokens` count along the whole row, may be
  /// on any device, and are copied.
  PartialReduction(Op op, DType input, const Dims& shape, const Axes& axes,
                   const Options& options = {}, std::optional<DType> result = {});

  /// The size of every state, whatever its shards.
  std::size_t state_bytes() const;

  /// Reduces `shard` on its device, and waits for the stream. Only logprobs needs `start`, the
  /// number of elements of a row that lie in earlier shards.
  PartialState reduce(const ConstView& shard, std::optional<std::int64_t> start = {}) const;

  /// The shards of `second` follow those of `first`.
  PartialState merge(std::span<const std::byte> first, std::span<const std::byte> second) const;

  /// Merges one or more states that lie end to end, as an all-gather leaves them.
  PartialState merge(std::span<const std::byte> gathered) const;

  /// The outputs, on the CPU and without the axes that vanish. Throws ValueError if the whole row
  /// is too short for the operation. Not for softmax and log_softmax, which `normalize` finishes.
  std::vector<Array> finish(std::span<const std::byte> whole) const;

  /// Queues the writing of `shard`'s part of a softmax or log_softmax to `output`, which has its
  /// shape and device. `own` is the shard's state, and `whole` that of all shards.
  void normalize(const ConstView& shard, std::span<const std::byte> own,
                 std::span<const std::byte> whole, const View& output) const;

  /// For those who normalize in a kernel of their own: a float64 for each row, on the CPU. Multiply
  /// the shard's safe softmax by it, or add it to the shard's safe log_softmax.
  Array share(std::span<const std::byte> own, std::span<const std::byte> whole) const;

 private:
  std::shared_ptr<const partial::Job> job_;
};

}  // namespace warpfold
