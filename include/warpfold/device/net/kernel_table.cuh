// The table that tells a lane how its registers and stack correspond to the slots of frames. Lanes
// that read a table stay together whatever their functions, where generated code would part them.
//
// It begins with an index: pairs of a key and the place of a record, found by hashing. Then come
// the places of the calls' promotions, by segment, and then the records.
#pragma once

#include "warpfold/device/net/number.hpp"

namespace warpfold::net {

/// Keys. No position that has a record is zero, so that marks an empty place of the index.
WARPFOLD_INLINE constexpr uint32 key_of_entrance(uint32 frame_at) { return 2 * frame_at; }
WARPFOLD_INLINE constexpr uint32 key_of_delivery(uint32 site) { return 2 * site + 1; }

/// The search goes upwards from here. The index has `size` pairs, a power of two.
WARPFOLD_INLINE constexpr uint32 first_pair_for(uint32 key, uint32 size) {
  return (key * 2654435761U >> 12) & (size - 1);
}

/// How to take up a frame. It is followed by the slots for the registers, and then for the stack.
struct Entrance {
  uint32 segment;
  uint32 register_count;
  uint32 stack_words;  ///< Zero if the segment begins a function.
  uint32 spare_count;  ///< The last of those words are spare cells.
};

/// It is followed by the slot for each result.
struct Delivery {
  uint32 result_count;
  uint32 alone;  ///< Whether the call has no other beside it.
};

/// How to make a frame. It is followed by `word << 16 | slot` for each slot that it fills.
struct FramePlan {
  uint32 size_class;
  uint32 at;
  uint32 site;
  uint32 slot_count;
};

/// In place of a word of the stack, with the index of a constant in the next word of the table.
inline constexpr uint32 kConstantWord = 0xFFFF;

/// It is followed by the plan of the caller's frame, whose `site` is that of the call, and by those
/// of the calls that wait beside it, the last first.
struct Promotion {
  uint32 stack_words;
  uint32 spare_count;
  uint32 waiting;
};

}  // namespace warpfold::net
