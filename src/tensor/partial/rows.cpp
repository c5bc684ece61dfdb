#include "tensor/partial/rows.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "gpu/memory.hpp"

namespace warpfold::partial {
namespace {

constexpr std::uint64_t kAlongLines = 0b10;

bool has(std::uint64_t mask, int axis) { return (mask >> axis & 1) != 0; }

std::size_t bytes_in(const ConstView& dense) {
  return element_count(dense.shape) * size_of(dense.dtype);
}

View second_half(View matrix) {
  matrix.data = static_cast<std::byte*>(matrix.data) + bytes_in(matrix) / 2;
  return matrix;
}

}  // namespace

Temporary::Temporary(DType dtype, const Dims& shape, Device device, Stream stream)
    : view_(nullptr, dtype, shape, contiguous_strides(shape), device) {
  if (device.is_cuda()) {
    const std::size_t bytes = std::max<std::size_t>(bytes_in(view_), 1);
    memory_ = {gpu::allocate_in_stream(device.index, stream, bytes),
               [=](void* memory) { gpu::release_in_stream(device.index, stream, memory); }};
  } else {
    const Array array(dtype, shape);
    memory_ = {array.view().data, [array](void* /*memory*/) {}};
  }
  view_.data = memory_.get();
}

Dims axes_in(std::uint64_t mask) {
  Dims axes;
  for (; mask != 0; mask &= mask - 1) axes.push_back(std::countr_zero(mask));
  return axes;
}

Dims with_extent(Dims shape, std::uint64_t mask, std::int64_t extent) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (has(mask, axis)) shape[axis] = extent;
  }
  return shape;
}

Dims spread_strides(const Dims& shape, std::uint64_t mask) {
  Dims strides = shape;
  std::int64_t stride = 1;
  for (const bool along_line : {true, false}) {
    for (int axis = shape.size() - 1; axis >= 0; --axis) {
      if (has(mask, axis) != along_line) continue;
      strides[axis] = stride;
      stride *= shape[axis];
    }
  }
  return strides;
}

void convert(const ConstView& from, const View& to, const Options& options) {
  // Over no axes each element is a row of its own. A product keeps the sign of a zero.
  reduce(from.dtype == to.dtype ? Op::kMax : Op::kProd, from, Dims{}, {&to, 1},
         {.stream = options.stream, .threads = options.threads});
}

Array converted(const Array& field, DType type) {
  if (field.view().dtype == type) return field;
  Array result(type, field.view().shape);
  convert(field, result);
  return result;
}

Array fold(Op op, const Array& first, const Array& second, Options options) {
  const View& like = first.view();
  const Array both(like.dtype, {2, like.shape[0], like.shape[1]});
  std::memcpy(both.view().data, like.data, bytes_in(like));
  std::memcpy(second_half(both).data, second.view().data, bytes_in(like));
  Array result(like.dtype, like.shape);
  options.invariant = true;
  reduce(op, both, 0, {&result.view(), 1}, options);
  return result;
}

Rows::Rows(const ConstView& view, std::uint64_t mask, const Options& options)
    : view_(view),
      mask_(mask),
      options_{.stream = options.stream,
               .invariant = options.invariant,
               .threads = options.threads,
               .tuning = options.tuning} {}

Rows::Rows(const Temporary& matrix, const Options& options)
    : view_(matrix.view()), mask_(kAlongLines), options_(options), owned_(matrix) {}

std::int64_t Rows::length() const { return element_count(with_extent(view_.shape, ~mask_, 1)); }

bool Rows::has_one_axis() const { return std::has_single_bit(mask_); }

Temporary Rows::temporary(DType type, const Dims& shape) const {
  return {type, shape, view_.device, options_.stream};
}

Temporary Rows::upload(const ConstView& field) const {
  Temporary copy = temporary(field.dtype, result_shape(Op::kSum, view_.shape, axes()));
  copy_bytes(copy.view().data, view_.device, field.data, field.device, bytes_in(field),
             options_.stream);
  return copy;
}

Fields Rows::reduce(Op op, std::optional<DType> type, Options parameters) const {
  parameters.stream = options_.stream;
  parameters.invariant = options_.invariant;
  parameters.threads = options_.threads;
  parameters.tuning = options_.tuning;
  std::optional<Temporary> tokens;
  if (parameters.tokens) parameters.tokens = tokens.emplace(upload(*parameters.tokens)).view();

  const std::int64_t width = op == Op::kTopk ? parameters.k : 1;
  Fields fields;
  std::vector<Temporary> on_card;
  std::vector<View> outputs;
  for (const OutputInfo& output : info_of(op).outputs) {
    const DType usual = default_result_type(op, view_.dtype, static_cast<int>(fields.size()));
    const bool chosen = output.rule == ResultRule::kWidened || output.rule == ResultRule::kFloating;
    View matrix = fields.emplace_back(chosen ? type.value_or(usual) : usual, Dims{count(), width});
    if (view_.device.is_cuda()) {
      matrix = on_card.emplace_back(temporary(matrix.dtype, matrix.shape)).view();
    }
    outputs.push_back(spread(matrix, with_extent(view_.shape, mask_, width), mask_));
  }
  warpfold::reduce(op, view_, axes(), outputs, parameters);
  for (std::size_t number = 0; number < on_card.size(); ++number) {
    const View& field = fields[number].view();
    copy_bytes(field.data, field.device, outputs[number].data, view_.device, bytes_in(field),
               options_.stream);
  }
  return fields;
}

Rows Rows::copy(DType type) const {
  const Temporary matrix = temporary(type, {count(), length()});
  convert(view_, spread(matrix.view(), view_.shape, mask_), options_);
  return {matrix, options_};
}

Rows Rows::combine(std::optional<Op> first, Op second, const Array& field) const {
  // The two operands are laid out as the halves of one array, whose first axis is then reduced.
  const DType type = field.view().dtype;
  const Temporary both = temporary(type, {2, count(), length()});
  const View elements = spread(both.view(), view_.shape, mask_);
  Options options{.stream = options_.stream, .threads = options_.threads};
  if (first) {
    Options safely = options_;
    safely.safe = true;
    warpfold::reduce(*first, view_, axes(), {&elements, 1}, safely);
  } else {
    convert(view_, elements, options);
  }
  const Temporary entries = upload(field);
  const Dims shape{count(), length()};
  convert({entries.view().data, type, shape, {1, 0}, view_.device},
          spread(second_half(both.view()), shape, kAlongLines), options);

  const Temporary matrix = temporary(type, shape);
  warpfold::reduce(second, both.view(), 0, {&matrix.view(), 1}, options);
  return {matrix, options_};
}

void Rows::write_to(const View& output, std::uint64_t mask) const {
  convert({view_.data, view_.dtype, output.shape, spread_strides(output.shape, mask), view_.device},
          output, options_);
}

}  // namespace warpfold::partial
