#include "net/machine.hpp"

#include <unordered_map>

#include "net/cpu/engine.hpp"
#include "net/lower/lower.hpp"
#include "warpfold/device/net/run.hpp"

namespace warpfold::net {

Machine::Machine(const Book& book, Settings settings)
    : settings_(std::move(settings)), job_{book, program_, settings_, Clock::now()} {
  program_ = settings_.engine == EngineKind::kReference ? plain_program(book)
                                                        : fused_program(book, settings_.profile);
  lowering_seconds_ = seconds_since(job_.start);
  engine_ = make_cpu_engine(job_);
}

Machine::~Machine() = default;

Port Machine::start() { return unfold_and_reduce(job_.book.main); }

Port Machine::unfold_and_reduce(uint32 definition) {
  Worker& host = engine_->host();
  const Port root = make_wire(host);
  const uint32 entry = program_.templates[definition].entry;
  if (entry != kNoFunction && program_.functions[entry].parameter_count == 0) {
    // No link would make this redex, since a reference stays folded at the end of a wire.
    push_redex(host, host.bag.late, program_.references[definition], root);
  } else {
    ++host.interactions;
    unfold(host, definition, root);
  }
  engine_->reduce();
  return resolve(host, root);
}

Port Machine::apply(Port function, Port argument) {
  Worker& host = engine_->host();
  const Port result = make_wire(host);
  link(host, function, pair(argument, result));
  engine_->reduce();
  return resolve(host, result);
}

Port Machine::force(Port port) {
  port = resolve(engine_->host(), port);
  while (tag_of(port) == Tag::kReference) port = unfold_and_reduce(definition_of(port));
  return port;
}

std::optional<std::pair<Port*, Port*>> Machine::open(Port& port) {
  port = resolve(engine_->host(), port);
  if (tag_of(port) == Tag::kData) port = expand_data(engine_->host(), port);
  if (tag_of(port) != Tag::kCon) return {};
  return std::pair(cell_of(port), cell_of(port) + 1);
}

Port Machine::pair(Port left, Port right) {
  return make_node(engine_->host(), Tag::kCon, left, right);
}

Port Machine::data(Port tag, std::span<const Port> fields) {
  Worker& host = engine_->host();
  const auto count = static_cast<uint32>(fields.size());
  for (uint32 index = 1; index < program_.constructors.size() && count != 0; ++index) {
    const Constructor& constructor = program_.constructors[index];
    if (constructor.tag != tag || constructor.field_count != count) continue;
    Port* cell = allocate(host, class_of_fields(count));
    std::copy(fields.begin(), fields.end(), cell);
    return make_port(Tag::kData, cell, index);
  }
  const Port result = make_wire(host);
  Port rest = result;
  for (auto field = fields.rbegin(); field != fields.rend(); ++field) rest = pair(*field, rest);
  return pair(pair(tag, rest), result);
}

void Machine::erase(Port port) { link(engine_->host(), kEraserPort, port); }

Net Machine::read(Port root) const {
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
    const Constructor& constructor = program_.constructors[label_of(port)];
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

Statistics Machine::statistics() const {
  Statistics statistics = engine_->statistics();
  statistics.compile_seconds += lowering_seconds_;
  return statistics;
}

}  // namespace warpfold::net
