// Shares the rows between threads, and moves elements in and results out at any strides.
#include "tensor/cpu/sort/backend.hpp"

#include <atomic>
#include <cstring>
#include <limits>

#include "base/math.hpp"
#include "base/text.hpp"
#include "tensor/cpu/backend.hpp"
#include "tensor/cpu/sort/parts.hpp"
#include "tensor/cpu/sort/row.hpp"

namespace warpfold::cpu::sorting {
namespace {

// Interleaved rows are transposed a cache line's worth at a time, within this much memory.
constexpr std::int64_t kTileRows = 16;
constexpr std::int64_t kMostTileBytes = 16 << 20;
// A top-k by blocks takes about this many times less for an element than a sort does.
constexpr std::int64_t kBlocksDiscount = 4;

struct Plan {
  Target target;
  Method method;
  std::int64_t width;  // Rows in a tile: neighbours along the innermost kept axis.
  std::int64_t tiles;
  int threads;
  bool splits_rows;  // All threads work on one row at a time.
};

Plan make_plan(const Problem& problem, const Options& options) {
  Plan plan{active_target(), method_for(problem.reduced_count, problem.k), 1, 0, 1, false};
  const std::int64_t discount = plan.method == Method::kBlocks ? kBlocksDiscount : 1;
  const std::int64_t row_work = problem.reduced_count / discount;
  plan.threads = useful_threads(problem.output_count * row_work, kMaxThreads);
  if (plan.threads > 1) {
    plan.threads =
        std::min(plan.threads, options.threads > 0 ? options.threads : default_thread_count());
  }

  const KeptDim& inner = problem.kept.back();
  if (problem.reduced_count <= kMostRanked && inner.extent >= kTileRows && !problem.lengths) {
    plan.method = Method::kRanks;
  }
  const std::int64_t row_bytes =
      problem.reduced_count * size_of(problem.input_type) + problem.k * 16;
  plan.width = std::clamp<std::int64_t>(
      std::min(kMostTileBytes / row_bytes, problem.output_count / plan.threads), 1,
      std::min(plan.method == Method::kRanks ? kRankedRows : kTileRows, inner.extent));
  plan.tiles = problem.output_count / inner.extent * ceil_div(inner.extent, plan.width);
  const int row_threads = useful_threads(row_work, plan.threads);
  plan.splits_rows = row_threads > problem.output_count;
  if (plan.splits_rows) plan.threads = row_threads;
  return plan;
}

// What stands in the places beyond a row's length.
template <class T>
T last_value(bool descending) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if constexpr (std::is_integral_v<T>) {
    return descending ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(descending ? -kInfinity : kInfinity);
  } else {
    return T::from(descending ? -kInfinity : kInfinity);
  }
}

template <class Bits, bool kIsBool = false>
void take(Row row, const std::int64_t* indices, std::int64_t count, std::byte* values) {
  constexpr std::int64_t kBytes = sizeof(Bits);
  for (std::int64_t i = 0; i < count; ++i) {
    Bits bits;
    std::memcpy(&bits, row.data + indices[i] * row.along.stride * kBytes, kBytes);
    if constexpr (kIsBool) bits = bits != 0;
    std::memcpy(values + i * kBytes, &bits, kBytes);
  }
}

using Take = decltype(take<std::uint8_t>);

Take* take_for(DType type) {
  if (type == DType::kBool) return take<std::uint8_t, true>;
  if (size_of(type) == 1) return take<std::uint8_t>;
  if (size_of(type) == 2) return take<std::uint16_t>;
  return size_of(type) == 4 ? take<std::uint32_t> : take<std::uint64_t>;
}

// One output, seen as dense rows. Where it has none, a tile is staged and then moved into place.
class Output {
 public:
  Output(const Problem& problem, Target target, std::byte* data, int element_bytes)
      : data_(data),
        element_bytes_(element_bytes),
        along_{problem.k, problem.reduced[0].index_stride},
        row_stride_(problem.kept.back().output_stride),
        transpose_(gather_for(target, element_bytes)) {}

  explicit operator bool() const { return data_ != nullptr; }

  void begin_tile(std::int64_t offset, std::int64_t rows) {
    if (data_ == nullptr) return;
    tile_ = data_ + offset * element_bytes_;
    rows_ = rows;
    if (along_.stride != 1) staged_ = buffer_.reserve(rows * along_.extent * element_bytes_);
  }

  std::byte* row(std::int64_t number) const {
    return staged_ != nullptr ? staged_ + number * along_.extent * element_bytes_ : target(number);
  }

  void end_tile() const {
    if (staged_ == nullptr) return;
    if (row_stride_ == 1 && rows_ > 1) {
      return transpose_(staged_, {along_.extent, 1}, {rows_, along_.extent}, tile_,
                        along_.stride * element_bytes_);
    }
    for (std::int64_t i = 0; i < rows_; ++i) scatter(row(i), element_bytes_, along_, target(i));
  }

 private:
  std::byte* target(std::int64_t number) const {
    return tile_ + number * row_stride_ * element_bytes_;
  }

  std::byte* data_;
  int element_bytes_;
  Span along_;
  std::int64_t row_stride_;
  Gather* transpose_;
  Buffer<std::byte> buffer_;
  std::byte* tile_ = nullptr;
  std::byte* staged_ = nullptr;
  std::int64_t rows_ = 0;
};

template <class Key>
class TileSorter {
 public:
  TileSorter(const Problem& problem, const Plan& plan)
      : problem_(problem),
        plan_(plan),
        element_bytes_(size_of(problem.input_type)),
        row_threads_(plan.splits_rows ? plan.threads : 1),
        take_(take_for(problem.input_type)),
        sorter_(problem, plan.target, row_threads_),
        values_(problem, plan.target, problem.op == Op::kArgsort ? nullptr : problem.outputs[0],
                element_bytes_),
        indices_(problem, plan.target, problem.outputs[problem.op == Op::kArgsort ? 0 : 1], 8) {}

  void sort(std::int64_t tile) {
    const KeptDim& inner = problem_.kept.back();
    const std::int64_t tiles_per_line = ceil_div(inner.extent, plan_.width);
    const std::int64_t first = tile % tiles_per_line * plan_.width;
    const std::int64_t rows = std::min(plan_.width, inner.extent - first);
    std::int64_t input_offset = first * inner.stride;
    std::int64_t output_offset = first * inner.output_stride;
    std::int64_t row_number = first * inner.row_stride;
    std::int64_t line = tile / tiles_per_line;
    for (int axis = problem_.kept.size() - 2; axis >= 0; --axis) {
      const KeptDim& dim = problem_.kept[axis];
      input_offset += line % dim.extent * dim.stride;
      output_offset += line % dim.extent * dim.output_stride;
      row_number += line % dim.extent * dim.row_stride;
      line /= dim.extent;
    }

    const Row row{problem_.input + input_offset * element_bytes_,
                  {problem_.reduced_count, problem_.reduced[0].stride}};
    values_.begin_tile(output_offset, rows);
    indices_.begin_tile(output_offset, rows);
    if (plan_.method == Method::kRanks) {
      sort_together(row, rows);
    } else {
      sort_each(row, rows, row_number);
    }
    values_.end_tile();
    indices_.end_tile();
  }

 private:
  void sort_together(const Row& row, std::int64_t rows) {
    const std::int64_t stride = problem_.kept.back().stride;
    const std::int64_t* order = sorter_.order_together(row, {rows, stride});
    for (std::int64_t i = 0; i < rows; ++i) {
      write({row.data + i * stride * element_bytes_, row.along}, i, order + i * row.along.extent, 0,
            problem_.k);
    }
  }

  void sort_each(Row row, std::int64_t rows, std::int64_t row_number) {
    const KeptDim& inner = problem_.kept.back();
    std::int64_t pitch_bytes = inner.stride * element_bytes_;
    if (row.along.stride != 1 && rows > 1) {
      pitch_bytes = row.along.extent * element_bytes_;
      std::byte* dense = elements_.reserve(rows * pitch_bytes);
      gather_for(plan_.target, element_bytes_)(row.data, {rows, inner.stride}, row.along, dense,
                                               pitch_bytes);
      row = {dense, {row.along.extent, 1}};
    }
    for (std::int64_t i = 0; i < rows; ++i) {
      if (problem_.lengths) row.along.extent = problem_.lengths[row_number + i * inner.row_stride];
      sort_row({row.data + i * pitch_bytes, row.along}, i);
    }
  }

  void sort_row(const Row& row, std::int64_t number) {
    if (!indices_) return sorter_.sort_values(row, values_.row(number));
    const std::int64_t count = std::min(problem_.k, row.along.extent);
    if (count < problem_.k) pad_row(count, number);
    if (count == 0) return;
    const std::int64_t* order = sorter_.first(row, count);
    const int threads = useful_threads(count, row_threads_);
    for_each_part(count, threads, threads,
                  [&](auto, auto first, auto end) { write(row, number, order, first, end); });
  }

  void write(const Row& row, std::int64_t number, const std::int64_t* order, std::int64_t first,
             std::int64_t end) const {
    if (indices_) std::memcpy(indices_.row(number) + first * 8, order + first, (end - first) * 8);
    if (!values_) return;
    take_(row, order + first, end - first, values_.row(number) + first * element_bytes_);
  }

  void pad_row(std::int64_t count, std::int64_t number) {
    std::memset(indices_.row(number) + count * 8, 0xff, (problem_.k - count) * 8);
    visit_dtype(problem_.input_type, [&]<class T>(std::type_identity<T>) {
      const T value = last_value<T>(problem_.descending);
      for (std::int64_t i = count; i < problem_.k; ++i) {
        std::memcpy(values_.row(number) + i * sizeof(T), &value, sizeof(T));
      }
    });
  }

  const Problem& problem_;
  const Plan& plan_;
  int element_bytes_;
  int row_threads_;
  Take* take_;
  RowSorter<Key> sorter_;
  Buffer<std::byte> elements_;
  Output values_;
  Output indices_;
};

template <class Key>
void sort_tiles(const Problem& problem, const Plan& plan) {
  const int workers = plan.splits_rows ? 1 : plan.threads;
  const std::int64_t batch = ceil_div(plan.tiles, std::int64_t{workers} * kTasksPerThread);
  std::atomic<std::int64_t> next = 0;
  for_each_part(workers, workers, workers, [&](auto...) {
    TileSorter<Key> sorter(problem, plan);
    for (std::int64_t first = 0; (first = next.fetch_add(batch)) < plan.tiles;) {
      const std::int64_t end = std::min(first + batch, plan.tiles);
      for (std::int64_t tile = first; tile < end; ++tile) sorter.sort(tile);
    }
  });
}

struct MethodWords {
  std::string_view name;
  std::string_view reason;
};

// In the order of the enumeration.
constexpr MethodWords kMethodWords[] = {
    {"ranks", "rows are very short, so each gets a lane and all its pairs are compared"},
    {"network", "a row is short enough for a sorting network in the L1 cache"},
    {"radix", "rows are long, so they are cut into buckets that a network can sort"},
    {"threshold", "k is a small part of a row, so only elements that pass a threshold are sorted"},
    {"blocks", "k is a tiny part of a row, so one read finds the k blocks that hold the result"},
};

}  // namespace

void run(const Problem& problem, const Options& options) {
  const Plan plan = make_plan(problem, options);
  if (size_of(problem.input_type) == 8) return sort_tiles<std::int64_t>(problem, plan);
  sort_tiles<std::int32_t>(problem, plan);
}

Explanation explain(const Problem& problem, const Options& options) {
  const Plan plan = make_plan(problem, options);
  const MethodWords& words = kMethodWords[static_cast<std::size_t>(plan.method)];
  Explanation explanation;
  explanation.device = concat("cpu (", simd_target(), ")");
  explanation.method = words.name;
  explanation.reason =
      concat(words.reason, "; ", plan.threads, plan.threads == 1 ? " thread" : " threads");
  if (plan.splits_rows) explanation.reason += concat(", each row in ", plan.threads, " parts");

  std::int64_t keys = problem.reduced_count;
  if (plan.method == Method::kBlocks) {
    const std::int64_t block = block_for(keys, problem.k);
    keys = std::max(keys / block, problem.k * block);
    explanation.read_bytes = problem.output_count * problem.k * block * size_of(problem.input_type);
  }
  const std::int64_t key_bytes = std::max(size_of(problem.input_type), 4);
  const std::int64_t sorted = plan.method == Method::kRadix ? keys : std::min(keys, 2 * problem.k);
  explanation.scratch_bytes =
      (plan.splits_rows ? 1 : plan.threads) *
      (keys * key_bytes + sorted * (key_bytes + (problem.op == Op::kSort ? 0 : 8)));
  return explanation;
}

}  // namespace warpfold::cpu::sorting
