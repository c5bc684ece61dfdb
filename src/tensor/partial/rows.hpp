// Steps over the rows of a shard, on either device. Each is made of the built-in operations.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "warpfold/reduce.hpp"

namespace warpfold::partial {

/// Matrices on the CPU, with a line for each row. Only topk's are more than one element wide.
using Fields = std::vector<Array>;

/// Dense memory for the work in one stream. Unlike an Array, it is freed without waiting for a GPU.
class Temporary {
 public:
  Temporary(DType dtype, const Dims& shape, Device device, Stream stream);

  const View& view() const { return view_; }

 private:
  std::shared_ptr<void> memory_;
  View view_;
};

Dims axes_in(std::uint64_t mask);

/// `shape` with `extent` along each axis in `mask`.
Dims with_extent(Dims shape, std::uint64_t mask, std::int64_t extent);

/// The strides that spread each line of a dense matrix over the axes of `shape` in `mask`.
Dims spread_strides(const Dims& shape, std::uint64_t mask);

inline View spread(const View& matrix, const Dims& shape, std::uint64_t mask) {
  return {matrix.data, matrix.dtype, shape, spread_strides(shape, mask), matrix.device};
}

/// Copies each element to its place in `to`, and casts it.
void convert(const ConstView& from, const View& to, const Options& options = {});

/// A field of another type.
Array converted(const Array& field, DType type);

/// `op` of each pair of elements of two fields. The bits are the same on every CPU.
Array fold(Op op, const Array& first, const Array& second, Options options = {});

/// A shard, and the axes along which its rows run.
class Rows {
 public:
  /// Keeps only the options that say how to work, and none of an operation's parameters.
  Rows(const ConstView& view, std::uint64_t mask, const Options& options);

  const ConstView& view() const { return view_; }
  std::int64_t count() const { return element_count(with_extent(view_.shape, mask_, 1)); }
  std::int64_t length() const;
  bool has_one_axis() const;

  /// The outputs of `op`. `type` is the floating or widened result type, where there is a choice.
  /// Any tokens among the `parameters` are a field of int64.
  Fields reduce(Op op, std::optional<DType> type = {}, Options parameters = {}) const;

  /// A copy in `type`, as a matrix with a line for each row.
  Rows copy(DType type) const;

  /// Casts each element to the type of `field`, or applies the safe softmax or log_softmax that
  /// `first` names; then multiplies it by its row's entry of `field`, or adds that, as `second`
  /// says. The result is a matrix with a line for each row.
  Rows combine(std::optional<Op> first, Op second, const Array& field) const;

  /// Casts such a matrix into `output`, whose rows run along the axes in `mask`.
  void write_to(const View& output, std::uint64_t mask) const;

 private:
  Rows(const Temporary& matrix, const Options& options);

  Dims axes() const { return axes_in(mask_); }
  Temporary temporary(DType type, const Dims& shape) const;
  Temporary upload(const ConstView& field) const;

  ConstView view_;
  std::uint64_t mask_;
  Options options_;
  std::optional<Temporary> owned_;
};

}  // namespace warpfold::partial
