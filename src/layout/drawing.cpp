#include "layout/drawing.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "base/text.hpp"

namespace warpfold::layout {
namespace {

using device::Digit;
using device::Layout;
using device::Level;
using device::ReductionPlan;

// A tile with no more rows and columns than this is drawn element by element.
constexpr int kWholeSide = 32;
constexpr std::size_t kLineWidth = 100;

std::span<const Digit> digits_of(const Layout& layout) {
  return {layout.digits, static_cast<std::size_t>(layout.digit_count)};
}

// A nested layout has at most one digit of lanes, and one of warps, for each axis.
Digit digit_along(const Layout& layout, Level level, int axis) {
  for (const Digit& digit : digits_of(layout)) {
    if (digit.level == level && digit.axis == axis) return digit;
  }
  return {level, 0, 1, axis, layout.extent(axis)};
}

template <class Item>
void append(std::string& list, std::string_view separator, const Item& item) {
  list += concat(list.empty() ? "" : separator, item);
}

std::string counted(int count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string formula(const Layout& layout, int axis, int width) {
  std::vector<Digit> digits(layout.digits, layout.digits + layout.digit_count);
  std::ranges::sort(digits, std::greater{}, &Digit::weight);
  std::string sum;
  for (const Digit& digit : digits) {
    if (digit.axis != axis) continue;
    const auto level = static_cast<int>(digit.level);
    const char* const names[] = {"register", "lane", "warp"};
    const int limits[] = {layout.registers, width, layout.warps};
    std::string term = names[level];
    if (digit.stride > 1) term += concat(" / ", digit.stride);
    if (digit.stride * digit.count < limits[level]) term += concat(" % ", digit.count);
    if (digit.weight > 1) {
      term = concat(digit.weight, " * ", term == names[level] ? term : '(' + term + ')');
    }
    append(sum, " + ", term);
  }
  return sum.empty() ? "0" : sum;
}

// A row or a column of a drawing. A cell shows the sum of its row's and its column's numbers.
struct Band {
  std::string label;
  int number = 0;
};

// The bands of axes `first` to `end` - 1 in row-major order: one for each position if `whole`, or
// else one for each run of positions with one holder, until the holders repeat.
std::vector<Band> bands(const Layout& layout, Level level, int first, int end, bool whole) {
  std::vector<Band> outer(1);
  for (int axis = std::max(first, 0); axis < end; ++axis) {
    const Digit digit = digit_along(layout, level, axis);
    const int run = whole ? 1 : digit.weight;
    const int length = whole ? layout.extent(axis) : digit.weight * digit.count;
    std::vector<Band> inner;
    for (const Band& band : outer) {
      for (int at = 0; at < length; at += run) {
        inner.push_back({band.label, band.number + at / digit.weight % digit.count * digit.stride});
        append(inner.back().label, ",", run == 1 ? concat(at) : concat(at, '-', at + run - 1));
      }
    }
    outer = std::move(inner);
  }
  return outer;
}

std::size_t widest_label(const std::vector<Band>& bands) {
  std::size_t widest = 0;
  for (const Band& band : bands) widest = std::max(widest, band.label.size());
  return widest;
}

std::string padded(const std::string& text, std::size_t width) {
  return std::string(width - text.size(), ' ') + text;
}

// The last axis runs across and the others down. Columns that do not fit go on below.
std::string grid(const Layout& layout, Level level, bool whole) {
  const std::vector<Band> rows = bands(layout, level, 0, layout.rank - 1, whole);
  const std::vector<Band> columns = bands(layout, level, layout.rank - 1, layout.rank, whole);
  const std::size_t margin = widest_label(rows);
  const std::size_t cell = std::max<std::size_t>(widest_label(columns), 2) + 1;
  std::size_t across = columns.size();
  while (across > 4 && margin + 2 + across * cell > kLineWidth) across = (across + 1) / 2;

  std::string text;
  for (std::size_t first = 0; first < columns.size(); first += across) {
    const auto shown = std::span(columns).subspan(first, std::min(across, columns.size() - first));
    text += concat(first > 0 ? "\n" : "", padded("", margin + 2));
    for (const Band& column : shown) text += padded(column.label, cell);
    text += concat('\n', padded("+", margin + 2), std::string(shown.size() * cell, '-'), '\n');
    for (const Band& row : rows) {
      text += padded(row.label, margin) + " |";
      for (const Band& column : shown) text += padded(concat(row.number + column.number), cell);
      text += '\n';
    }
  }
  return text;
}

std::string repeats(const Layout& layout) {
  std::string list;
  for (int axis = 0; axis < layout.rank; ++axis) {
    const Digit digit = digit_along(layout, Level::kLane, axis);
    const int period = digit.weight * digit.count;
    if (period == layout.extent(axis)) continue;
    append(list, " and ", concat("every ", period, " along axis ", axis));
  }
  return list.empty() ? "" : concat("The lanes repeat ", list, ".\n");
}

std::string copies(const Layout& layout, Level level, int count, std::string_view name) {
  int copying = 0;
  for (int number = 0; number < count; ++number) {
    copying += layout.first_copy(level, number) != number ? 1 : 0;
  }
  if (copying == 0) return "";
  return concat("The ", name, " not shown (", copying, " of ", count,
                ") hold copies, which count once.\n");
}

std::string describe_cluster(const device::LaneCluster& cluster) {
  std::string offsets;
  for (int step = 1; step < cluster.size; step *= 2) append(offsets, ", ", step * cluster.stride);
  return concat("cluster(size = ", cluster.size, ", stride = ", cluster.stride, ") along axis ",
                cluster.axis, ", by xor with ", offsets);
}

}  // namespace

std::string draw_layout(const Layout& layout, int width) {
  std::string shape;
  std::string formulas;
  int rows = 1;
  for (int axis = 0; axis < layout.rank; ++axis) {
    append(shape, "x", layout.extent(axis));
    formulas += concat("  axis ", axis, " = ", formula(layout, axis, width), '\n');
    if (axis < layout.rank - 1) rows *= layout.extent(axis);
  }
  const bool whole = rows <= kWholeSide && layout.extent(layout.rank - 1) <= kWholeSide;

  std::string text = concat(
      "A tile of ", shape.empty() ? "one element" : shape, " in ", counted(layout.warps, "warp"),
      " of ", width, " lanes, with ", counted(layout.registers, "register"), " in each lane:\n",
      formulas, "\nThe lane that holds each element:\n", grid(layout, Level::kLane, whole),
      whole ? "" : repeats(layout), copies(layout, Level::kLane, width, "lanes"));
  if (layout.warps == 1) return text;
  return concat(text, "\nThe warp that holds each element:\n", grid(layout, Level::kWarp, false),
                copies(layout, Level::kWarp, layout.warps, "warps"));
}

std::string list_axes(const ReductionPlan& plan) {
  std::string list;
  for (int axis = 0; axis < plan.source.rank; ++axis) {
    if (plan.reduces(axis)) append(list, ", ", axis);
  }
  return list;
}

std::string describe_plan(const ReductionPlan& plan, int element_bytes) {
  const std::string in_thread =
      plan.folded == 1 ? "nothing"
                       : concat("fold ", plan.folded, " registers into each of its results");
  std::string across_lanes;
  for (int i = 0; i < plan.cluster_count; ++i) {
    append(across_lanes, ", then\n                   ", describe_cluster(plan.clusters[i]));
  }
  const std::string across_warps =
      plan.warp_parts == 1 ? "nothing, so no shared memory"
                           : concat("combine ", plan.warp_parts, " partial results through ",
                                    plan.shared_elements(), " elements of shared memory");
  const int shuffles = plan.shuffles(element_bytes);
  const int butterfly = plan.butterfly_shuffles(element_bytes);
  return concat("Reducing ", plan.source.rank - plan.result.rank == 1 ? "axis " : "axes ",
                list_axes(plan), " gives ", counted(plan.outputs(), "result"), ", ", plan.values,
                " in each lane:\n  1. In a thread:  ", in_thread,
                "\n  2. Across lanes: ", across_lanes.empty() ? "nothing" : across_lanes,
                "\n  3. Across warps: ", across_warps, "\nShuffles in each lane: ", shuffles,
                shuffles == butterfly ? "" : concat(" by halving; butterflies take ", butterfly),
                '\n');
}

}  // namespace warpfold::layout
