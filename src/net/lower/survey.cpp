#include "net/lower/survey.hpp"

#include <algorithm>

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
  find_constructors();
}

uint32 Survey::add_piece(Net net, uint32 origin) {
  const uint32 index = size();
  pieces_.push_back(std::move(net));
  facts_.push_back({&pieces_.back(), origin, 1, false, true});
  program_.references.push_back(make_reference(index, false, 0));
  return index;
}

uint32 Survey::constructor(Port tag, std::size_t field_count) const {
  const auto found = constructors_.find({tag, field_count});
  return found == constructors_.end() ? 0 : found->second;
}

const std::vector<uint32>& Survey::field_counts(uint32 tag_value) const {
  static const std::vector<uint32> kNone;
  const auto found = field_counts_.find(tag_value);
  return found == field_counts_.end() ? kNone : found->second;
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

void Survey::find_constructors() {
  const auto declare = [&](const Net& net, Tree tree) -> uint32 {
    const std::optional<DataShape> shape = data_shape(net, tree);
    if (!shape) return 0;
    const Port tag = program_.leaf(shape->tag);
    const auto count = static_cast<uint32>(shape->field_nodes.size());
    if (const uint32 known = constructor(tag, count)) return known;
    const auto index = static_cast<uint32>(program_.constructors.size());
    if (index > kMaxLabel) return 0;
    const uint32 value = payload_of(number_in(tag));
    program_.constructors.push_back({tag, count, make_shape(value, count)});
    std::vector<uint32>& counts = field_counts_[value];
    if (std::ranges::find(counts, count) == counts.end()) counts.push_back(count);
    return constructors_[{tag, count}] = index;
  };
  for (uint32 index = 0; index < size(); ++index) {
    const Net& net = *facts_[index].net;
    for_each_tree(net, [&](Tree tree) { declare(net, tree); });
    const uint32 root = declare(net, net.root);
    if (root != 0 && net.redexes.empty() && program_.constructors[root].field_count == 0) {
      program_.references[index] |= Port{preview_of_constructor(root)} << 32;
    }
  }
}

}  // namespace warpfold::net::lower
