#include "net/lower/survey.hpp"

#include <algorithm>
#include <set>

#include "net/mentions.hpp"
#include "net/safety.hpp"

namespace warpfold::net::lower {
namespace {

bool begins_with_switch(const Net& net, Tree tree) {
  return tree.kind == Kind::kCon && net.nodes[tree.value].left.kind == Kind::kSwitch;
}

}  // namespace

std::optional<DataShape> Survey::data_shape(const Net& net, Tree tree) const {
  if (tree.kind != Kind::kCon) return {};
  const auto [call, result] = net.nodes[tree.value];
  if (result.kind != Kind::kWire || call.kind != Kind::kCon) return {};
  DataShape shape = {net.nodes[call.value].left, {}};
  if (shape.tag.kind != Kind::kNumber && shape.tag.kind != Kind::kReference) return {};
  if (kind_of(number_in(program_.leaf(shape.tag))) != NumberKind::kU24) return {};
  Tree rest = net.nodes[call.value].right;
  for (; rest.kind == Kind::kCon && shape.field_nodes.size() < kMaxFields;
       rest = net.nodes[rest.value].right) {
    shape.field_nodes.push_back(rest.value);
  }
  if (rest != result) return {};
  return shape;
}

Survey::Survey(const Book& book, Program& program) : program_(program) {
  const std::vector<bool> unsafe = find_unsafe(book);
  const DefinitionGraph mentions = find_mentions(book);
  const std::vector<bool> recursive = find_call_order(mentions).is_on_cycle;
  for (const Definition& definition : book.definitions) {
    program.references.push_back(make_reference(size(), unsafe[size()], 0));
    facts_.push_back({.net = &definition.net, .origin = size(), .recursive = recursive[size()]});
  }
  for (Facts& facts : facts_) {
    for (uint32 target : mentions[facts.origin]) ++facts_[target].mentions;
    facts.branches = branches(*facts.net);
  }
  find_numbers();
  find_constructors(book);
  // A match cannot tell these apart, and must not spend its few guesses on one shape.
  std::set<DataType> seen;
  std::erase_if(data_types_, [&](const DataType& type) { return !seen.insert(type).second; });
  types_by_name_.clear();
}

uint32 Survey::add_piece(Piece piece) {
  const uint32 index = size();
  const Piece& kept = pieces_.emplace_back(std::move(piece));
  facts_.push_back({&kept.net, kept.origin, 1, false, true, &kept});
  program_.references.push_back(make_reference(index, false, 0));
  return index;
}

uint32 Survey::origin_of(uint32 definition, uint32 node) const {
  const Piece* piece = facts_[definition].piece;
  return piece == nullptr ? definition : piece->operator_origins.at(node);
}

uint32 Survey::constructor(Port tag, std::size_t field_count) const {
  const auto found = constructors_.find({tag, field_count});
  return found == constructors_.end() ? 0 : found->second;
}

bool Survey::is_matcher(const Net& net, Tree tree) const {
  if (tree.kind != Kind::kReference) return begins_with_switch(net, tree);
  const Net& named = *facts_[tree.value].net;
  return begins_with_switch(named, named.root);
}

bool Survey::is_lambda(uint32 definition) const {
  const Net& net = *facts_[definition].net;
  return net.root.kind == Kind::kCon && !data_shape(net, net.root);
}

bool Survey::branches(const Net& net) const {
  bool found = false;
  for_each_tree(net, [&](Tree tree) {
    found |= tree.kind == Kind::kSwitch ||
             (tree.kind == Kind::kCon && is_matcher(net, net.nodes[tree.value].left));
  });
  return found;
}

void Survey::find_numbers() {
  constexpr int kLongestAlias = 8;
  for (uint32 index = 0; index < size(); ++index) {
    Tree tree = {Kind::kReference, index};
    for (int step = 0; step < kLongestAlias && tree.kind == Kind::kReference; ++step) {
      const Net& net = *facts_[tree.value].net;
      tree = net.redexes.empty() ? net.root : Tree{};
    }
    if (tree.kind == Kind::kNumber) program_.references[index] |= Port{tree.value} << 32;
  }
}

// `name` is "Type/Constructor" or "Object", perhaps with "/tag" after it.
void Survey::add_to_type(std::string_view name, uint32 tag_value, uint32 field_count) {
  const bool is_tag = name.ends_with("/tag");
  if (is_tag) name.remove_suffix(4);
  const std::size_t slash = name.rfind('/');
  const auto [first, last] = types_by_name_.equal_range(name.substr(0, slash));
  for (auto type = first; type != last; ++type) {
    if (data_types_[type->second].field_counts.try_emplace(tag_value, field_count).first->second ==
        field_count)
      return;
  }
  types_by_name_.emplace(name.substr(0, slash), data_types_.size());
  data_types_.push_back({{{tag_value, field_count}}, slash == name.npos && is_tag});
}

void Survey::find_constructors(const Book& book) {
  const auto declare = [&](uint32 definition, Tree tree) -> uint32 {
    const Net& net = *facts_[definition].net;
    const std::optional<DataShape> shape = data_shape(net, tree);
    if (!shape) return 0;
    const Port tag = program_.leaf(shape->tag);
    const auto count = static_cast<uint32>(shape->field_nodes.size());
    const uint32 value = payload_of(number_in(tag));
    const bool named = shape->tag.kind == Kind::kReference;
    add_to_type(book.definitions[named ? shape->tag.value : definition].name, value, count);
    if (const uint32 known = constructor(tag, count)) return known;
    const auto index = static_cast<uint32>(program_.constructors.size());
    if (index > kMaxLabel) return 0;
    program_.constructors.push_back({tag, count, make_shape(value, count)});

    return constructors_[{tag, count}] = index;
  };
  for (uint32 index = 0; index < size(); ++index) {
    const Net& net = *facts_[index].net;
    for_each_tree(net, [&](Tree tree) { declare(index, tree); });
    const uint32 root = declare(index, net.root);
    if (root != 0 && net.redexes.empty() && program_.constructors[root].field_count == 0) {
      program_.references[index] |= Port{preview_of_constructor(root)} << 32;
    }
  }
}

}  // namespace warpfold::net::lower
