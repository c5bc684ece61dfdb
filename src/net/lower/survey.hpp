// What lowering knows about each definition before it reduces any.
#pragma once

#include <compare>
#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "net/program.hpp"

namespace warpfold::net::lower {

/// A definition that lowering makes, and that only calls mention.
struct Piece {
  Net net;
  uint32 origin = 0;
  std::optional<uint32> arity;                ///< If set, all its other ports are results.
  std::map<uint32, uint32> operator_origins;  ///< By node.
};

struct Facts {
  const Net* net = nullptr;
  uint32 origin = 0;  ///< Itself, or for a piece that lowering cut out, the definition it was in.
  uint32 mentions = 0;
  bool recursive = false;
  bool branches = false;  ///< It has a switch, or matches on data.
  const Piece* piece = nullptr;
};

struct DataShape {
  Tree tag;
  std::vector<uint32> field_nodes;  ///< Each field is the left child of one of these.
};

/// Constructors that seem to belong together, going by the names that Bend gives their tags.
struct DataType {
  std::map<uint32, uint32> field_counts;  ///< By tag. Not empty.
  bool is_object = false;

  auto operator<=>(const DataType&) const = default;
};

class Survey {
 public:
  /// Fills the program's references and constructors.
  Survey(const Book& book, Program& program);

  uint32 size() const { return static_cast<uint32>(facts_.size()); }
  Facts operator[](uint32 definition) const { return facts_[definition]; }

  uint32 add_piece(Piece piece);

  /// The book's definition that an operator node was written in.
  uint32 origin_of(uint32 definition, uint32 node) const;

  /// The tag and the fields, if the tree is `((tag (field (field ... r))) r)`.
  std::optional<DataShape> data_shape(const Net& net, Tree tree) const;

  /// Zero if no definition builds such data.
  uint32 constructor(Port tag, std::size_t field_count) const;

  /// No two are equal.
  const std::vector<DataType>& data_types() const { return data_types_; }

  /// Whether the tree is, or names, a function that begins with a switch on its argument.
  bool is_matcher(const Net& net, Tree tree) const;

  /// Whether the definition is a function or a tuple, and not data.
  bool is_lambda(uint32 definition) const;

 private:
  void find_numbers();
  void find_constructors(const Book& book);
  void add_to_type(std::string_view name, uint32 tag_value, uint32 field_count);
  bool branches(const Net& net) const;

  Program& program_;
  std::vector<Facts> facts_;
  std::deque<Piece> pieces_;
  std::map<std::pair<Port, std::size_t>, uint32> constructors_;
  std::vector<DataType> data_types_;
  std::multimap<std::string_view, std::size_t> types_by_name_;
};

}  // namespace warpfold::net::lower
