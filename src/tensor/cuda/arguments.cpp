#include "tensor/cuda/arguments.hpp"

#include "tensor/cuda/reducers.hpp"

namespace warpfold::cuda {

static_assert(kMaxOutputs == device::kMaxResults);

void fill_arguments(const Problem& problem, AnyArguments& arguments) {
  device::Call& call = arguments;
  call = {};
  call.output_count = problem.output_count;
  call.reduced_count = problem.reduced_count;
  call.index_origin = problem.index_origin;
  if (problem.user != nullptr) std::ranges::copy(problem.user->members, call.reducer);
  call.lengths = {problem.lengths.data, problem.lengths.is_64_bit};
  call.tokens = {problem.tokens.data, problem.tokens.is_64_bit};
  for (int i = 0; i < kMaxOutputs; ++i) {
    call.outputs[i] = reinterpret_cast<char*>(problem.outputs.at(i));
  }

  const bool divides = !needs_wide_index(problem);
  device::Axis* axis = arguments.axes;
  const auto add = [&](const auto& dims, auto result_step) {
    for (const auto& dim : dims) {
      *axis = {dim.extent, {}, dim.*result_step, 0, {}};
      if (divides && &dim != dims.begin() && dim.extent > 0) {
        axis->divisor = device::Divisor::of(dim.extent);
      }
      ++axis;
    }
  };
  add(problem.kept, &KeptDim::output_stride);
  add(problem.reduced, &ReducedDim::index_stride);
  for (int i = 0; i < problem.kept.size(); ++i)
    arguments.axes[i].row_step = problem.kept[i].row_stride;

  for (int number = 0; const Problem& input : problem.inputs()) {
    call.inputs[number] = reinterpret_cast<const char*>(input.input);
    const auto* begin = reinterpret_cast<const char*>(input.input_begin());
    call.spans[number] = {begin, begin + input.input_span_bytes()};
    axis = arguments.axes;
    for (const KeptDim& dim : input.kept) axis++->strides[number] = dim.stride;
    for (const ReducedDim& dim : input.reduced) axis++->strides[number] = dim.stride;
    ++number;
  }
}

}  // namespace warpfold::cuda
