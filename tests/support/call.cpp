#include "support/call.hpp"

#include <algorithm>
#include <iomanip>

#include "base/text.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::test {
namespace {

std::uint64_t mask_of(const Call& call, const Tensor& input) {
  return call.axes.mask(info_of(call.op).name, input.layout().shape);
}

std::optional<PerRow> tokens_of(const Call& call, const Tensor& input) {
  if (call.tokens || call.op != Op::kLogprobs) return call.tokens;
  const std::int64_t extent = element_count(input.layout().selected(mask_of(call, input)).shape);
  return PerRow{[=](std::int64_t row) { return extent == 0 ? 0 : random_bits(5, row) % extent; }};
}

// The row that starts at `start`, cut to its length.
Row row_of(const Call& call, const Tensor& input, std::int64_t index, std::int64_t start,
           std::span<const std::int64_t> offsets, DType result) {
  if (call.lengths) {
    const Real length = std::clamp<Real>(call.lengths->values(index), 0, offsets.size());
    offsets = offsets.first(static_cast<std::size_t>(length));
  }
  Row row{
      {}, input.dtype(), result, call.options.correction, call.options.order, call.options.safe};
  row.values.reserve(offsets.size());
  for (const std::int64_t offset : offsets) row.values.push_back(input.at_offset(start + offset));
  return row;
}

std::string complaint(Real actual, const Expected& expected) {
  return concat(std::setprecision(20), " is ", actual, ", not ", expected.value,
                std::setprecision(3), " give or take ", expected.error);
}

std::string first_wrong_value(const std::vector<Tensor>& outputs, const Call& call,
                              const Tensor& input) {
  const std::uint64_t mask = mask_of(call, input);
  const std::vector<std::int64_t> offsets = input.layout().selected(mask).offsets();
  const std::vector<std::int64_t> starts = input.layout().selected(~mask).offsets();
  const std::optional<PerRow> tokens = tokens_of(call, input);
  const Tensor& first = outputs.front();
  const bool keeps_axes = info_of(call.op).family == Family::kSoftmax;
  const std::vector<std::int64_t> places = first.layout().selected(keeps_axes ? mask : 0).offsets();
  const std::vector<std::int64_t> rows =
      first.layout().selected(keeps_axes ? ~mask : ~0ULL).offsets();

  for (std::int64_t index = 0; index < std::ssize(starts); ++index) {
    Row row = row_of(call, input, index, starts[index], offsets, first.dtype());
    if (tokens) row.token = static_cast<std::int64_t>(tokens->values(index));
    std::vector<Expected> expected = reference(call.op, std::move(row));
    if (keeps_axes) expected.resize(places.size(), {call.op == Op::kSoftmax ? 0 : -kInfinity});
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const Tensor& output = outputs.at(keeps_axes ? 0 : i);
      const Real actual = output.at_offset(rows[index] + places[keeps_axes ? i : 0]);
      if (expected[i].admits(actual, output.dtype())) continue;
      return concat(keeps_axes ? concat("element ", i) : info_of(call.op).outputs[i].name,
                    " of row ", index, complaint(actual, expected[i]),
                    call.lengths ? concat(", at length ", call.lengths->values(index)) : "");
    }
  }
  return "";
}

std::string first_fault(const std::vector<Tensor>& outputs, const Call& call, const Tensor& input) {
  if (std::string fault = first_wrong_value(outputs, call, input); !fault.empty()) return fault;
  for (const Tensor& output : outputs) {
    if (std::string damage = output.damage(); !damage.empty()) return damage;
  }
  return "";
}

}  // namespace

Arguments::Arguments(const Call& call, const Tensor& input) : options_(call.options) {
  const auto place = [&](const PerRow& numbers, std::optional<Tensor>& tensor) {
    const Dims shape = input.layout().selected(~mask_of(call, input)).shape;
    tensor = Tensor::input(input.device(), numbers.type, dense(shape));
    tensor->fill(numbers.values);
    return tensor->view();
  };
  if (call.lengths) options_.lengths = place(*call.lengths, lengths_);
  if (const auto tokens = tokens_of(call, input)) options_.tokens = place(*tokens, tokens_);
}

std::vector<Tensor> make_outputs(const Call& call, const Tensor& input) {
  const Layout layout = call.output.value_or(
      dense(result_shape(call.op, input.layout().shape, call.axes, false, call.options.k)));
  const std::span<const OutputInfo> infos = info_of(call.op).outputs;
  std::vector<Tensor> outputs;
  for (int number = 0; number < std::ssize(infos); ++number) {
    const DType usual = default_result_type(call.op, input.dtype(), number);
    const bool follows = number == 0 || infos[number].rule == ResultRule::kFloating;
    outputs.push_back(
        Tensor::output(input.device(), follows ? call.result.value_or(usual) : usual, layout));
  }
  return outputs;
}

std::vector<View> views_of(const std::vector<Tensor>& tensors) {
  std::vector<View> views;
  for (const Tensor& tensor : tensors) views.push_back(tensor.view());
  return views;
}

std::vector<Tensor> run(const Call& call, const Tensor& input) {
  std::vector<Tensor> outputs = make_outputs(call, input);
  const Arguments arguments(call, input);
  reduce(call.op, input.view(), call.axes, views_of(outputs), arguments.options());
  for (Tensor& output : outputs) output.fetch(call.options.stream);
  return outputs;
}

std::vector<Real> results(const Call& call, const Tensor& input) {
  return run(call, input).front().values();
}

testing::AssertionResult are_right(const std::vector<Tensor>& outputs, const Call& call,
                                   const Tensor& input) {
  const std::string fault = first_fault(outputs, call, input);
  if (fault.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << fault << "\n" << describe(call, input);
}

testing::AssertionResult is_right(const Call& call, const Tensor& input) {
  return are_right(run(call, input), call, input);
}

std::string describe(const Call& call, const Tensor& input) {
  const std::vector<Tensor> outputs = make_outputs(call, input);
  const Arguments arguments(call, input);
  const Options& options = arguments.options();
  return concat(info_of(call.op).name, " over axes ", to_string(axes_of(mask_of(call, input))),
                options.invariant ? ", invariant" : "", options.safe ? ", safe" : "",
                options.correction != 0 ? concat(", correction ", options.correction) : "",
                options.order != 2 ? concat(", order ", options.order) : "",
                "\ninput:    ", name_of(input.dtype()), ", ", to_string(input.layout()),
                "\noutput:   ", name_of(outputs.front().dtype()), ", ",
                to_string(outputs.front().layout()), "\n",
                to_string(explain(call.op, input.view(), call.axes, views_of(outputs), options)));
}

}  // namespace warpfold::test
