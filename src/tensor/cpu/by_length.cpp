#include "tensor/cpu/by_length.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <vector>

#include "base/parallel_for.hpp"
#include "tensor/cpu/arena.hpp"
#include "tensor/cpu/execute.hpp"

namespace warpfold::cpu {
namespace {

// A longer row repays the fixed cost of going alone.
constexpr std::int64_t kLongestRow = 128;
// With fewer rows for each possible length, planning the groups costs more than it saves.
constexpr std::int64_t kFewestRowsPerLength = 4;
// A task groups this many neighbouring rows, so that its scattered reads stay in the cache.
constexpr std::int64_t kRowsPerTask = 4096;
// The rows that are copied and reduced at a time.
constexpr std::int64_t kRowsPerGroup = 256;

// Offsets count elements.
struct RowPlace {
  std::int64_t input;
  std::int64_t output;
  std::int64_t row;
  std::int64_t length;
};

void find_rows(const Problem& problem, std::int64_t first, std::span<RowPlace> rows) {
  const std::int64_t count = std::ssize(rows);
  const KeptDim& inner = problem.kept.back();
  for (std::int64_t done = 0; done < count;) {
    RowPlace place{};
    std::int64_t number = first + done;
    const std::int64_t end = std::min(count, done + inner.extent - number % inner.extent);
    for (int axis = problem.kept.size() - 1; axis >= 0; --axis) {
      const KeptDim& dim = problem.kept[axis];
      place.input += number % dim.extent * dim.stride;
      place.output += number % dim.extent * dim.output_stride;
      place.row += number % dim.extent * dim.row_stride;
      number /= dim.extent;
    }
    for (; done < end; ++done) {
      // Lengths have been checked, but another thread of the caller's could have changed them.
      const auto length =
          std::clamp<std::int64_t>(problem.lengths[place.row], 0, problem.reduced_count);
      rows[done] = {place.input, place.output, place.row, length};
      place.input += inner.stride;
      place.output += inner.output_stride;
      place.row += inner.row_stride;
    }
  }
}

void sort_by_length(std::span<const RowPlace> rows, std::span<RowPlace> sorted) {
  std::array<std::size_t, kLongestRow + 2> starts{};
  for (const RowPlace& row : rows) ++starts[row.length + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (const RowPlace& row : rows) sorted[starts[row.length]++] = row;
}

// What one thread needs for one task.
class Grouper {
 public:
  Grouper(const Plan& plan, const Options& options, void (*run)(const Problem&, const Options&))
      : plan_(plan), problem_(plan.problem), options_(options), run_(run) {
    options_.threads = 1;
    const std::int64_t results = problem_.broadcasts() ? problem_.reduced_count : kMaxOutputs;
    thread_local Arena arena;
    const auto pieces =
        arena.divide({kRowsPerGroup * problem_.reduced_count * size_of(problem_.input_type),
                      kRowsPerGroup * results * 8, kRowsPerGroup * 8});
    elements_ = pieces[0];
    results_ = pieces[1];
    tokens_ = pieces[2];
  }

  // The rows have one length.
  void process(std::span<const RowPlace> rows) {
    const std::int64_t length = rows.front().length;
    const int bytes = size_of(problem_.input_type);
    for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
      const std::byte* const from = problem_.input + rows[i].input * bytes;
      std::byte* const to = elements_ + i * length * bytes;
      if (problem_.reduced[0].stride == 1) {
        std::memcpy(to, from, length * bytes);
      } else if (length > 0) {
        plan_.gather(from, {1, 0}, {length, problem_.reduced[0].stride}, to, 0);
      }
      if (problem_.tokens) {
        const std::int64_t token = problem_.tokens[rows[i].row];
        std::memcpy(tokens_ + i * 8, &token, 8);
      }
    }
    if (problem_.broadcasts()) return normalise(rows, length);
    reduce(rows, length);
  }

 private:
  Problem dense_problem(std::int64_t rows, std::int64_t length, std::int64_t output_stride) const {
    Problem group = problem_;
    group.input = elements_;
    for (std::size_t i = 0; i < info_of(group.op).outputs.size(); ++i) {
      group.outputs.at(i) = results_ + i * kRowsPerGroup * 8;
    }
    group.kept = {{rows, length, output_stride, 1}};
    group.reduced = {{length, 1, 1}};
    group.output_count = rows;
    group.reduced_count = length;
    group.lengths = {};
    if (group.tokens) group.tokens = {tokens_, true};
    return group;
  }

  void reduce(std::span<const RowPlace> rows, std::int64_t length) const {
    // Empty rows all have one result, which only a problem with lengths knows.
    static constexpr std::array<std::byte, 8> kZero{};
    Problem group = dense_problem(length == 0 ? 1 : std::ssize(rows), length, 1);
    if (length == 0) group.lengths = {kZero.data(), true};
    run_(group, options_);
    for (int number = 0; number < std::ssize(info_of(group.op).outputs); ++number) {
      visit_dtype(output_type(problem_, number), [&]<class T>(std::type_identity<T>) {
        constexpr std::int64_t kBytes = sizeof(T);
        std::byte* const output = problem_.outputs.at(number);
        const std::byte* result = group.outputs.at(number);
        for (const RowPlace& row : rows) {
          std::memcpy(output + row.output * kBytes, result, kBytes);
          if (length > 0) result += kBytes;
        }
      });
    }
  }

  // The results are laid out as whole rows, over what belongs beyond the length.
  void normalise(std::span<const RowPlace> rows, std::int64_t length) const {
    const std::int64_t extent = problem_.reduced_count;
    const int bytes = size_of(problem_.result_type);
    const double beyond =
        problem_.op == Op::kLogSoftmax ? -std::numeric_limits<double>::infinity() : 0;
    cast_between(plan_.target, DType::kFloat64, problem_.result_type)(
        reinterpret_cast<const std::byte*>(&beyond), 1, results_);
    const std::int64_t total = std::ssize(rows) * extent * bytes;
    for (std::int64_t done = bytes; done < total; done *= 2) {
      std::memcpy(results_ + done, results_, std::min(done, total - done));
    }
    if (length > 0) run_(dense_problem(std::ssize(rows), length, extent), options_);
    const Span along{extent, problem_.reduced[0].index_stride};
    for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
      const std::byte* const from = results_ + i * extent * bytes;
      std::byte* const to = problem_.outputs[0] + rows[i].output * bytes;
      if (along.stride == 1) {
        std::memcpy(to, from, extent * bytes);
      } else {
        scatter(from, bytes, along, to);
      }
    }
  }

  const Plan& plan_;
  const Problem& problem_;
  Options options_;
  void (*run_)(const Problem&, const Options&);
  std::byte* elements_;
  std::byte* results_;
  std::byte* tokens_;
};

}  // namespace

bool groups_by_length(const Problem& problem) {
  return problem.lengths && problem.reduced_count > 0 && problem.reduced_count <= kLongestRow &&
         problem.output_count >= kFewestRowsPerLength * (problem.reduced_count + 1);
}

void execute_by_length(const Plan& plan, const Options& options,
                       void (*run)(const Problem&, const Options&)) {
  const std::int64_t count = plan.problem.output_count;
  const std::int64_t task_rows = std::min(kRowsPerTask, ceil_div(count, plan.threads));
  parallel_for(ceil_div(count, task_rows), plan.threads, [&](std::int64_t task) {
    const std::int64_t first = task * task_rows;
    const auto size = static_cast<std::size_t>(std::min(task_rows, count - first));
    thread_local std::vector<RowPlace> places(2 * kRowsPerTask);
    const std::span found(places.data(), size);
    const std::span rows(places.data() + size, size);
    find_rows(plan.problem, first, found);
    sort_by_length(found, rows);
    Grouper grouper(plan, options, run);
    for (auto start = rows.begin(); start != rows.end();) {
      const auto limit = start + std::min<std::int64_t>(kRowsPerGroup, rows.end() - start);
      const auto end = std::ranges::upper_bound(start, limit, start->length, {}, &RowPlace::length);
      grouper.process({start, end});
      start = end;
    }
  });
}

}  // namespace warpfold::cpu
