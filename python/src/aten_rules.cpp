// The CPU calls that warpfold covers but leaves to PyTorch, because PyTorch is as fast or faster.
// The lab's experiment `torch-rules` has cases on both sides of each rule.
#include "aten.hpp"

namespace warpfold::python::aten {
namespace {

// Up to this many elements, passing a call on costs more than PyTorch's kernel can save.
constexpr std::int64_t kSmall = 1 << 14;

// PyTorch's loops turn scalar on what does not fill this much. Ours transpose it.
constexpr std::int64_t kVectorBytes = 64;

// Each of our outputs has a float64 state, which a column this short does not pay for.
constexpr std::int64_t kFewLines = 8;

// PyTorch adds up long columns of 16-bit floats faster than we widen them.
constexpr std::int64_t kManyLines = 64;

// From this length our 2-norm of a 16-bit row makes up for its fixed cost.
constexpr std::int64_t kLongRow = 2048;

// Up to this length our softmaxes have a kernel for short lines. Beyond it each output has a fixed
// cost, which a float32 row and a log_softmax's column take these lengths to make up for.
constexpr std::int64_t kShortLine = 64;
constexpr std::int64_t kPaidRow = 96;
constexpr std::int64_t kPaidColumn = 1024;

// Between these numbers of float32 elements PyTorch's softmax has several threads, and ours has
// one.
constexpr std::int64_t kThreadedInPytorch = 1 << 15;
constexpr std::int64_t kThreadedHere = 1 << 17;

// As kFewLines, for log_softmax.
constexpr std::int64_t kFewLogLines = 12;

// The elements of one output.
struct Line {
  bool is_row = false;  // They are neighbours in memory.
  std::int64_t length = 1;
};

Line line_of(const View& x, const Arguments& arguments) {
  if (!arguments.dim || arguments.dim->empty()) return {true, element_count(x.shape)};
  Line line;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto names_it = [&](std::int64_t dim) { return dim == axis || dim == axis - x.rank(); };
    if (x.shape[axis] == 1 || std::ranges::none_of(*arguments.dim, names_it)) continue;
    line.is_row = line.is_row || x.strides[axis] == 1;
    line.length *= x.shape[axis];
  }
  return line;
}

bool is_half(DType dtype) { return is_floating(dtype) && size_of(dtype) == 2; }

// For another result type PyTorch first makes a converted copy.
bool keeps_type(const View& x, const Arguments& arguments) {
  return arguments.dtype.value_or(x.dtype) == x.dtype;
}

bool unless_short_rows(const View& x, const Arguments& arguments) {
  const auto [is_row, length] = line_of(x, arguments);
  const std::int64_t full = kVectorBytes / std::max(size_of(x.dtype), 4);
  return !is_row || length > full || (length == full && x.dtype == DType::kFloat64);
}

bool on_few_lines(const View& x, const Arguments& arguments) {
  const auto [is_row, length] = line_of(x, arguments);
  return !is_row && length < kFewLines;
}

}  // namespace

bool pytorch_is_as_fast(const Operator& entry, const View& x, const Arguments& arguments) {
  // On a GPU PyTorch wins no measured case.
  return entry.loses != nullptr && !x.device.is_cuda() && element_count(x.shape) > kSmall &&
         entry.loses(x, arguments);
}

namespace rules {

bool mean(const View& x, const Arguments& arguments) {
  // PyTorch adds these without widening them, at the speed of memory.
  const bool is_wide = x.dtype == DType::kFloat32 || size_of(x.dtype) == 8;
  return is_wide && keeps_type(x, arguments) ? unless_short_rows(x, arguments)
                                             : on_few_lines(x, arguments);
}

bool sum(const View& x, const Arguments& arguments) {
  if (!is_half(x.dtype) || !keeps_type(x, arguments)) return mean(x, arguments);
  const auto [is_row, length] = line_of(x, arguments);
  return !is_row && length > kManyLines;
}

bool nansum(const View& x, const Arguments& arguments) {
  return is_floating(x.dtype) ? unless_short_rows(x, arguments) : mean(x, arguments);
}

bool prod(const View& x, const Arguments& arguments) {
  // We keep the exponent of a product apart, so that it cannot overflow on the way.
  if (is_half(x.dtype)) return unless_short_rows(x, arguments);
  return is_floating(x.dtype) || line_of(x, arguments).length < kFewLines;
}

bool vector_norm(const View& x, const Arguments& arguments) {
  const double order = arguments.ord;
  if (order != 0 && order != 1 && order != 2) return false;  // PyTorch has quick loops for these.
  const auto [is_row, length] = line_of(x, arguments);
  if (order == 2 && is_half(x.dtype) && is_row && length >= kLongRow) return false;
  const bool fills_a_vector = order != 0 && length == kVectorBytes / size_of(x.dtype);
  return fills_a_vector || unless_short_rows(x, arguments);
}

bool extreme(const View& x, const Arguments& arguments) {
  if (size_of(x.dtype) < 4) return !is_half(x.dtype) && on_few_lines(x, arguments);
  const auto [is_row, length] = line_of(x, arguments);
  return (is_row ? length : element_count(x.shape) / length) > kVectorBytes / size_of(x.dtype);
}

bool truth(const View& x, const Arguments& arguments) {
  // For uint8 alone PyTorch has a vector loop.
  return x.dtype == DType::kUInt8 && unless_short_rows(x, arguments);
}

bool softmax(const View& x, const Arguments& arguments) {
  // In float64 both spend their time on exponentials.
  if (x.dtype == DType::kFloat64 || on_few_lines(x, arguments)) return true;
  const auto [is_row, length] = line_of(x, arguments);
  if (!is_row || x.dtype != DType::kFloat32) return false;
  const std::int64_t count = element_count(x.shape);
  return (length > kShortLine && length < kPaidRow) ||
         (length >= kFewLines && count >= kThreadedInPytorch && count < kThreadedHere);
}

bool log_softmax(const View& x, const Arguments& arguments) {
  const auto [is_row, length] = line_of(x, arguments);
  // With fewer columns than this PyTorch's loop is scalar.
  const bool is_wide = !is_row && x.shape.back() >= kVectorBytes / 4;
  return softmax(x, arguments) ||
         (is_wide && (length < kFewLogLines || (length > kShortLine && length <= kPaidColumn)));
}

}  // namespace rules
}  // namespace warpfold::python::aten
