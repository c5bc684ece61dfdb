// What an operation supplies. Strides, casts, blocking and threads are not its concern: it sees
// one dense block at a time, as a row for one output or as columns for many.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "tensor/cpu/target.hpp"
#include "tensor/problem.hpp"

namespace warpfold::cpu {

/// An output's positions are cut into blocks of this many bytes of the kernel's input type, whose
/// states are merged pairwise. It is part of the order of arithmetic.
inline constexpr std::int64_t kBlockBytes = 8192;

/// A row that is read in place may span this many blocks, which the kernel then merges pairwise
/// itself. The pause between two calls otherwise costs a sixth of the memory's speed.
inline constexpr std::int64_t kBlocksPerRow = 16;

/// The bytes of the widest vector, and so the most lanes.
inline constexpr std::int64_t kVectorBytes = 64;

/// The partial results of a tile of outputs: for each field, an array with an entry of up to eight
/// bytes for each output. The arrays are aligned, and padded to whole vectors.
struct States {
  std::byte* data;
  std::int64_t field_bytes;

  template <class T>
  T* field(int number) const {
    return reinterpret_cast<T*>(data + number * field_bytes);
  }
};

/// Up to kBlocksPerRow blocks of one output.
struct Row {
  const Problem& problem;
  const std::byte* data;  ///< Dense, at any alignment.
  std::int64_t first;     ///< The position of the first element.
  std::int64_t count;     ///< At least one.
  const std::byte* next;  ///< Memory that will be wanted soon: to prefetch, never to read.
};

/// One block of a tile of outputs. Here an element's index, if the operation has one, is its
/// position.
class Columns {
 public:
  static constexpr int kMostFetched = 8;
  using Lines = std::array<const std::byte*, kMostFetched>;

  std::int64_t first = 0;
  std::int64_t count = 0;  ///< Zero only if the outputs have no elements.
  std::int64_t width = 0;  ///< The outputs, rounded up to `KernelTraits::lanes` if they are fewer.
  bool is_short = false;   ///< The outputs have at most `short_count` elements.
  std::byte* scratch = nullptr;  ///< Aligned; `KernelTraits::scratch_bytes` for each output.

  /// Points the first entries of `lines` at the `width` dense elements of the positions
  /// `first + start + i * step` that lie in the block, and returns how many do. They stay valid
  /// until the next call.
  virtual int fetch(std::int64_t start, std::int64_t step, Lines& lines) = 0;

 protected:
  ~Columns() = default;
};

struct KernelTraits {
  DType input;
  DType result;               ///< The type that `finish` leaves in the fields.
  int fields;                 ///< In a state.
  int lanes;                  ///< The outputs that `columns` handles at once.
  int scratch_bytes;          ///< For each output in `columns`.
  std::int64_t most_columns;  ///< The widest tile.
  std::int64_t column_block;  ///< The most positions in a block of columns.

  /// Outputs of at most this many elements always go to `columns`, so a kernel may give them an
  /// order of their own. They fit one block.
  std::int64_t short_count;

  /// How far ahead of a dense row to prefetch. On Zen 3 the best is 512 for a kernel that only
  /// waits for memory, and 2048 for one with several instructions to a vector.
  std::int64_t prefetch_bytes = 2048;

  bool returns_index = false;                   ///< The result is the index of an element.
  std::int64_t blocks_per_row = kBlocksPerRow;  ///< The most that `row` takes.
  bool has_long_columns = true;                 ///< If not, only short outputs go to `columns`.
  bool takes_any_blocks = false;  ///< The result does not depend on where blocks are cut.

  /// The field that gets each output's chosen element, as a float64, before `finish`. It is NaN
  /// for a token that is out of range.
  int token_field = -1;
};

/// For the same block, `row` and `columns` give the same state, on every SIMD target.
class Kernel {
 public:
  const KernelTraits traits;

  /// Sets the state of output number `output`.
  virtual void row(const Row& row, States states, std::int64_t output) const = 0;

  /// Sets the states of all outputs.
  virtual void columns(Columns& columns, States states) const = 0;

  /// `later` holds the states of the positions that follow those of `states`.
  virtual void merge(States states, States later, std::int64_t width) const = 0;

  /// Leaves result number i in field i. Each output had `count` elements.
  virtual void finish(States states, std::int64_t width, std::int64_t count) const = 0;

  /// The type that `finish` leaves in the field of that number.
  virtual DType result_type(int /*output*/) const { return traits.result; }

  /// Whether no other block could change the results of these states.
  virtual bool is_settled(States /*states*/, std::int64_t /*width*/) const { return false; }

 protected:
  constexpr explicit Kernel(const KernelTraits& kernel_traits) : traits(kernel_traits) {}
  ~Kernel() = default;
};

struct ExtremumKind {
  bool smallest = false;
  bool with_index = false;
  bool skips_nan = false;
};

// The kernels that best suit elements of `type`. Their own input type may be a wider one.
const Kernel& extremum_kernel(Target target, DType type, ExtremumKind kind);
const Kernel& sum_kernel(Target target, DType type, bool mean);
const Kernel& nansum_kernel(Target target, DType type, bool mean);
const Kernel& product_kernel(Target target, DType type);

// These are made for one problem, whose operation and parameters they hold.
std::shared_ptr<const Kernel> aminmax_kernel(Target target, DType type);
std::shared_ptr<const Kernel> nonzero_kernel(Target target, DType type, Op op);
std::shared_ptr<const Kernel> moments_kernel(Target target, DType type, const Problem& problem);
std::shared_ptr<const Kernel> describe_kernel(Target target, const Problem& problem);
std::shared_ptr<const Kernel> norm_kernel(Target target, DType type, const Problem& problem);
std::shared_ptr<const Kernel> logsumexp_kernel(Target target, DType type, const Problem& problem,
                                               bool invariant);

}  // namespace warpfold::cpu
