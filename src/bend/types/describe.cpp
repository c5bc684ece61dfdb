#include "bend/types/describe.hpp"

#include <algorithm>
#include <array>

namespace warpfold::bend::types {
namespace {

constexpr std::array<std::string_view, 5> kSimpleNames = {"Any", "None", "u24", "i24", "f24"};
constexpr int kMostParts = 40;

/// Names each unknown alike in all the types that it writes.
class Writer {
 public:
  explicit Writer(TypeGraph& graph) : graph_(graph) {}

  std::string whole(TypeId type) {
    parts_left_ = kMostParts;
    return graph_[type].shape == Shape::kNumber ? "a number" : text(type);
  }

 private:
  std::string text(TypeId type) {
    const TypeNode node = graph_[type];
    if (node.shape < Shape::kData) return std::string(kSimpleNames.at(id_of(node.shape)));
    if (node.shape == Shape::kData || node.shape == Shape::kParameter)
      return std::string(node.name);
    if (node.shape == Shape::kNumber) return "number";
    if (node.shape == Shape::kVariable) return unknown(node.link);
    if (--parts_left_ < 0) return "...";

    std::string left = text(node.left);
    if (node.shape == Shape::kFunction) {
      if (graph_[node.left].shape == Shape::kFunction) left = "(" + left + ")";
      return left + " -> " + text(node.right);
    }
    std::string right = text(node.right);
    if (node.shape == Shape::kApplied) {
      const bool is_first = !left.ends_with(')');
      if (!is_first) left.pop_back();
      return left + (is_first ? "(" : ", ") + right + ")";
    }
    const bool continues = graph_[node.right].shape == Shape::kPair && right.starts_with('(');
    return "(" + left + ", " + (continues ? right.substr(1) : right + ")");
  }

  // The underscore keeps it apart from the user's own variables.
  std::string unknown(TypeId variable) {
    const auto position =
        std::find(unknowns_.begin(), unknowns_.end(), variable) - unknowns_.begin();
    if (position == std::ssize(unknowns_)) unknowns_.push_back(variable);
    const std::string name{'_', static_cast<char>('a' + position % 26)};
    return position < 26 ? name : name + std::to_string(position / 26);
  }

  TypeGraph& graph_;
  std::vector<TypeId> unknowns_;
  int parts_left_ = 0;
};

bool is_number_type(Shape shape) { return shape >= Shape::kU24 && shape <= Shape::kF24; }

}  // namespace

std::string describe(TypeGraph& graph, TypeId type) { return Writer(graph).whole(type); }

std::string describe_mismatch(TypeGraph& graph, TypeId expected, TypeId found) {
  Writer writer(graph);
  const std::string wanted = writer.whole(expected);
  const std::string given = writer.whole(found);
  const std::string message = "expected " + wanted + ", but found " + given;
  const Shape wanted_shape = graph[expected].shape;
  const Shape given_shape = graph[found].shape;
  if (graph.found_cycle()) return message + "; a type cannot contain itself";
  if (is_number_type(wanted_shape) && is_number_type(given_shape)) {
    return message + "; convert it with " + given + "/to_" + wanted;
  }
  if (wanted_shape == Shape::kParameter || given_shape == Shape::kParameter) {
    return message + "; " + (wanted_shape == Shape::kParameter ? wanted : given) +
           " is a type variable, so the caller may choose any type for it";
  }
  if (given_shape == Shape::kFunction && wanted_shape != Shape::kFunction) {
    return message + "; is an argument missing?";
  }
  return message;
}

}  // namespace warpfold::bend::types
