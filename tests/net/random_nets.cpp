#include "net/random_nets.hpp"

#include <bit>
#include <string>
#include <utility>

#include "net/mentions.hpp"
#include "net/random.hpp"
#include "net/reference_net.hpp"

namespace warpfold::net::testing {
namespace {

/// Grows the trees of one definition, and then joins their free ends in random pairs.
class NetGrower {
 public:
  NetGrower(Random& random, std::uint32_t index, std::uint32_t definitions)
      : random_(random), index_(index), definitions_(definitions), has_dups_(random.percent(50)) {}

  Net run(std::uint32_t size) && {
    const bool is_main = index_ == 0;
    if (!is_main && random_.percent(15)) return {closed_leaf(), {}, {}, 0};
    net_.root = grow(random_.below(size / 2 + 1) + (is_main ? 1 : 0));
    for (std::uint32_t count = random_.below(size / 4 + 2) + is_main; count > 0; --count) {
      const Tree left = random_.percent(50) ? closed_leaf() : grow(random_.below(4));
      const Tree right = grow(random_.percent(90) ? 1 + random_.below(4) : 0);
      const bool marked = left.kind == Kind::kReference && random_.percent(30);
      net_.redexes.push_back(marked || random_.percent(70) ? Redex{left, right, marked}
                                                           : Redex{right, left});
    }

    std::vector<Tree*> ends;
    for_each_tree(net_, [&](Tree& tree) {
      if (tree.kind != Kind::kWire) return;
      ends.push_back(&tree);
      std::swap(ends.back(), ends[random_.below(ends.size())]);
    });
    for (; ends.size() >= 2; ends.resize(ends.size() - 2)) {
      *ends.end()[-1] = *ends.end()[-2] = net_.add_wire();
    }
    if (!ends.empty()) *ends[0] = closed_leaf();
    return std::move(net_);
  }

 private:
  Tree grow(std::uint32_t nodes) {
    if (nodes == 0) return random_.percent(60) ? Tree{Kind::kWire, 0} : closed_leaf();
    Kind kind = random_.pick({Kind::kCon, Kind::kCon, Kind::kCon, Kind::kDup, Kind::kDup,
                              Kind::kOperator, Kind::kOperator, Kind::kSwitch});
    if (kind == Kind::kDup && !has_dups_) kind = Kind::kCon;
    const std::uint32_t on_left = random_.below(nodes);
    const bool has_operand = kind == Kind::kOperator && on_left == 0 && random_.percent(60);
    const Tree left = has_operand ? Tree{Kind::kNumber, random_.any_number()} : grow(on_left);
    return net_.add_node(kind, left, grow(nodes - 1 - on_left));
  }

  Tree closed_leaf() {
    const std::uint32_t later = definitions_ - 1 - index_;
    if (random_.percent(2)) return {Kind::kReference, random_.below(definitions_)};
    if (later > 0 && random_.percent(35))
      return {Kind::kReference, index_ + 1 + random_.below(later)};
    if (random_.percent(25)) return {Kind::kEraser, 0};
    return {Kind::kNumber, random_.any_number()};
  }

  Random& random_;
  std::uint32_t index_;
  std::uint32_t definitions_;
  bool has_dups_;
  Net net_;
};

}  // namespace

Number Random::number(NumberKind type) {
  if (type != NumberKind::kF24) {
    if (percent(70)) return make_number(type, below(10) - (type == NumberKind::kI24 ? 4 : 0));
    if (percent(50)) return make_number(type, below(1 << 24));
    return make_number(type, pick({23, 24, 31, 32, 255, 0x7FFFFF, 0x800000, 0xFFFFFF}));
  }
  if (percent(80)) {
    const float quarters = static_cast<float>(below(64)) - 16;
    return make_number(type, std::bit_cast<uint32>(quarters / 4) >> 8);
  }
  if (percent(60)) return make_number(type, below(0x7F8000) | (percent(50) ? 0x800000 : 0));
  return make_number(type, pick({0x000001, 0x800000, 0x7F7FFF, 0x7F8000, 0xFF8000, 0x7FC001}));
}

Number Random::any_number() {
  const NumberKind type =
      pick({NumberKind::kU24, NumberKind::kU24, NumberKind::kI24, NumberKind::kF24});
  const auto op = static_cast<NumberKind>(static_cast<uint32>(NumberKind::kAdd) + below(19));
  if (percent(55)) return number(type);
  if (percent(60)) return make_number(op, payload_of(number(type)));
  return make_number(NumberKind::kSymbol, static_cast<uint32>(percent(70) ? op : type));
}

Book random_book(std::uint64_t seed, std::uint32_t size) {
  for (Random random(seed);;) {
    const std::uint32_t count = 1 + random.below(7);
    Book book;
    for (std::uint32_t index = 0; index < count; ++index) {
      const std::string name = index == 0 ? "main" : "net" + std::to_string(index);
      book.definitions.push_back({name, NetGrower(random, index, count).run(size), "@" + name, ""});
    }
    if (evaluate(book, 1000).finished) return book;
  }
}

}  // namespace warpfold::net::testing
