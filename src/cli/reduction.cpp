#include "cli/reduction.hpp"

#include "cli/flags.hpp"
#include "tensor/parameters.hpp"

namespace warpfold::cli {

std::vector<View> output_layouts(const Reduction& reduction, const ConstView& input) {
  const Dims shape = result_shape(reduction.op, input.shape, axes_or_all(reduction.axes),
                                  reduction.keepdims, reduction.options.k);
  std::vector<View> layouts;
  for (const OutputInfo& output : info_of(reduction.op).outputs) {
    const auto number = static_cast<int>(layouts.size());
    // The first output always takes a chosen type, so that the library refuses a wrong one.
    const bool takes_type =
        number == 0 || output.rule == ResultRule::kWidened || output.rule == ResultRule::kFloating;
    const DType usual = default_result_type(reduction.op, input.dtype, number);
    layouts.emplace_back(nullptr, takes_type ? reduction.result_type.value_or(usual) : usual, shape,
                         contiguous_strides(shape), input.device);
  }
  return layouts;
}

ConstView upload(const ConstView& dense, Device device, std::optional<Array>& storage) {
  if (!device.is_cuda()) return dense;
  void* room = storage.emplace(dense.dtype, dense.shape, device).view().data;
  const std::size_t bytes = io::bytes_of(dense).size();
  if (bytes > 0) copy_bytes(room, device, dense.data, dense.device, bytes);
  return {room, dense.dtype, dense.shape, dense.strides, device};
}

std::vector<Array> run_reduction(const Reduction& reduction, const ConstView& input, Device device,
                                 Timing& timing) {
  ConstView source = input;
  source.device = device;
  std::vector<View> views = output_layouts(reduction, source);
  const std::size_t bytes = io::bytes_of(input).size();

  Stopwatch stopwatch;
  std::optional<Array> copy;
  source = upload(input, device, copy);
  Options options = reduction.options;
  std::vector<Array> row_numbers;
  const auto on_device = [&](const Array& numbers) {
    return ConstView(
        row_numbers.emplace_back(device.is_cuda() ? numbers.to(device) : numbers).view());
  };
  if (reduction.lengths) {
    // A GPU would clamp a wrong length, but here they are at hand to be checked.
    if (device.is_cuda() && input.rank() > 0) {
      check_lengths(info_of(reduction.op).name, *reduction.lengths, input.shape.back());
    }
    options.lengths = on_device(*reduction.lengths);
  }
  if (reduction.tokens) options.tokens = on_device(*reduction.tokens);
  std::vector<Array> outputs;
  for (View& view : views) view = outputs.emplace_back(view.dtype, view.shape, device).view();
  timing.copy_seconds += stopwatch.lap();

  reduce(reduction.op, source, axes_or_all(reduction.axes), views, options);
  synchronize(device);
  timing.reduce_seconds += stopwatch.lap();
  timing.input_bytes += static_cast<std::int64_t>(bytes);

  if (device.is_cuda()) {
    for (Array& output : outputs) output = output.to(Device::cpu());
  }
  timing.copy_seconds += stopwatch.lap();
  return outputs;
}

}  // namespace warpfold::cli
