// PartialReduction: the checks, the states as bytes, and whatever is empty.
#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "tensor/check.hpp"
#include "tensor/partial/method.hpp"
#include "warpfold/error.hpp"
#include "warpfold/partial.hpp"

namespace warpfold {
namespace partial {

Fields new_fields(const Job& job, std::size_t count) {
  Fields fields;
  while (fields.size() < count) {
    std::ranges::fill(fields.emplace_back(DType::kFloat64, Dims{job.rows(), 1}).elements<double>(),
                      0);
  }
  return fields;
}

namespace {

using Bytes = std::span<const std::byte>;

const Method& method_of(Op op) {
  using enum Op;
  const auto is_among = [op](std::initializer_list<Op> ops) {
    return std::ranges::find(ops, op) != ops.end();
  };
  if (is_among({kSort, kArgsort, kSortWithIndex})) {
    throw ValueError(concat(info_of(op).name, ": a sort has no partial state; use topk, or bring ",
                            "each row together"));
  }
  if (is_among({kArgmax, kArgmin, kMaxWithIndex, kMinWithIndex, kNanargmax, kNanargmin, kTopk})) {
    return kSelecting;
  }
  if (is_among({kMean, kNanmean, kVar, kStd, kVarMean, kDescribe})) return kMoments;
  return is_among({kSoftmax, kLogSoftmax, kLogprobs}) ? kWeighing : kFolding;
}

std::string_view name(const Job& job) { return info_of(job.op).name; }

Dims axes_of(const Job& job) { return axes_in(job.mask); }

// Dense, and without memory.
std::vector<View> output_layouts(const Job& job, const Dims& shape, Device device = {}) {
  std::vector<View> outputs;
  for (const OutputInfo& output : info_of(job.op).outputs) {
    const auto number = static_cast<int>(outputs.size());
    const bool chosen = number == 0 || output.rule == ResultRule::kFloating;
    outputs.emplace_back(nullptr,
                         chosen ? job.result : default_result_type(job.op, job.input, number),
                         shape, contiguous_strides(shape), device);
  }
  return outputs;
}

// As for a whole tensor that is just long enough.
void check_job(const Job& job, const Options& options) {
  if (options.lengths) {
    throw ValueError(concat(name(job), ": shards take no lengths; leave them out"));
  }
  if (options.k < 0) throw ValueError(concat(name(job), ": k is ", options.k, "; use 0 or more"));
  const Dims shape = with_extent(job.shape, job.mask, std::max<std::int64_t>(options.k, 1));
  const Device device = options.tokens ? options.tokens->device : Device::cpu();
  const Dims result = result_shape(job.op, shape, axes_of(job), false, options.k);
  check_call(job.op, {nullptr, job.input, shape, contiguous_strides(shape), device}, axes_of(job),
             output_layouts(job, result, device), options);
}

std::vector<std::int64_t> fetch_tokens(const ConstView& tokens, Stream stream) {
  const std::int64_t count = element_count(tokens.shape);
  const Array copy(tokens.dtype, {count});
  copy_bytes(copy.view().data, Device::cpu(), tokens.data, tokens.device,
             count * size_of(tokens.dtype), stream);
  const Array wide = converted(copy, DType::kInt64);
  return {wide.elements<std::int64_t>().begin(), wide.elements<std::int64_t>().end()};
}

// The shard's rows, with their elements rounded to the result's type as `reduce` would.
Rows open_shard(const Job& job, const ConstView& shard) {
  check_layout(name(job), "shard", shard);
  if (shard.dtype != job.input) {
    throw TypeError(concat(name(job), ": the shard holds ", name_of(shard.dtype), ", not ",
                           name_of(job.input), "; give all shards one type"));
  }
  if (with_extent(shard.shape, job.mask, 1) != job.shape) {
    throw ValueError(concat(name(job), ": a shard of shape ", to_string(shard.shape),
                            " does not go with shape ", to_string(job.shape),
                            "; shards may differ only along axes ", to_string(axes_of(job))));
  }
  const Rows rows(shard, job.mask, job.options);
  const bool widens =
      job.result == DType::kFloat64 ||
      (job.result == DType::kFloat32 && is_floating(job.input) && size_of(job.input) == 2);
  const bool rounds = is_floating(job.result) && job.result != job.input && !widens;
  return rounds ? rows.copy(job.result) : rows;
}

std::int64_t width_of(const Job& job, std::int64_t count = INT64_MAX) {
  return job.op == Op::kTopk ? std::min(job.options.k, count) : 1;
}

// A state is its count, then room for each field at its full width.
std::size_t room_for(const Job& job, DType field) {
  return element_count({job.rows(), width_of(job), size_of(field)});
}

std::size_t size_of_state(const Job& job) {
  std::size_t bytes = sizeof(State::count);
  for (const DType type : job.method->field_types(job)) bytes += room_for(job, type);
  return bytes;
}

PartialState pack(const Job& job, const State& state) {
  PartialState bytes(size_of_state(job));
  std::memcpy(bytes.data(), &state.count, sizeof(state.count));
  std::byte* next = bytes.data() + sizeof(state.count);
  for (const View field : state.fields) {
    std::memcpy(next, field.data, element_count(field.shape) * size_of(field.dtype));
    next += room_for(job, field.dtype);
  }
  return bytes;
}

State unpack(const Job& job, Bytes bytes) {
  if (bytes.size() != size_of_state(job)) {
    throw ValueError(concat(name(job), ": a state has ", size_of_state(job), " bytes, not ",
                            bytes.size(), "; make all states with the same arguments"));
  }
  State state{};
  std::memcpy(&state.count, bytes.data(), sizeof(state.count));
  if (state.count < 0 || state.count > INT64_MAX / 2) {
    throw ValueError(concat(name(job), ": a state counts ", state.count,
                            " elements, so it is damaged; pass what reduce or merge returned"));
  }
  const std::byte* next = bytes.data() + sizeof(state.count);
  for (const DType type : job.method->field_types(job)) {
    const View field =
        state.fields.emplace_back(type, Dims{job.rows(), width_of(job, state.count)});
    std::memcpy(field.data, next, element_count(field.shape) * size_of(type));
    next += room_for(job, type);
  }
  return state;
}

State merged(const Job& job, const State& first, const State& second) {
  if (first.count == 0) return second;
  if (second.count == 0) return first;
  return {first.count + second.count, job.method->merge(job, first, second)};
}

State merge_all(const Job& job, Bytes gathered) {
  const std::size_t bytes = size_of_state(job);
  const std::size_t half = gathered.size() / bytes / 2 * bytes;
  if (half == 0) return unpack(job, gathered);
  return merged(job, merge_all(job, gathered.first(half)), merge_all(job, gathered.subspan(half)));
}

void require_softmax(const Job& job, bool wanted) {
  if ((info_of(job.op).family == Family::kSoftmax) == wanted) return;
  throw ValueError(concat(name(job), wanted
                                         ? ": only a softmax has shares to normalize; call finish"
                                         : ": each shard has a result of its own; call normalize"));
}

}  // namespace
}  // namespace partial

using namespace partial;

PartialReduction::PartialReduction(Op op, DType input, const Dims& shape, const Axes& axes,
                                   const Options& options, std::optional<DType> result) {
  const std::uint64_t mask = axes.mask(info_of(op).name, shape);
  Job job{op,
          &method_of(op),
          input,
          result.value_or(default_result_type(op, input)),
          with_extent(shape, mask, 1),
          mask,
          options};
  check_job(job, options);
  if (options.tokens) job.tokens = fetch_tokens(*options.tokens, options.stream);
  job.options.tokens.reset();
  job_ = std::make_shared<const Job>(std::move(job));
}

std::size_t PartialReduction::state_bytes() const { return size_of_state(*job_); }

PartialState PartialReduction::reduce(const ConstView& shard,
                                      std::optional<std::int64_t> start) const {
  const Job& job = *job_;
  if (job.op == Op::kLogprobs && start.value_or(-1) < 0) {
    throw ValueError("logprobs: tokens count along the whole row; say where the shard starts");
  }
  const Rows rows = open_shard(job, shard);
  if (rows.length() == 0) return pack(job, {});
  return pack(job, {rows.length(), job.method->reduce(job, rows, start.value_or(0))});
}

PartialState PartialReduction::merge(std::span<const std::byte> first,
                                     std::span<const std::byte> second) const {
  return pack(*job_, merged(*job_, unpack(*job_, first), unpack(*job_, second)));
}

PartialState PartialReduction::merge(std::span<const std::byte> gathered) const {
  return pack(*job_, merge_all(*job_, gathered));
}

std::vector<Array> PartialReduction::finish(std::span<const std::byte> whole) const {
  const Job& job = *job_;
  require_softmax(job, false);
  const State state = unpack(job, whole);
  const Dims axes = axes_of(job);
  const Dims shape = with_extent(job.shape, job.mask, std::min(state.count, width_of(job)));
  std::vector<View> views =
      output_layouts(job, result_shape(job.op, shape, axes, false, job.options.k));
  std::vector<Array> outputs;
  for (View& view : views) view = outputs.emplace_back(view.dtype, view.shape);

  if (state.count == 0) {
    Options options = job.options;
    if (job.op == Op::kLogprobs) options.tokens = ConstView(job.tokens.data(), views[0].shape);
    warpfold::reduce(job.op, {nullptr, job.input, shape, contiguous_strides(shape)}, axes, views,
                     options);
    return outputs;
  }
  const Fields fields = job.method->finish(job, state);
  for (std::size_t number = 0; number < views.size(); ++number) {
    convert(spread(fields[number], shape, job.mask),
            {views[number].data, views[number].dtype, shape, contiguous_strides(shape)});
  }
  return outputs;
}

Array PartialReduction::share(std::span<const std::byte> own,
                              std::span<const std::byte> whole) const {
  const Job& job = *job_;
  require_softmax(job, true);
  const Array field = shares(job, unpack(job, own), unpack(job, whole));
  Array result(DType::kFloat64, result_shape(Op::kSum, job.shape, axes_of(job)));
  std::ranges::copy(field.elements<double>(), result.elements<double>().begin());
  return result;
}

void PartialReduction::normalize(const ConstView& shard, std::span<const std::byte> own,
                                 std::span<const std::byte> whole, const View& output) const {
  const Job& job = *job_;
  const Array entries = converted(share(own, whole), job.real());
  check_call(job.op, shard, axes_of(job), {&output, 1});
  if (output.dtype != job.result) {
    throw TypeError(concat(name(job), ": the output has type ", name_of(output.dtype),
                           " but the result has type ", name_of(job.result)));
  }
  const Op apply = job.op == Op::kSoftmax ? Op::kProd : Op::kSum;
  open_shard(job, shard).combine(job.op, apply, entries).write_to(output, job.mask);
}

}  // namespace warpfold
