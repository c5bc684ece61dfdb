#include "cli/print_results.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "cli/console.hpp"
#include "cli/json.hpp"
#include "cli/numbers.hpp"
#include "cli/table.hpp"
#include "io/printable.hpp"

namespace warpfold::cli {
namespace {

constexpr std::int64_t kMostPrintedWhole = 1000;
constexpr std::int64_t kPlainEdge = 5;
constexpr std::int64_t kCellEdge = 2;
constexpr std::int64_t kNoCut = std::int64_t{1} << 60;

// Visits the first and the last `edge` of `count` positions, with separators between them and
// "..." for the rest.
template <class Write, class Visit>
void visit_edges(std::int64_t count, std::int64_t edge, std::string_view separator,
                 const Write& write, const Visit& visit) {
  for (std::int64_t position = 0; position < count; ++position) {
    if (position > 0) write(separator);
    if (position == edge && count > 2 * edge) {
      write("...");
      position = count - edge - 1;
    } else {
      visit(position);
    }
  }
}

// `rounded` keeps four digits of a float, so that a wide table can be read at a glance.
std::string table_cell(const ConstView& output, bool whole, bool rounded) {
  const auto text = [&](std::int64_t index) {
    const double value = element_value(output, index);
    const bool rounds = rounded && is_floating(output.dtype) && std::isfinite(value);
    return rounds ? fmt::format("{:.4g}", value) : element_text(output, index);
  };
  if (output.rank() == 0) return text(0);
  std::string cell = "[";
  const auto append = [&](std::string_view part) { cell += part; };
  visit_edges(element_count(output.shape), whole ? kNoCut : kCellEdge, " ", append,
              [&](std::int64_t index) { append(text(index)); });
  return cell + ']';
}

void print_nested(const ConstView& output, int axis, std::int64_t first) {
  if (axis == output.rank()) return print(element_json(output, first));
  print("[");
  visit_edges(output.shape[axis], kNoCut, ",", print, [&](std::int64_t position) {
    print_nested(output, axis + 1, first + position * output.strides[axis]);
  });
  print("]");
}

void print_json_output(std::string_view name, const ConstView& output) {
  print(concat(json_string(name), R"(: {"dtype": )", json_string(name_of(output.dtype)),
               R"(, "shape": )", json_list(output.shape), R"(, "data": )"));
  if (element_count(output.shape) == 0) {
    print("[]");
  } else {
    print_nested(output, 0, 0);
  }
  print("}");
}

void print_json_outcome(const OpInfo& info, const Outcome& outcome) {
  const io::StoredTensor& tensor = *outcome.tensor;
  print(concat(R"(  {"tensor": )", json_string(tensor.name), R"(, "file": )",
               json_string(tensor.path.native()), R"(, "dtype": )", json_string(type_name(tensor)),
               R"(, "shape": )", json_list(tensor.shape), R"(, "note": )",
               outcome.note.empty() ? "null" : json_string(outcome.note), R"(, "outputs": {)"));
  visit_edges(std::ssize(outcome.outputs), kNoCut, ", ", print, [&](std::int64_t number) {
    print_json_output(info.outputs[number].name, outcome.outputs[number]);
  });
  print("}}");
}

}  // namespace

void print_plain(const OpInfo& info, const Outcome& outcome, bool whole) {
  const std::vector<Array>& outputs = outcome.outputs;
  const Dims& shape = outputs.front().view().shape;
  const std::int64_t count = element_count(shape);
  if (count == 0) return note(concat("The result is empty, with shape ", to_string(shape), "."));

  const bool cut = !whole && count > kMostPrintedWhole;
  const std::int64_t edge = cut ? kPlainEdge : kNoCut;
  const bool keeps_rows = outputs.size() == 1 || info.family == Family::kSort;
  const std::int64_t columns = keeps_rows && shape.size() > 1 ? shape.back() : 1;
  if (outputs.size() > 2) {
    std::string heading = "Columns:";
    for (const OutputInfo& output : info.outputs) heading += concat(' ', output.name);
    note(heading);
  }
  visit_edges(count / columns, edge, "\n", print, [&](std::int64_t row) {
    visit_edges(columns, edge, outputs.size() == 1 ? " " : "\t", print, [&](std::int64_t column) {
      visit_edges(std::ssize(outputs), kNoCut, " ", print, [&](std::int64_t number) {
        print(element_text(outputs[number], row * columns + column));
      });
    });
  });
  print("\n");
  if (cut) {
    note(concat("These are the edges of a result of shape ", to_string(shape),
                "; --all prints it whole, and -o saves it."));
  }
}

void print_outcome_table(const OpInfo& info, std::span<const Outcome> outcomes, bool whole) {
  TableRow heading = {"tensor", "dtype", "shape"};
  for (const OutputInfo& output : info.outputs) {
    heading.emplace_back(info.outputs.size() == 1 ? info.name : output.name);
  }
  heading.emplace_back("note");

  std::vector<TableRow> rows = {heading};
  for (const Outcome& outcome : outcomes) {
    const io::StoredTensor& tensor = *outcome.tensor;
    TableRow row = {io::printable(tensor.name), type_name(tensor), to_string(tensor.shape)};
    for (const Array& output : outcome.outputs) {
      row.push_back(table_cell(output, whole, info.op == Op::kDescribe && !whole));
    }
    row.resize(heading.size() - 1, "-");
    row.push_back(outcome.note);
    rows.push_back(std::move(row));
  }
  print_table(rows);
}

void print_json(const OpInfo& info, std::span<const Outcome> outcomes) {
  print(concat(R"({"format": )", kJsonFormat, R"(, "operation": )", json_string(info.name),
               ", \"results\": [\n"));
  visit_edges(std::ssize(outcomes), kNoCut, ",\n", print,
              [&](std::int64_t row) { print_json_outcome(info, outcomes[row]); });
  print("\n]}\n");
}

}  // namespace warpfold::cli
