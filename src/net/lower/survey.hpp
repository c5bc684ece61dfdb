// What lowering knows about each definition before it reduces any.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "net/program.hpp"

namespace warpfold::net::lower {

struct Facts {
  const Net* net = nullptr;
  uint32 origin = 0;  ///< Itself, or for a piece that lowering cut out, the definition it was in.
  uint32 mentions = 0;
  bool recursive = false;
  bool branches = false;  ///< It has a switch, or matches on data.
};

struct DataShape {
  Tree tag;
  std::vector<uint32> field_nodes;  ///< Each field is the left child of one of these.
};

class Survey {
 public:
  /// Fills the program's references and constructors.
  Survey(const Book& book, Program& program);

  uint32 size() const { return static_cast<uint32>(facts_.size()); }
  const Facts& operator[](uint32 definition) const { return facts_[definition]; }

  /// Adds a definition that only calls will mention.
  uint32 add_piece(Net net, uint32 origin);

  /// The tag and the fields, if the tree is `((tag (field (field ... r))) r)`.
  std::optional<DataShape> data_shape(const Net& net, Tree tree) const;

  /// Zero if no definition builds such data.
  uint32 constructor(Port tag, std::size_t field_count) const;

  /// The numbers of fields that constructors with this tag have.
  const std::vector<uint32>& field_counts(uint32 tag_value) const;

  /// Whether the tree is, or names, a function that begins with a switch on its argument.
  bool is_matcher(const Net& net, Tree tree) const;

  /// Whether the definition is a function or a tuple, and not data.
  bool is_lambda(uint32 definition) const;

 private:
  void find_numbers();
  void find_constructors();
  bool branches(const Net& net) const;

  Program& program_;
  std::deque<Facts> facts_;
  std::deque<Net> pieces_;
  std::map<std::pair<Port, std::size_t>, uint32> constructors_;
  std::map<uint32, std::vector<uint32>> field_counts_;
};

}  // namespace warpfold::net::lower
