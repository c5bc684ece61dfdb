// warpfold layout LAYOUT --axis N: who holds which element of a tile, and how to reduce it.
#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>

#include "base/text.hpp"
#include "cli/console.hpp"
#include "cli/flags.hpp"
#include "cli/verbs.hpp"
#include "io/mapped_file.hpp"
#include "io/printable.hpp"
#include "layout/cuda_text.hpp"
#include "layout/drawing.hpp"
#include "layout/mlir_text.hpp"
#include "layout/nested_text.hpp"
#include "layout/presets.hpp"

namespace warpfold::cli {
namespace {

constexpr int kUsualWidth = 32;
constexpr int kMaxTextBytes = 1 << 20;

struct LayoutRequest {
  std::string layout;
  std::optional<Dims> axes;
  std::optional<int> width;
  std::optional<DType> dtype;
  std::string kind = "add";
  std::string emit;
};

std::string preset_list() {
  std::string list;
  for (const auto& preset : layout::preset_names()) {
    list += concat(list.empty() ? "" : ", ", preset.name);
  }
  return list;
}

bool names_preset(std::string_view argument) {
  return std::ranges::count(layout::preset_names(), argument.substr(0, argument.find(':')),
                            &layout::PresetName::name) != 0;
}

std::string read_text(std::istream& stream, const std::string& name) {
  std::string text(kMaxTextBytes + 1, '\0');
  if (stream) stream.read(text.data(), std::ssize(text));
  if (!stream && !stream.eof()) io::throw_file_error(name, std::generic_category().message(errno));
  if (stream.gcount() > kMaxTextBytes) {
    io::throw_file_error(name, "more than 1 MiB; give the nested_layout attribute alone");
  }
  text.resize(stream.gcount());
  return text;
}

layout::Preset parse(const std::string& text, const std::string& origin) {
  try {
    const device::NestedForm form = layout::parse_nested(text);
    return {form, kUsualWidth, layout::nested_expression(form)};
  } catch (const layout::SyntaxError& error) {
    throw ValueError(concat(io::printable(origin), ':', error.what()));
  }
}

layout::Preset find_layout(const LayoutRequest& request) {
  const std::string& argument = request.layout;
  if (names_preset(argument)) return layout::find_preset(argument, request.width.value_or(64));
  if (argument == "-") return parse(read_text(std::cin, "<stdin>"), "<stdin>");
  if (std::error_code unused; std::filesystem::exists(argument, unused)) {
    std::ifstream file(argument, std::ios::binary);
    return parse(read_text(file, argument), argument);
  }
  if (!layout::looks_like_preset(argument)) return parse(argument, "<argument>");
  throw ValueError(concat("no preset or file is called ", io::in_quotes(argument),
                          "; the presets are ", preset_list()));
}

[[noreturn]] void refuse(device::LayoutFault fault, int axis, std::string_view remedy = "") {
  throw ValueError(concat(layout::describe_fault(fault, axis), remedy));
}

device::ReductionPlan plan_for(const layout::Preset& source, const Dims& axes) {
  const device::Layout tile = device::nested_layout(source.form);
  if (!tile.valid()) refuse(tile.fault, tile.fault_axis);
  if (tile.rank == 0) throw ValueError("the layout has no axis to reduce; give its lists entries");
  device::IntList list;
  for (const std::int64_t axis : axes) {
    if (axis < -tile.rank || axis >= tile.rank) {
      throw ValueError(concat("axis ", axis, " is out of range for a layout of rank ", tile.rank,
                              "; use ", -tile.rank, " to ", tile.rank - 1));
    }
    list.push_back(static_cast<int>(axis));
  }
  const device::ReductionPlan plan = device::plan_reduction(tile, list, source.width);
  if (plan.valid()) return plan;
  refuse(plan.fault, plan.fault_axis,
         plan.fault == device::LayoutFault::kTooWide ? ", or pass --width 64" : "");
}

std::string mlir_type(DType dtype) {
  if (dtype == DType::kBFloat16) return "bf16";
  return concat(is_floating(dtype) ? 'f' : 'i', 8 * size_of(dtype));
}

void run_layout(const LayoutRequest& request) {
  if (request.axes && request.axes->empty()) throw UsageError("--axis: name at least one axis");
  const DType dtype = request.dtype.value_or(DType::kFloat32);
  if (dtype == DType::kBool) throw UsageError("--dtype: bool is not a number; use uint8");
  layout::Preset source = find_layout(request);
  source.width = request.width.value_or(source.width);
  const device::ReductionPlan plan = plan_for(source, request.axes.value_or(Dims{-1}));

  if (request.emit == "cuda") return print(layout::print_cuda(source, plan, request.kind));
  if (request.emit == "mlir") {
    return print(layout::print_mlir(plan, source.width, request.kind, mlir_type(dtype)));
  }
  print(concat(layout::print_nested(source.form), "\n\n",
               layout::draw_layout(plan.source, source.width), '\n',
               layout::describe_plan(plan, static_cast<int>(size_of(dtype)))));
}

std::string one_of(const std::string& text, std::string_view first, std::string_view second) {
  if (text == first || text == second) return text;
  throw UsageError(concat("use ", first, " or ", second, ", not ", io::in_quotes(text)));
}

}  // namespace

void add_layout_verb(const Command& program) {
  const auto request = std::make_shared<LayoutRequest>();
  const Command verb =
      program.verb("layout", "Show how a register tile is reduced across lanes", "Tools");
  verb.example("warpfold layout wgmma:64x128 --axis 1 --emit cuda");
  verb.argument("LAYOUT",
                concat("A preset (", preset_list(), "), perhaps with :ROWSxCOLUMNS; or IREE's ",
                       "nested_layout as text, in a file, or on standard input (-)"),
                [request](const std::string& text) { request->layout = text; });
  add_axis_flag(verb, request->axes, "-1");
  verb.option(
      "--width", "32|64", "The lanes in a warp (default: the preset's, or 32)",
      [request](const std::string& text) { request->width = std::stoi(one_of(text, "32", "64")); });
  verb.option("--emit", "cuda|mlir", "Print the code instead",
              [request](const std::string& text) { request->emit = one_of(text, "cuda", "mlir"); });
  verb.option("--kind", "KIND", "How the code combines, such as maxnumf (default: add)",
              [request](const std::string& text) {
                layout::functor_name(text);
                request->kind = text;
              });
  add_dtype_flag(verb, "--dtype", "The elements' type (default: float32)", request->dtype);
  verb.action([request] { run_layout(*request); });
}

}  // namespace warpfold::cli
