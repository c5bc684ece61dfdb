#include "support/call.hpp"

#include <iomanip>

#include "base/text.hpp"
#include "support/reference.hpp"
#include "warpfold/explain.hpp"

namespace warpfold::test {
namespace {

std::uint64_t mask_of(const Call& call, const Tensor& input) {
  return call.axes.mask(info_of(call.op).name, input.layout().shape);
}

std::string first_fault(const std::vector<Tensor>& outputs, const Call& call, const Tensor& input) {
  const std::uint64_t mask = mask_of(call, input);
  const std::vector<std::int64_t> offsets = input.layout().selected(mask).offsets();
  std::int64_t index = 0;
  for (const std::int64_t start : input.layout().selected(~mask).offsets()) {
    std::vector<Real> row;
    row.reserve(offsets.size());
    for (const std::int64_t offset : offsets) row.push_back(input.at_offset(start + offset));
    const std::vector<Expected> expected =
        reference(call.op, std::move(row), input.dtype(), outputs.front().dtype());
    for (std::size_t number = 0; number < outputs.size(); ++number) {
      const Real actual = outputs[number].at(index);
      if (expected[number].admits(actual, outputs[number].dtype())) continue;
      return concat(std::setprecision(20), info_of(call.op).outputs[number].name, "[", index,
                    "] is ", actual, ", not ", expected[number].value, std::setprecision(3),
                    " give or take ", expected[number].error);
    }
    ++index;
  }
  for (const Tensor& output : outputs) {
    if (std::string damage = output.damage(); !damage.empty()) return damage;
  }
  return "";
}

}  // namespace

std::vector<Tensor> make_outputs(const Call& call, const Tensor& input) {
  const Layout layout =
      call.output.value_or(dense(input.layout().selected(~mask_of(call, input)).shape));
  std::vector<Tensor> outputs;
  for (int number = 0; number < std::ssize(info_of(call.op).outputs); ++number) {
    const DType usual = default_result_type(call.op, input.dtype(), number);
    const DType type = number == 0 ? call.result.value_or(usual) : usual;
    outputs.push_back(Tensor::output(input.device(), type, layout));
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
  reduce(call.op, input.view(), call.axes, views_of(outputs), call.options);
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
  return concat(
      info_of(call.op).name, " over axes ", to_string(axes_of(mask_of(call, input))),
      call.options.invariant ? ", invariant" : "", "\ninput:    ", name_of(input.dtype()), ", ",
      to_string(input.layout()), "\noutput:   ", name_of(outputs.front().dtype()), ", ",
      to_string(outputs.front().layout()), "\n",
      to_string(explain(call.op, input.view(), call.axes, views_of(outputs), call.options)));
}

}  // namespace warpfold::test
