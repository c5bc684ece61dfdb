#include "layout/cuda_text.hpp"

#include <utility>

#include "base/text.hpp"
#include "layout/drawing.hpp"
#include "warpfold/error.hpp"

namespace warpfold::layout {
namespace {

constexpr std::pair<std::string_view, std::string_view> kFunctors[] = {
    {"add", "Add"},           {"mul", "Mul"},
    {"and", "And"},           {"or", "Or"},
    {"xor", "Xor"},           {"minui", "MinUI"},
    {"maxui", "MaxUI"},       {"minsi", "MinSI"},
    {"maxsi", "MaxSI"},       {"minnumf", "MinNumF"},
    {"maxnumf", "MaxNumF"},   {"minimumf", "MinimumF"},
    {"maximumf", "MaximumF"},
};

std::string field(std::string_view name, const device::IntList& list) {
  std::string text = concat("    .", name, " = {");
  for (int i = 0; i < list.size; ++i) text += concat(i > 0 ? ", " : "", list[i]);
  return text + "},\n";
}

std::string reduce_function(const device::ReductionPlan& plan, std::string_view functor) {
  const bool shared = plan.warp_parts > 1;
  std::string text =
      shared
          ? concat("// Every thread of the block must call this, and each gets its results. Each ",
                   "group of ", plan.source.warps,
                   " warps\n// needs its own `shared`: ", plan.shared_elements(),
                   " elements of shared memory.\n")
          : "// Every lane of the warp must call this, and each gets its results.\n";
  text += concat("template <class T>\nWARPFOLD_DEVICE void reduce(const T (&registers)[",
                 plan.source.registers, "], T (&results)[", plan.values, ']',
                 shared ? ", T* shared" : "", ") {\n  Reduction::in_thread(registers, results, ",
                 functor, "{});\n");
  for (int i = 0; i < plan.cluster_count; ++i) {
    text += concat("  cluster_reduce<", plan.clusters[i].size, ", ", plan.clusters[i].stride,
                   ">(results, ", functor, "{});\n");
  }
  if (shared) text += concat("  Reduction::across_warps(results, ", functor, "{}, shared);\n");
  return text + "}\n";
}

}  // namespace

std::string nested_expression(const device::NestedForm& form) {
  return concat("nested_layout({\n", field("subgroup_tile", form.subgroup_tile),
                field("batch_tile", form.batch_tile), field("outer_tile", form.outer_tile),
                field("thread_tile", form.thread_tile), field("element_tile", form.element_tile),
                field("subgroup_strides", form.subgroup_strides),
                field("thread_strides", form.thread_strides), "})");
}

std::string_view functor_name(std::string_view kind) {
  std::string choices;
  for (const auto& [name, functor] : kFunctors) {
    if (name == kind) return functor;
    choices += concat(choices.empty() ? "" : ", ", name);
  }
  throw ValueError(concat("no combining kind is called '", kind, "'; use one of: ", choices));
}

std::string print_cuda(const Preset& source, const device::ReductionPlan& plan,
                       std::string_view kind) {
  return concat("#include \"warpfold/device/tile.cuh\"\n\nnamespace tile {\n\n",
                "using namespace warpfold::device;\n\nstatic_assert(kWarpSize == ", source.width,
                ", \"this code is for warps of ", source.width, " lanes\");\n\n",
                "inline constexpr Layout kLayout = ", source.expression, ";\n",
                "using Reduction = TileReduction<kLayout, ", list_axes(plan), ">;\n\n",
                reduce_function(plan, functor_name(kind)),
                "\n// Gives each register the result that it went into. No data changes lanes.\n",
                "template <class T>\nWARPFOLD_DEVICE void broadcast(const T (&results)[",
                plan.values, "], T (&registers)[", plan.source.registers, "]) {\n",
                "  Reduction::broadcast(results, registers);\n}\n\n}  // namespace tile\n");
}

}  // namespace warpfold::layout
