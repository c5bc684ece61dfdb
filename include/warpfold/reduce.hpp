// Reductions over any axes of a strided view. docs/operations.md gives their meaning.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "warpfold/array.hpp"
#include "warpfold/op.hpp"
#include "warpfold/options.hpp"
#include "warpfold/view.hpp"

namespace warpfold {

/// The axes to reduce. Negative ones count from the end; an empty list reduces nothing.
class Axes {
 public:
  Axes(std::int64_t axis) : list_{axis} {}
  Axes(std::initializer_list<std::int64_t> axes) : list_(axes) {}
  Axes(const Dims& axes) : list_(axes) {}

  static Axes all() {
    Axes axes(Dims{});
    axes.all_ = true;
    return axes;
  }

  /// Bit i is set if axis i of `shape` is reduced. Throws AxisError, which names `operation`.
  std::uint64_t mask(std::string_view operation, const Dims& shape) const;

 private:
  Dims list_;
  bool all_ = false;
};

/// The shape of each output. With `keepdims` the reduced axes stay, with an extent of one. Only
/// topk takes `k`.
Dims result_shape(Op op, const Dims& shape, const Axes& axes, bool keepdims = false,
                  std::int64_t k = 0);

/// Applies any operation to `input` and writes `outputs`, on the device where they all lie.
///
/// An output has the result's shape, with or without the reduced axes, and any strides; several
/// outputs have the same strides. Where the operation's ResultRule leaves a choice, the output's
/// type is the result type, and each element is first cast to it, as NumPy's `dtype=` does.
/// An index counts through the reduced axes in row-major order. Safe to call from many threads.
void reduce(Op op, const ConstView& input, const Axes& axes, std::span<const View> outputs,
            const Options& options = {});

/// The same, into new arrays of the default types on the input's device.
std::vector<Array> reduce(Op op, const ConstView& input, const Axes& axes,
                          const Options& options = {});

/// An operation with one output, as a function object: `argmax(x, -1)` or `argmax(x, -1, out)`.
template <Op kOp>
struct OneOutput {
  Array operator()(const ConstView& input, const Axes& axes = Axes::all(),
                   const Options& options = {}) const {
    return reduce(kOp, input, axes, options).front();
  }
  void operator()(const ConstView& input, const Axes& axes, const View& output,
                  const Options& options = {}) const {
    reduce(kOp, input, axes, {&output, 1}, options);
  }
};

/// An operation with two outputs, such as values and their indices.
template <Op kOp>
struct TwoOutputs {
  std::pair<Array, Array> operator()(const ConstView& input, const Axes& axes = Axes::all(),
                                     const Options& options = {}) const {
    const std::vector<Array> outputs = reduce(kOp, input, axes, options);
    return {outputs[0], outputs[1]};
  }
  void operator()(const ConstView& input, const Axes& axes, const View& first, const View& second,
                  const Options& options = {}) const {
    reduce(kOp, input, axes, std::array{first, second}, options);
  }
};

inline constexpr OneOutput<Op::kArgmax> argmax;
inline constexpr OneOutput<Op::kArgmin> argmin;
inline constexpr OneOutput<Op::kMax> max;
inline constexpr OneOutput<Op::kMin> min;
inline constexpr OneOutput<Op::kMax> amax;
inline constexpr OneOutput<Op::kMin> amin;
inline constexpr TwoOutputs<Op::kMaxWithIndex> max_with_index;
inline constexpr TwoOutputs<Op::kMinWithIndex> min_with_index;
inline constexpr OneOutput<Op::kSum> sum;
inline constexpr OneOutput<Op::kMean> mean;
inline constexpr OneOutput<Op::kProd> prod;

inline constexpr OneOutput<Op::kVar> var;
inline constexpr OneOutput<Op::kStd> stddev;  // The name `std` is taken.
inline constexpr TwoOutputs<Op::kVarMean> var_mean;
inline constexpr TwoOutputs<Op::kAminmax> aminmax;
inline constexpr OneOutput<Op::kVectorNorm> vector_norm;
inline constexpr OneOutput<Op::kLogsumexp> logsumexp;
inline constexpr OneOutput<Op::kAll> all;
inline constexpr OneOutput<Op::kAny> any;
inline constexpr OneOutput<Op::kCountNonzero> count_nonzero;
inline constexpr OneOutput<Op::kNansum> nansum;
inline constexpr OneOutput<Op::kNanmean> nanmean;
inline constexpr OneOutput<Op::kNanmax> nanmax;
inline constexpr OneOutput<Op::kNanmin> nanmin;
inline constexpr OneOutput<Op::kNanargmax> nanargmax;
inline constexpr OneOutput<Op::kNanargmin> nanargmin;

inline constexpr OneOutput<Op::kSoftmax> softmax;
inline constexpr OneOutput<Op::kLogSoftmax> log_softmax;
inline constexpr OneOutput<Op::kSort> sort;
inline constexpr OneOutput<Op::kArgsort> argsort;
inline constexpr TwoOutputs<Op::kSortWithIndex> sort_with_index;

/// The k largest elements along `axis` in descending order, and their indices.
std::pair<Array, Array> topk(const ConstView& input, std::int64_t k, std::int64_t axis = -1,
                             Options options = {});

/// `count` is of all elements; the next four are of the finite ones.
struct Description {
  Array count, min, max, mean, std, nans, infinities;
};

Description describe(const ConstView& input, const Axes& axes = Axes::all(),
                     const Options& options = {});

struct Logprobs {
  Array logprob, logsumexp, entropy;
};

/// Each row's log-probability of its token, its logsumexp and its entropy in nats.
Logprobs logprobs(const ConstView& logits, const ConstView& tokens, std::int64_t axis = -1,
                  Options options = {});

}  // namespace warpfold
