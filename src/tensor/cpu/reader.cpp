#include "tensor/cpu/reader.hpp"

#include <algorithm>

#include "tensor/cpu/positions.hpp"

namespace warpfold::cpu {
namespace {

std::int64_t gathered_lines(const Plan& plan) {
  if (plan.loop == Loop::kRows) return plan.reads_rows_in_place() ? 0 : 1;
  if (plan.loop == Loop::kColumns) return Columns::kMostFetched;
  return plan.loop == Loop::kFewColumns ? plan.width : plan.problem.reduced_count;
}

}  // namespace

Reader::Reader(const Plan& plan, Arena& arena)
    : plan_(plan),
      problem_(plan.problem),
      element_bytes_(size_of(problem_.input_type)),
      loop_(plan.loop) {
  const KernelTraits& traits = plan.kernel->traits;
  const bool columns = plan.uses_columns() || problem_.lengths;
  const std::int64_t length =
      std::max(columns ? plan.padded_width() : 0,
               plan.uses_columns() ? 0 : std::min(plan.block, problem_.reduced_count));
  // With lengths, a short row is a column.
  const std::int64_t short_pitch_bytes = pitch_for(plan.padded_width() * element_bytes_);
  gathered_pitch_bytes_ = problem_.lengths ? short_pitch_bytes : pitch_for(length * element_bytes_);
  converted_pitch_bytes_ = plan.casts[0] == nullptr ? 0 : pitch_for(length * 8);
  // The first converted line holds what lies between two casts.
  const auto pieces =
      arena.divide({std::max(gathered_lines(plan) * pitch_for(length * element_bytes_),
                             problem_.lengths ? traits.short_count * short_pitch_bytes : 0),
                    (1 + (columns ? kMostFetched : 1)) * converted_pitch_bytes_,
                    columns ? plan.padded_width() * traits.scratch_bytes : 0});
  gathered_ = pieces[0];
  converted_ = pieces[1];
  scratch = pieces[2];
}

void Reader::reduce_block(const Tile& tile, std::int64_t block, States states) {
  open(tile, block);
  if (loop_ == Loop::kColumns || loop_ == Loop::kShortRows) {
    return plan_.kernel->columns(*this, states);
  }
  const Kernel& kernel = *plan_.kernel;
  const std::int64_t outputs = tile.width;
  if (!is_in_place()) {
    for (std::int64_t output = 0; output < outputs; ++output)
      kernel.row(row(output), states, output);
    return;
  }
  // Rows may be short enough for the cost of finding each one to show.
  const std::int64_t row_bytes = plan_.tiled().stride * element_bytes_;
  Row current = row(0);
  for (std::int64_t output = 0; output < outputs; ++output) {
    kernel.row(current, states, output);
    current.data = beyond(current.data, row_bytes);
    current.next = beyond(current.next, row_bytes);
  }
}

void Reader::open(const Tile& tile, std::int64_t block) {
  tile_ = tile;
  first = block * plan_.block;
  count = std::min(plan_.block, tile.count - first);
  is_short = tile.count <= plan_.kernel->traits.short_count;
  loop_ = is_short && problem_.lengths ? Loop::kShortRows : plan_.loop;
  if (loop_ == Loop::kRows) return open_rows();
  if (loop_ != Loop::kColumns) gather_tile();
  if (loop_ != Loop::kFewColumns) return open_columns();
  next_offset_bytes_ = place_of(problem_, first + count).offset * element_bytes_;
}

void Reader::open_rows() {
  const Place place = place_of(problem_, first);
  is_dense_ = problem_.reduced.back().stride == 1 && place.run >= count;
  block_offset_bytes_ = place.offset * element_bytes_;
  const bool has_more = first + count < tile_.count;
  next_offset_bytes_ =
      (has_more ? place_of(problem_, first + count).offset : plan_.tiled().stride) * element_bytes_;
}

bool Reader::is_in_place() const {
  return loop_ == Loop::kRows && is_dense_ && plan_.casts[0] == nullptr;
}

Row Reader::row(std::int64_t output) {
  if (loop_ == Loop::kFewColumns) {
    return {problem_, converted(gathered_ + output * gathered_pitch_bytes_, count, 0), first, count,
            beyond(tile_.input, next_offset_bytes_ + output * count * element_bytes_)};
  }
  const std::byte* origin = tile_.input + output * plan_.tiled().stride * element_bytes_;
  const std::byte* data = is_dense_ ? origin + block_offset_bytes_ : gather_row(origin);
  // While a kernel works on a buffer the memory would be idle, so it fetches the next block.
  const std::byte* next = is_in_place() ? beyond(data, plan_.kernel->traits.prefetch_bytes)
                                        : beyond(origin, next_offset_bytes_);
  return {problem_, converted(data, count, 0), first, count, next};
}

const std::byte* Reader::gather_row(const std::byte* origin) {
  const int rank = problem_.reduced.size();
  const ReducedDim& inner = problem_.reduced.back();
  for (std::int64_t done = 0; done < count;) {
    const Place place = place_of(problem_, first + done);
    const Span along{std::min(place.run, count - done), inner.stride};
    Span runs{1, 0};
    if (rank > 1 && along.extent == inner.extent) {  // Whole runs are taken many at a time.
      const ReducedDim& outer = problem_.reduced[rank - 2];
      const std::int64_t left = outer.extent - (first + done) / inner.extent % outer.extent;
      runs = {std::min(left, (count - done) / inner.extent), outer.stride};
    }
    plan_.gather(origin + place.offset * element_bytes_, runs, along,
                 gathered_ + done * element_bytes_, along.extent * element_bytes_);
    done += runs.extent * along.extent;
  }
  return gathered_;
}

// Makes a line of each position for short rows, and of each output for few columns.
void Reader::gather_tile() {
  const Span outputs{tile_.width, plan_.tiled().stride};
  for (std::int64_t done = 0; done < count;) {
    const Place place = place_of(problem_, first + done);
    const Span run{std::min(place.run, count - done), problem_.reduced.back().stride};
    const std::byte* source = tile_.input + place.offset * element_bytes_;
    const std::int64_t pitch = gathered_pitch_bytes_;
    if (loop_ == Loop::kShortRows) {
      plan_.gather(source, run, outputs, gathered_ + done * pitch, pitch);
    } else {
      plan_.gather(source, outputs, run, gathered_ + done * element_bytes_, pitch);
    }
    done += run.extent;
  }
}

void Reader::open_columns() {
  width = std::max<std::int64_t>(tile_.width, plan_.kernel->traits.lanes);
  even_lines_ = nullptr;
  if (plan_.casts[0] == nullptr && loop_ == Loop::kShortRows) {
    even_lines_ = gathered_;
    even_pitch_bytes_ = gathered_pitch_bytes_;
  } else if (plan_.casts[0] == nullptr && has_dense_lines() && problem_.reduced.size() == 1) {
    even_pitch_bytes_ = problem_.reduced.back().stride * element_bytes_;
    even_lines_ = tile_.input + first * even_pitch_bytes_;
  }
}

bool Reader::has_dense_lines() const { return plan_.tiled().stride == 1 && tile_.width == width; }

int Reader::fetch(std::int64_t start, std::int64_t step, Lines& lines) {
  int fetched = 0;
  if (even_lines_ != nullptr) {
    const std::byte* const origin = even_lines_;
    const std::int64_t pitch_bytes = even_pitch_bytes_;
    for (std::int64_t at = start; at < count && fetched < kMostFetched; at += step) {
      lines[fetched++] = origin + at * pitch_bytes;
    }
    return fetched;
  }
  for (std::int64_t at = start; at < count && fetched < kMostFetched; at += step, ++fetched) {
    const std::byte* line = nullptr;
    if (loop_ == Loop::kShortRows) {
      line = gathered_ + at * gathered_pitch_bytes_;
    } else {
      line = tile_.input + place_of(problem_, first + at).offset * element_bytes_;
      if (!has_dense_lines()) {
        std::byte* buffer = gathered_ + fetched * gathered_pitch_bytes_;
        plan_.gather(line, {1, 0}, {tile_.width, plan_.tiled().stride}, buffer, 0);
        line = buffer;
      }
    }
    lines[fetched] = converted(line, tile_.width, fetched);
  }
  return fetched;
}

const std::byte* Reader::converted(const std::byte* elements, std::int64_t length, int line) {
  const auto [cast, second_cast] = plan_.casts;
  if (cast == nullptr) return elements;
  std::byte* buffer = converted_ + (1 + line) * converted_pitch_bytes_;
  if (second_cast == nullptr) {
    cast(elements, length, buffer);
  } else {
    cast(elements, length, converted_);
    second_cast(converted_, length, buffer);
  }
  return buffer;
}

}  // namespace warpfold::cpu
