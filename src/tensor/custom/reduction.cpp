// From a call of a user's reduction to a back end: check, canonicalise, dispatch.
#include "base/text.hpp"
#include "tensor/check.hpp"
#include "tensor/cpu/custom.hpp"
#include "tensor/custom/code.hpp"
#include "tensor/custom/inputs.hpp"
#include "warpfold/error.hpp"

namespace warpfold {
namespace {

using custom::Signature;

// It lets every type of result pass, since those are checked against the signature.
OpInfo info_for(const Signature& signature) {
  static constexpr std::array kParameters = {Parameter::kLengths};
  static constexpr auto kOutputs = [] {
    std::array<OutputInfo, kMaxOutputs> outputs{};
    outputs.fill({"result", ResultRule::kWidened});
    return outputs;
  }();
  OpInfo info = info_of(Op::kSum);
  info.name = signature.name;
  info.outputs = std::span(kOutputs).first(signature.result_types.size());
  info.parameters = kParameters;
  return info;
}

Dims checked_shape(const Signature& signature, std::span<const ConstView> inputs) {
  if (std::ssize(inputs) != signature.input_count) {
    throw ValueError(concat(signature.name, ": ", inputs.size(),
                            " inputs were given, but it takes ", signature.input_count));
  }
  const Dims shape = custom::common_shape(signature.name, inputs);
  if (inputs.front().dtype != signature.input_type) {
    throw TypeError(concat(signature.name, ": the input has type ", name_of(inputs.front().dtype),
                           ", but the reducer reads ", name_of(signature.input_type)));
  }
  return shape;
}

void check_result_types(const Signature& signature, std::span<const View> outputs) {
  for (std::size_t number = 0; number < outputs.size(); ++number) {
    if (outputs[number].dtype == signature.result_types[number]) continue;
    throw TypeError(concat(signature.name, ": output ", number, " has type ",
                           name_of(outputs[number].dtype), ", but that result is ",
                           name_of(signature.result_types[number])));
  }
}

}  // namespace

Reduction::Reduction(Signature signature, const device::HostLoops& loops, custom::GpuMenu menu)
    : code_(custom::linked_code(std::move(signature), loops, menu)) {}

const Signature& Reduction::signature() const { return code_->signature(); }

std::vector<Array> Reduction::operator()(const std::vector<ConstView>& inputs, const Axes& axes,
                                         const Options& options) const {
  const Dims shape = checked_shape(signature(), inputs);
  axes.mask(signature().name, shape);  // So that an AxisError has this reduction's name.
  std::vector<Array> arrays;
  for (const DType type : signature().result_types) {
    arrays.emplace_back(type, result_shape(Op::kSum, shape, axes), inputs.front().device);
  }
  std::vector<View> outputs;
  outputs.reserve(arrays.size());
  for (const Array& array : arrays) outputs.push_back(array.view());
  into(outputs, inputs, axes, options);
  return arrays;
}

void Reduction::into(const std::vector<View>& outputs, const std::vector<ConstView>& inputs,
                     const Axes& axes, const Options& options) const {
  const Signature& signature = this->signature();
  const Dims shape = checked_shape(signature, inputs);
  std::array<ConstView, device::kMaxInputs> view_storage;
  const std::span views(view_storage.data(), inputs.size());
  for (std::size_t i = 0; i < views.size(); ++i) views[i] = custom::broadcast(inputs[i], shape);

  const std::uint64_t mask = check_call(info_for(signature), views[0], axes, outputs, options);
  check_result_types(signature, outputs);
  for (const ConstView& view : views) check_memory(signature.name, view, outputs, options);
  if (options.threads < 0) {
    throw ValueError(concat(signature.name, ": threads is ", options.threads,
                            "; use a positive number, or 0 for every core"));
  }

  std::array<Problem, device::kMaxInputs> problem_storage;
  const std::span problems(problem_storage.data(), inputs.size());
  custom::make_problems(views, mask, outputs, options, signature.uses_index, problems);
  const UserReduction user{signature.name, signature.state_bytes, signature.members, problems};
  Problem& problem = problems.front();
  problem.user = &user;
  if (problem.output_count == 0) return;
  if (problem.device.is_cuda()) {
    code_->run_on_gpu(problem, options);
  } else {
    cpu::run_custom(problem, code_->host_loops(), options.threads);
  }
}

}  // namespace warpfold
