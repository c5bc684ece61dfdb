#include "net/machine.hpp"

#include "net/cpu/engine.hpp"
#include "net/cuda/engine.hpp"
#include "net/lower/lower.hpp"
#include "net/passage.hpp"
#include "warpfold/device/net/rules.hpp"

namespace warpfold::net {

Machine::Machine(const Book& book, Settings settings)
    : settings_(std::move(settings)), job_{book, program_, settings_, Clock::now()} {
  program_ = settings_.engine == EngineKind::kReference ? plain_program(book)
                                                        : fused_program(book, settings_.profile);
  lowering_seconds_ = seconds_since(job_.start);
  const bool may_move =
      settings_.engine == EngineKind::kAuto && !settings_.cpu_only && settings_.threads == 0;
  if (may_move || settings_.engine == EngineKind::kCuda) {
    engine_ = make_cuda_engine(job_);
  } else {
    engine_ = std::make_unique<CpuEngine>(job_);
  }
}

Machine::~Machine() = default;

Port Machine::start() { return unfold_and_reduce(job_.book.main); }

Port Machine::unfold_and_reduce(uint32 definition) {
  Worker& host = engine_->host();
  const Port root = begin_definition(host, program_, definition);
  engine_->reduce(root);
  return resolve(host, root);
}

Port Machine::apply(Port function, Port argument) {
  Worker& host = engine_->host();
  const Port result = make_wire(host);
  link(host, function, pair(argument, result));
  engine_->reduce(result);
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

Port Machine::open_data(Port& port, std::vector<Port*>& fields) {
  Worker& host = engine_->host();
  fields.clear();
  port = resolve(host, port);
  if (const uint32 index = constructor_in(port)) {
    const Constructor& constructor = program_.constructors[index];
    for (uint32 field = 0; field < constructor.field_count; ++field) {
      fields.push_back(cell_of(port) + field);
    }
    return constructor.tag;
  }
  const auto child = [&](Port node, int side) {
    return cell_of(node)[side] = resolve(host, cell_of(node)[side]);
  };
  if (tag_of(port) != Tag::kCon || tag_of(child(port, 0)) != Tag::kCon) return kNoPort;
  const Port call = child(port, 0);
  Port rest = child(call, 1);
  for (; tag_of(rest) == Tag::kCon; rest = child(rest, 1)) fields.push_back(cell_of(rest));
  return tag_of(rest) == Tag::kWire && rest == child(port, 1) ? child(call, 0) : kNoPort;
}

Port Machine::pair(Port left, Port right) {
  return make_node(engine_->host(), Tag::kCon, left, right);
}

Port Machine::data(Port tag, std::span<const Port> fields) {
  Worker& host = engine_->host();
  const auto count = static_cast<uint32>(fields.size());
  // Those of IO's answers come last.
  for (auto index = static_cast<uint32>(program_.constructors.size()); --index > 0;) {
    const Constructor& constructor = program_.constructors[index];
    if (constructor.tag != tag || constructor.field_count != count) continue;
    Port* cell = count == 0 ? nullptr : allocate(host, class_of_fields(count));
    std::copy(fields.begin(), fields.end(), cell);
    return make_port(Tag::kData, cell, index);
  }
  const Port result = make_wire(host);
  Port rest = result;
  for (auto field = fields.rbegin(); field != fields.rend(); ++field) rest = pair(*field, rest);
  return pair(pair(tag, rest), result);
}

void Machine::erase(Port port) { link(engine_->host(), kEraserPort, port); }

Net Machine::read(Port port) const { return read_net(program_, port); }

Statistics Machine::statistics() const {
  Statistics statistics = engine_->statistics();
  statistics.compile_seconds += lowering_seconds_;
  return statistics;
}

}  // namespace warpfold::net
