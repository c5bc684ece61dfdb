#include "net/io/values.hpp"

#include "base/utf8.hpp"

namespace warpfold::net {
namespace {

constexpr std::size_t kItemsBetweenChecks = 1 << 16;

}  // namespace

std::optional<uint32> Values::try_payload(Port& port) {
  if (number_in(port) != 0) return payload_of(number_in(port));
  const Port before = port;
  const auto known = numbers_.find(before);
  port = known != numbers_.end() ? known->second : machine_.force(before);
  if (!is_number(port)) return {};
  if (tag_of(before) == Tag::kReference) numbers_[before] = port;
  return payload_of(static_cast<Number>(port));
}

uint32 Values::payload(Port& port) {
  const std::optional<uint32> found = try_payload(port);
  if (!found) throw Malformed();
  return *found;
}

std::pair<Port&, Port&> Values::pair(Port& port) {
  port = machine_.force(port);
  const auto children = machine_.open(port);
  if (!children) throw Malformed();
  return {*children->first, *children->second};
}

template <class Visit>
void Values::for_each_item(Port& list, const Visit& visit) {
  Port* rest = &list;
  for (std::size_t count = 1;; ++count) {
    Port tag = machine_.open_data(*rest, fields_);
    if (tag == kNoPort) {
      *rest = machine_.force(*rest);
      tag = machine_.open_data(*rest, fields_);
    }
    if (!is_leaf(tag)) throw Malformed();
    const uint32 value = payload(tag);
    if (value == kNil.tag && fields_.empty()) return;
    if (value != kCons.tag || fields_.size() != kCons.field_count) throw Malformed();
    visit(payload(*fields_[0]));
    rest = fields_[1];
    if (count % kItemsBetweenChecks == 0) machine_.check_limits();
  }
}

std::string Values::bytes(Port& list) {
  std::string bytes;
  for_each_item(list, [&](uint32 item) { bytes += static_cast<char>(item); });
  return bytes;
}

std::string Values::text(Port& list) {
  std::string text;
  for_each_item(list, [&](uint32 item) {
    if (item > 0x10FFFF) throw Malformed();
    append_utf8(text, item);
  });
  return text;
}

Port Values::make_bytes(std::string_view bytes) {
  Port list = make(kNil);
  for (std::size_t left = bytes.size(); left > 0; --left) {
    const auto byte = static_cast<unsigned char>(bytes[left - 1]);
    list = make(kCons, make_number(NumberKind::kU24, byte), list);
    if (left % kItemsBetweenChecks == 0) machine_.check_limits();
  }
  return list;
}

}  // namespace warpfold::net
