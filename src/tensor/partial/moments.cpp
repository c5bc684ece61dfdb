// States that hold a count, a mean and the sum of the squared deviations from it.
#include <algorithm>
#include <cmath>
#include <limits>

#include "tensor/partial/method.hpp"

namespace warpfold::partial {
namespace moments {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// The last four are describe's alone.
enum Field : std::uint8_t { kCount, kMean, kRest, kSquares, kMin, kMax, kNans, kInfinities };

// The outputs of describe.
enum Described : std::uint8_t { kAll, kLeast, kMost, kAverage, kDeviation, kNotNumbers, kInfinite };

struct Moments {
  double count;
  double mean;
  double rest;  // What rounding took from the mean.
  double squares;
};

// The first four fields, row by row.
class Table {
 public:
  explicit Table(const Fields& fields)
      : count(fields[kCount].elements<double>()),
        mean(fields[kMean].elements<double>()),
        rest(fields[kRest].elements<double>()),
        squares(fields[kSquares].elements<double>()) {}

  std::size_t size() const { return count.size(); }
  Moments at(std::size_t row) const { return {count[row], mean[row], rest[row], squares[row]}; }
  void set(std::size_t row, const Moments& moments) const {
    count[row] = moments.count;
    mean[row] = moments.mean;
    rest[row] = moments.rest;
    squares[row] = moments.squares;
  }

  std::span<double> count, mean, rest, squares;
};

std::vector<DType> field_types(const Job& job) {
  std::vector<DType> types(kMin, DType::kFloat64);
  if (job.op == Op::kDescribe) {
    for (const DType type : {job.input, job.input, DType::kInt64, DType::kInt64}) {
      types.push_back(type);
    }
  }
  return types;
}

void subtract(std::span<double> counts, const Array& skipped) {
  const auto numbers = skipped.elements<std::int64_t>();
  for (std::size_t row = 0; row < counts.size(); ++row) {
    counts[row] -= static_cast<double>(numbers[row]);
  }
}

// Merging subtracts means, so where one dwarfs its row's spread, its rounding error would swamp the
// variance. The mean of the deviations from it gives back what was lost.
void recover_rests(const Job& job, const Rows& shard, const Table& table) {
  const bool precise =
      job.op == Op::kDescribe ? size_of(job.input) == 8 : job.real() == DType::kFloat64;
  const double safe_ratio = precise ? 0x1p4 : 0x1p26;
  const auto needs_rest = [&](std::size_t row) {
    const double deviation = std::sqrt(table.squares[row] / table.count[row]);
    return deviation > 0 && std::abs(table.mean[row]) > safe_ratio * deviation;
  };
  const Array shifts = new_fields(job, 1).front();
  bool needed = false;
  for (std::size_t row = 0; row < table.size(); ++row) {
    needed = needed || needs_rest(row);
    shifts.elements<double>()[row] = -table.mean[row];
  }
  if (!needed) return;

  const Rows deviations = shard.combine({}, Op::kSum, shifts);
  const Array rests = job.op == Op::kDescribe ? deviations.reduce(Op::kDescribe)[kAverage]
                                              : deviations.reduce(Op::kMean).front();
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (needs_rest(row)) table.rest[row] = rests.elements<double>()[row];
  }
}

Fields reduce(const Job& job, const Rows& shard, std::int64_t /*start*/) {
  Fields fields = new_fields(job, kMin);
  const auto counts = fields[kCount].elements<double>();
  std::ranges::fill(counts, static_cast<double>(shard.length()));
  if (job.op == Op::kMean || job.op == Op::kNanmean) {
    fields[kMean] = shard.reduce(job.op, DType::kFloat64).front();
    if (job.op == Op::kNanmean) subtract(counts, shard.reduce(Op::kDescribe)[kNotNumbers]);
    return fields;
  }

  if (job.op == Op::kDescribe) {
    const Fields found = shard.reduce(job.op);
    fields[kMean] = found[kAverage];
    fields[kSquares] = found[kDeviation];
    for (double& deviation : fields[kSquares].elements<double>()) deviation *= deviation;
    for (const int output : {kLeast, kMost, kNotNumbers, kInfinite})
      fields.push_back(found[output]);
    subtract(counts, fields[kNans]);
    subtract(counts, fields[kInfinities]);
  } else {
    const Fields found = shard.reduce(Op::kVarMean, DType::kFloat64);
    fields[kSquares] = found[0];
    fields[kMean] = found[1];
  }
  const Table table(fields);
  for (std::size_t row = 0; row < table.size(); ++row) table.squares[row] *= counts[row];
  recover_rests(job, shard, table);
  return fields;
}

// Moves the mean of the larger part. The range of long double holds any difference of two doubles.
Moments merged(Moments larger, Moments smaller) {
  if (larger.count < smaller.count) std::swap(larger, smaller);
  if (smaller.count == 0) return larger;
  const double count = larger.count + smaller.count;
  if (!std::isfinite(larger.mean) || !std::isfinite(smaller.mean)) {
    return {count, larger.mean + smaller.mean, 0, kNaN};
  }
  using Wide = long double;
  const Wide gap = (Wide{smaller.mean} - larger.mean) + (Wide{smaller.rest} - larger.rest);
  const Wide step = gap * smaller.count / count;
  const Wide shift = step + larger.rest;
  const auto mean = static_cast<double>(larger.mean + shift);
  return {count, mean, static_cast<double>((Wide{larger.mean} - mean) + shift),
          static_cast<double>(gap * step * larger.count + larger.squares + smaller.squares)};
}

Fields merge(const Job& job, const State& first, const State& second) {
  Fields fields = new_fields(job, kMin);
  const Table left(first.fields);
  const Table right(second.fields);
  const Table both(fields);
  for (std::size_t row = 0; row < both.size(); ++row) {
    both.set(row, merged(left.at(row), right.at(row)));
  }
  if (job.op == Op::kDescribe) {
    for (const Op op : {Op::kNanmin, Op::kNanmax, Op::kSum, Op::kSum}) {
      fields.push_back(fold(op, first.fields[fields.size()], second.fields[fields.size()]));
    }
  }
  return fields;
}

Fields finish(const Job& job, const State& whole) {
  const Table table(whole.fields);
  const Fields results = new_fields(job, 2);
  const auto spreads = results[0].elements<double>();
  const auto means = results[1].elements<double>();
  const bool takes_root = job.op == Op::kStd || job.op == Op::kDescribe;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const double divisor = std::max(table.count[row] - job.options.correction, 0.0);
    const double variance = table.squares[row] / divisor;
    spreads[row] = takes_root ? std::sqrt(variance) : variance;
    means[row] = table.mean[row] + table.rest[row];
  }
  if (job.op == Op::kVarMean) return results;
  if (job.op == Op::kMean || job.op == Op::kNanmean) return {results[1]};
  if (job.op != Op::kDescribe) return {results[0]};

  const Array counts(DType::kInt64, {job.rows(), 1});
  std::ranges::fill(counts.elements<std::int64_t>(), whole.count);
  const Fields& kept = whole.fields;
  return {counts, kept[kMin], kept[kMax], results[1], results[0], kept[kNans], kept[kInfinities]};
}

}  // namespace
}  // namespace moments

const Method kMoments{moments::field_types, moments::reduce, moments::merge, moments::finish};

}  // namespace warpfold::partial
