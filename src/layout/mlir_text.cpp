#include "layout/mlir_text.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "base/text.hpp"
#include "layout/fold_tree.hpp"
#include "layout/nested_text.hpp"

namespace warpfold::layout {
namespace {

using device::Digit;
using device::Level;
using device::ReductionPlan;

constexpr std::string_view kElements[] = {"f16", "bf16", "f32", "f64", "i8", "i16", "i32", "i64"};

struct Combiner {
  std::string_view kind;
  std::string_view of_integers;
  std::string_view of_floats;
};

constexpr Combiner kCombiners[] = {
    {"add", "addi", "addf"},      {"mul", "muli", "mulf"},
    {"and", "andi", ""},          {"or", "ori", ""},
    {"xor", "xori", ""},          {"minui", "minui", ""},
    {"maxui", "maxui", ""},       {"minsi", "minsi", ""},
    {"maxsi", "maxsi", ""},       {"minnumf", "", "minnumf"},
    {"maxnumf", "", "maxnumf"},   {"minimumf", "", "minimumf"},
    {"maximumf", "", "maximumf"},
};

/// The op of the arith dialect that combines two values.
std::string_view combining_op(std::string_view kind, std::string_view element) {
  if (std::ranges::count(kElements, element) == 0) {
    throw ValueError(concat("'", element, "' is not an element type for MLIR; use f16, bf16, f32, ",
                            "f64, i8, i16, i32 or i64"));
  }
  std::string suitable;
  for (const Combiner& each : kCombiners) {
    const std::string_view op = element.starts_with('i') ? each.of_integers : each.of_floats;
    if (op.empty()) continue;
    if (each.kind == kind) return op;
    suitable += concat(suitable.empty() ? "" : ", ", each.kind);
  }
  const auto message = concat("'", kind, "' cannot reduce ", element, "; use one of: ", suitable);
  if (std::ranges::count(kCombiners, kind, &Combiner::kind) != 0) throw TypeError(message);
  throw ValueError(message);
}

class Printer {
 public:
  Printer(const ReductionPlan& plan, int width, std::string_view kind, std::string_view element)
      : plan_(plan),
        width_(width),
        kind_(kind),
        element_(element),
        combiner_(combining_op(kind, element)),
        registers_(concat("vector<", plan.source.registers, 'x', element, '>')),
        results_(concat("vector<", plan.values, 'x', element, '>')),
        scratch_(concat("memref<", plan.warp_parts, 'x', plan.outputs(), 'x', element,
                        ", #gpu.address_space<workgroup>>")) {}

  std::string print() && {
    print_reduce();
    text_ += "\n// Gives each register the result that it went into. No data changes lanes.\n";
    text_ += concat("func.func @broadcast(%results: ", results_, ") -> ", registers_, " {\n");
    const auto tile = pick("%results", results_, plan_.source.registers,
                           [&](int reg) { return plan_.result_register(reg); });
    line("return ", tile, " : ", registers_);
    return text_ + "}\n";
  }

 private:
  void print_reduce() {
    const bool shared = plan_.warp_parts > 1;
    text_ += concat("// For subgroups of ", width_, " lanes. Every thread of the ",
                    shared ? "block" : "subgroup", " must call this, and each gets its results.\n");
    if (shared) {
      text_ +=
          concat("// Each group of ", plan_.source.warps, " subgroups needs its own %scratch.\n");
    }
    text_ += concat("func.func @reduce(%registers: ", registers_, ", %accumulator: ", results_,
                    shared ? ", %scratch: " + scratch_ : "", ") -> ", results_, " {\n");
    line("// In the thread.");
    std::string partial = fold(plan_.folded, [&](int term) {
      return pick("%registers", registers_, plan_.values,
                  [&](int value) { return plan_.source_register(value, term); });
    });
    if (plan_.cluster_count > 0) line("// Across lanes.");
    for (const auto& cluster : std::span(plan_.clusters, plan_.cluster_count)) {
      partial =
          define("gpu.subgroup_reduce ", kind_, ' ', partial, " cluster(size = ", cluster.size,
                 ", stride = ", cluster.stride, ") : (", results_, ") -> ", results_);
    }
    if (shared) partial = across_subgroups(partial);
    line("return ", combine(partial, "%accumulator"), " : ", results_);
    text_ += "}\n";
  }

  std::string across_subgroups(const std::string& partial) {
    line("// Across subgroups.");
    std::string thread = define("gpu.thread_id z");
    for (const char axis : {'y', 'x'}) {
      const std::string outer = arithmetic("muli", thread, define("gpu.block_dim ", axis));
      thread = arithmetic("addi", outer, define("gpu.thread_id ", axis));
    }
    // Results are numbered by their kept digits. A thread with any other bits set holds a copy.
    const std::string zero = index(0);
    std::string row = zero;
    std::string column = zero;
    std::string first_copy = zero;
    int columns = 1;
    for (const Digit& digit : std::span(plan_.source.digits, plan_.source.digit_count)) {
      const bool reduced = plan_.reduces(digit.axis);
      if (digit.level == Level::kRegister || (digit.level == Level::kLane && reduced)) continue;
      const int stride = digit.stride * (digit.level == Level::kWarp ? width_ : 1);
      const auto number =
          digit.level == Level::kLane ? arithmetic("remui", thread, width_) : thread;
      const auto value = arithmetic("remui", arithmetic("divui", number, stride), digit.count);
      first_copy = add_scaled(first_copy, value, stride);
      if (reduced) {
        row = add_scaled(row, value, plan_.warp_part(digit.stride));
      } else {
        column = add_scaled(column, value, columns);
        columns *= digit.count;
      }
    }
    const std::string own = arithmetic("remui", thread, plan_.source.warps * width_);
    const std::string writes = arithmetic("cmpi eq,", own, first_copy);
    std::vector<std::string> places;
    for (int value = 0; value < plan_.values; ++value) {
      places.push_back(arithmetic("addi", column, value * columns));
    }

    line("gpu.barrier");
    line("scf.if ", writes, " {");
    indent_ += "  ";
    for (int value = 0; value < plan_.values; ++value) {
      const auto stored =
          define("vector.extract ", partial, '[', value, "] : ", element_, " from ", results_);
      line("memref.store ", stored, ", %scratch[", row, ", ", places[value], "] : ", scratch_);
    }
    indent_.resize(2);
    line("}");
    line("gpu.barrier");

    return fold(plan_.warp_parts, [&](int part) {
      row = index(part);
      std::string loaded;
      for (const std::string& place : places) {
        loaded += loaded.empty() ? "" : ", ";
        loaded += define("memref.load %scratch[", row, ", ", place, "] : ", scratch_);
      }
      return define("vector.from_elements ", loaded, " : ", results_);
    });
  }

  template <class Term>
  std::string fold(int count, const Term& term) {
    return fold_tree(count, term, [&](const auto& a, const auto& b) { return combine(a, b); });
  }

  template <class Number>
  std::string pick(std::string_view source, const std::string& type, int count, Number number) {
    std::string numbers;
    for (int i = 0; i < count; ++i) numbers += concat(i == 0 ? "" : ", ", number(i));
    return define("vector.shuffle ", source, ", ", source, " [", numbers, "] : ", type, ", ", type);
  }

  std::string combine(const std::string& left, const std::string& right) {
    return define("arith.", combiner_, ' ', left, ", ", right, " : ", results_);
  }

  std::string index(int value) { return define("arith.constant ", value, " : index"); }
  std::string arithmetic(std::string_view op, const std::string& left, const std::string& right) {
    return define("arith.", op, ' ', left, ", ", right, " : index");
  }
  std::string arithmetic(std::string_view op, const std::string& left, int right) {
    return arithmetic(op, left, index(right));
  }
  std::string add_scaled(const std::string& sum, const std::string& value, int factor) {
    return arithmetic("addi", sum, factor == 1 ? value : arithmetic("muli", value, factor));
  }

  template <class... Parts>
  void line(const Parts&... parts) {
    text_ += concat(indent_, parts..., '\n');
  }

  /// Prints an op, and returns the name of its result.
  template <class... Parts>
  std::string define(const Parts&... parts) {
    std::string name = concat('%', names_++);
    line(name, " = ", parts...);
    return name;
  }

  const ReductionPlan& plan_;
  int width_;
  std::string_view kind_;
  std::string_view element_;
  std::string_view combiner_;
  std::string registers_;
  std::string results_;
  std::string scratch_;
  std::string text_;
  std::string indent_ = "  ";
  int names_ = 0;
};

}  // namespace

std::string print_mlir(const ReductionPlan& plan, int width, std::string_view kind,
                       std::string_view element) {
  if (!plan.valid()) throw ValueError(describe_fault(plan.fault, plan.fault_axis));
  return Printer(plan, width, kind, element).print();
}

}  // namespace warpfold::layout
