// States that hold the best elements so far, and their indices.
#include <algorithm>

#include "tensor/partial/method.hpp"

namespace warpfold::partial {
namespace selecting {
namespace {

enum Field : std::uint8_t { kValues, kIndices };

std::vector<DType> field_types(const Job& job) { return {job.input, DType::kInt64}; }

// The best of each row and their indices. Where there is nothing but NaN to skip, the index is -1.
Fields reduce(const Job& job, const Rows& rows, std::int64_t /*start*/ = 0) {
  switch (job.op) {
    case Op::kTopk:
      return rows.reduce(
          job.op, {},
          {.k = std::min(job.options.k, rows.length()), .largest = job.options.largest});
    case Op::kNanargmax:
      return {rows.reduce(Op::kNanmax).front(), rows.reduce(job.op).front()};
    case Op::kNanargmin:
      return {rows.reduce(Op::kNanmin).front(), rows.reduce(job.op).front()};
    case Op::kArgmax:
    case Op::kMaxWithIndex:
      return rows.reduce(Op::kMaxWithIndex);
    default:
      return rows.reduce(Op::kMinWithIndex);
  }
}

Array side_by_side(const View& left, const View& right) {
  Array both(left.dtype, {left.shape[0], left.shape[1] + right.shape[1]});
  View part = both;
  part.shape = left.shape;
  convert(left, part);
  part.data = static_cast<std::byte*>(part.data) + left.shape[1] * size_of(left.dtype);
  part.shape = right.shape;
  convert(right, part);
  return both;
}

// Among equal candidates the earlier shard's come first, so the lowest index still wins a tie.
Fields merge(const Job& job, const State& first, const State& second) {
  const Array candidates = side_by_side(first.fields[kValues], second.fields[kValues]);
  Fields best = reduce(job, Rows(candidates, 0b10, {.threads = job.options.threads}));

  const std::int64_t left_width = first.fields[kValues].view().shape[1];
  const std::int64_t right_width = second.fields[kValues].view().shape[1];
  const std::int64_t width = best[kValues].view().shape[1];
  const auto left = first.fields[kIndices].elements<std::int64_t>();
  const auto right = second.fields[kIndices].elements<std::int64_t>();
  const auto indices = best[kIndices].elements<std::int64_t>();
  for (std::int64_t place = 0; place < std::ssize(indices); ++place) {
    const std::int64_t row = place / width;
    std::int64_t& index = indices[place];
    if (index >= left_width) {
      index = first.count + right[row * right_width + index - left_width];
    } else if (index >= 0) {
      index = left[row * left_width + index];
    }
  }
  return best;
}

Fields finish(const Job& job, const State& whole) {
  return info_of(job.op).outputs.size() == 1 ? Fields{whole.fields[kIndices]} : whole.fields;
}

}  // namespace
}  // namespace selecting

const Method kSelecting{selecting::field_types, selecting::reduce, selecting::merge,
                        selecting::finish};

}  // namespace warpfold::partial
