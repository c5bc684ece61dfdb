// A port is one end of a connection in a running net, in 64 bits. The low three are its tag.
#pragma once

#include "warpfold/device/net/address.hpp"

namespace warpfold::net {

using Port = uint64;

enum class Tag : uint8 {
  /// The address of a cell that both ends of the wire hold. The first to arrive leaves a port
  /// there.
  kWire,
  /// Bit 3 says that it is unsafe, and bits 4 to 31 name the definition. In a safe one the upper
  /// half is the Number that it unfolds to, or the upper half of a kData port with that tag added,
  /// or zero.
  kReference,
  /// A Number, or the eraser.
  kNumber,
  /// Stands for the nodes `((tag (field (field ... r))) r)`, which is how Bend encodes a
  /// constructor. The top 16 bits name the constructor, and the cell holds only the fields.
  kData,
  kCon,
  kDup,
  /// The top 16 bits are one more than the definition that it came from, or zero.
  kOperator,
  kSwitch,
};

inline constexpr Port kNoPort = 0;
inline constexpr Port kEraserPort = 31 << 3 | kNumberTag;
inline constexpr uint32 kNoDefinition = 0xFFFFFFFF;
inline constexpr uint32 kMaxLabel = 0xFFFF;

WARPFOLD_INLINE constexpr Tag tag_of(Port port) { return static_cast<Tag>(port & 7); }
WARPFOLD_INLINE constexpr bool has_cell(Port port) { return tag_of(port) >= Tag::kData; }

WARPFOLD_INLINE constexpr bool is_leaf(Port port) {
  return tag_of(port) == Tag::kReference || tag_of(port) == Tag::kNumber;
}

WARPFOLD_INLINE constexpr bool is_number(Port port) {
  return tag_of(port) == Tag::kNumber && port != kEraserPort;
}

WARPFOLD_INLINE constexpr bool is_u24(Port port) {
  return (port & 0xFF) == make_number(NumberKind::kU24, 0);
}

WARPFOLD_INLINE constexpr uint64 address_in(Port port) { return port & 0xFFFFFFFFFFF0ULL; }
WARPFOLD_INLINE Port* cell_of(Port port) { return pointer_to(address_in(port)); }

/// As it stands, this is a constructor with no fields.
WARPFOLD_INLINE constexpr Port without_cell(Tag tag, uint32 label) {
  return Port{label} << 48 | static_cast<Port>(tag);
}

WARPFOLD_INLINE Port make_port(Tag tag, const Port* cell, uint32 label = 0) {
  return address_of(cell) + without_cell(tag, label);
}

WARPFOLD_INLINE constexpr uint32 label_of(Port port) { return static_cast<uint32>(port >> 48); }

WARPFOLD_INLINE constexpr uint32 label_for(uint32 definition) {
  return definition < kMaxLabel ? definition + 1 : 0;
}

WARPFOLD_INLINE constexpr Port make_reference(uint32 definition, bool unsafe, uint32 preview) {
  return Port{preview} << 32 | definition << 4 | (unsafe ? 8U : 0U) | 1U;
}

WARPFOLD_INLINE constexpr uint32 preview_of_constructor(uint32 constructor) {
  return constructor << 16 | static_cast<uint32>(Tag::kData);
}

WARPFOLD_INLINE constexpr uint32 definition_of(Port port) { return static_cast<uint32>(port) >> 4; }

/// True of what a DUP copies as it is: numbers, the eraser and safe references.
WARPFOLD_INLINE constexpr bool is_copyable(Port port) {
  return tag_of(port) == Tag::kNumber || (port & 15) == 1;
}

/// The number that the port is, or that it unfolds to. Zero if there is none.
WARPFOLD_INLINE constexpr Number number_in(Port port) {
  if (tag_of(port) == Tag::kReference) port >>= 32;
  return is_number(port) ? static_cast<Number>(port) : 0;
}

/// The constructor that the port is, or that it unfolds to. Zero if there is none.
WARPFOLD_INLINE constexpr uint32 constructor_in(Port port) {
  const bool previewed = tag_of(port) == Tag::kReference && tag_of(port >> 32) == Tag::kData;
  return tag_of(port) == Tag::kData || previewed ? label_of(port) : 0;
}

}  // namespace warpfold::net
