// Numbers, tuples and lists in a running net, as IO calls take and give them.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "net/io/protocol.hpp"
#include "net/machine.hpp"

namespace warpfold::net {

/// A value has not the form that was asked for.
class Malformed : public std::exception {};

/// The readers use nothing up, but they unfold the references that they meet, in place.
class Values {
 public:
  explicit Values(Machine& machine) : machine_(machine) {}

  /// The 24 bits of a number of any type.
  std::optional<uint32> try_payload(Port& port);

  // These throw Malformed.
  uint32 payload(Port& port);
  std::pair<Port&, Port&> pair(Port& port);
  std::string bytes(Port& list);  ///< The low eight bits of each item.
  std::string text(Port& list);   ///< The items are code points, and the result is UTF-8.

  template <class... Ports>
  Port make(Shape shape, Ports... fields) {
    return machine_.data(make_number(NumberKind::kU24, shape.tag),
                         std::array<Port, sizeof...(Ports)>{fields...});
  }

  Port make_bytes(std::string_view bytes);

 private:
  template <class Visit>
  void for_each_item(Port& list, const Visit& visit);

  Machine& machine_;
  std::unordered_map<Port, Port> numbers_;  // By the reference that unfolds to them.
  std::vector<Port*> fields_;
};

}  // namespace warpfold::net
