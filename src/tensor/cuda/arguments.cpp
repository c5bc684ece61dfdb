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
  call.inputs[0] = reinterpret_cast<const char*>(problem.input);
  const auto* begin = reinterpret_cast<const char*>(problem.input_begin());
  call.spans[0] = {begin, begin + problem.input_span_bytes()};
  call.lengths = {problem.lengths.data, problem.lengths.is_64_bit};
  call.tokens = {problem.tokens.data, problem.tokens.is_64_bit};
  for (int i = 0; i < kMaxOutputs; ++i) {
    call.outputs[i] = reinterpret_cast<char*>(problem.outputs.at(i));
  }

  const bool divides = !needs_wide_index(problem);
  device::Axis* axis = arguments.axes;
  const auto add = [&](const auto& dims, auto result_step) {
    for (const auto& dim : dims) {
      *axis = {dim.extent, {}, dim.*result_step, 0, {dim.stride}};
      if (divides && &dim != dims.begin()) axis->divisor = device::Divisor::of(dim.extent);
      ++axis;
    }
  };
  add(problem.kept, &KeptDim::output_stride);
  add(problem.reduced, &ReducedDim::index_stride);
  for (int i = 0; i < problem.kept.size(); ++i)
    arguments.axes[i].row_step = problem.kept[i].row_stride;
}

}  // namespace warpfold::cuda
