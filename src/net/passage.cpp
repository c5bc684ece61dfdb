#include "net/passage.hpp"

#include <optional>
#include <unordered_map>

#include "warpfold/device/net/rules.hpp"

namespace warpfold::net {

Port begin_definition(Worker& host, const Program& program, uint32 definition) {
  const Port root = make_wire(host);
  const uint32 entry = program.templates[definition].entry;
  if (entry != kNoFunction && program.functions[entry].parameter_count == 0) {
    // No link would make this redex, since a reference stays folded at the end of a wire.
    push_redex(host, host.bag.late, program.references[definition], root);
  } else {
    ++host.interactions;
    unfold(host, definition, root);
  }
  return root;
}

Net read_net(const Program& program, Port root) {
  Net net;
  std::unordered_map<Port, Tree> open_wires;
  struct Place {
    Port port;
    uint32 node;
    bool right;
  };
  std::vector<Place> unread;
  const auto add = [&](Kind kind, std::optional<Port> left, std::optional<Port> right, Tree other) {
    const Tree tree = net.add_node(kind, other, other);
    if (right) unread.push_back({*right, tree.value, true});
    if (left) unread.push_back({*left, tree.value, false});
    return tree;
  };
  const auto copy = [&](Port port) {
    while (tag_of(port) == Tag::kWire && *cell_of(port) != kNoPort) port = *cell_of(port);
    if (is_leaf(port)) return leaf_tree(port);
    const Port* cell = cell_of(port);
    if (tag_of(port) == Tag::kWire) {
      const auto [entry, fresh] = open_wires.try_emplace(port);
      if (fresh) return entry->second = net.add_wire();
      return open_wires.extract(entry).mapped();
    }
    if (tag_of(port) != Tag::kData) return add(kind_for(tag_of(port)), cell[0], cell[1], {});
    const Constructor& constructor = program.constructors[label_of(port)];
    const Tree result = net.add_wire();
    Tree rest = result;
    for (uint32 field = constructor.field_count; field-- > 0;) {
      rest = add(Kind::kCon, cell[field], {}, rest);
    }
    return net.add_node(Kind::kCon, net.add_node(Kind::kCon, leaf_tree(constructor.tag), rest),
                        result);
  };
  net.root = copy(root);
  while (!unread.empty()) {
    const Place place = unread.back();
    unread.pop_back();
    const Tree tree = copy(place.port);
    (place.right ? net.nodes[place.node].right : net.nodes[place.node].left) = tree;
  }
  return net;
}

}  // namespace warpfold::net
