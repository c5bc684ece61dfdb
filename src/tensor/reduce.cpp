// From a call to a back end: check, canonicalise, dispatch.
#include "warpfold/reduce.hpp"

#include "base/text.hpp"
#include "tensor/check.hpp"
#include "tensor/cpu/backend.hpp"
#include "tensor/cuda/backend.hpp"
#include "tensor/problem.hpp"
#include "warpfold/error.hpp"
#include "warpfold/explain.hpp"

namespace warpfold {
namespace {

// Dense outputs of the default types, without memory.
std::vector<View> default_outputs(Op op, const ConstView& input, const Axes& axes,
                                  const Options& options) {
  const Dims shape = result_shape(op, input.shape, axes, false, options.k);
  std::vector<View> outputs;
  for (int number = 0; number < std::ssize(info_of(op).outputs); ++number) {
    outputs.emplace_back(nullptr, default_result_type(op, input.dtype, number), shape,
                         contiguous_strides(shape), input.device);
  }
  return outputs;
}

std::int64_t distinct_bytes(const ConstView& view) {
  std::int64_t bytes = size_of(view.dtype);
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] != 0 || view.shape[axis] == 0) bytes *= view.shape[axis];
  }
  return bytes;
}

}  // namespace

void reduce(Op op, const ConstView& input, const Axes& axes, std::span<const View> outputs,
            const Options& options) {
  const std::uint64_t mask = check_call(op, input, axes, outputs, options);
  check_memory(info_of(op).name, input, outputs, options);
  if (options.threads < 0) {
    throw ValueError(concat(info_of(op).name, ": threads is ", options.threads,
                            "; use a positive number, or 0 for every core"));
  }
  const Problem problem = make_problem(op, input, mask, outputs, options);
  if (problem.has_no_results()) return;
  if (problem.device.is_cuda()) {
    cuda::run(problem, options);
  } else {
    cpu::run(problem, options);
  }
}

std::vector<Array> reduce(Op op, const ConstView& input, const Axes& axes, const Options& options) {
  std::vector<View> outputs = default_outputs(op, input, axes, options);
  check_call(op, input, axes, outputs, options);
  std::vector<Array> arrays;
  for (View& output : outputs) {
    output = arrays.emplace_back(output.dtype, output.shape, output.device).view();
  }
  reduce(op, input, axes, outputs, options);
  return arrays;
}

std::pair<Array, Array> topk(const ConstView& input, std::int64_t k, std::int64_t axis,
                             Options options) {
  options.k = k;
  return TwoOutputs<Op::kTopk>()(input, axis, options);
}

Description describe(const ConstView& input, const Axes& axes, const Options& options) {
  const std::vector<Array> out = reduce(Op::kDescribe, input, axes, options);
  return {out[0], out[1], out[2], out[3], out[4], out[5], out[6]};
}

Logprobs logprobs(const ConstView& logits, const ConstView& tokens, std::int64_t axis,
                  Options options) {
  options.tokens = tokens;
  const std::vector<Array> outputs = reduce(Op::kLogprobs, logits, axis, options);
  return {outputs[0], outputs[1], outputs[2]};
}

Explanation explain(Op op, const ConstView& input, const Axes& axes, std::span<const View> outputs,
                    const Options& options) {
  if (outputs.empty())
    return explain(op, input, axes, default_outputs(op, input, axes, options), options);

  const Problem problem =
      make_problem(op, input, check_call(op, input, axes, outputs, options), outputs, options);
  Explanation explanation;
  if (problem.has_no_results()) {
    explanation.device = to_string(problem.device);
    explanation.method = "none";
    explanation.reason = "the result is empty";
  } else if (problem.device.is_cuda()) {
    explanation = cuda::explain(problem, options);
  } else {
    explanation = cpu::explain(problem, options);
  }
  explanation.problem = concat(info_of(op).name, ": ", to_string(problem));
  explanation.read_bytes += distinct_bytes(input);
  for (const View& output : outputs) explanation.written_bytes += distinct_bytes(output);
  return explanation;
}

}  // namespace warpfold
