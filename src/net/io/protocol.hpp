// The numbers of HVM2's IO protocol. A constructor's value is `((tag (field (field ... r))) r)`.
#pragma once

#include <array>

#include "net/book.hpp"
#include "net/mentions.hpp"

namespace warpfold::net {

/// The first field of `IO/Done` and `IO/Call` is the pair of these.
inline constexpr Number kMagicHigh = make_number(NumberKind::kU24, 0xD0CA11);
inline constexpr Number kMagicLow = make_number(NumberKind::kU24, 0xFF1FF1);

struct Shape {
  uint32 tag;
  uint32 field_count;
};

inline constexpr Shape kCall = {1, 4};  ///< The magic, a name, an argument and a continuation.
inline constexpr Shape kNil = {0, 0};
inline constexpr Shape kCons = {1, 2};
inline constexpr Shape kOk = {0, 1};
inline constexpr Shape kErr = {1, 1};
inline constexpr Shape kTypeError = {0, 0};
inline constexpr Shape kNameError = {1, 0};
inline constexpr Shape kInnerError = {2, 1};

inline constexpr std::array kShapesOfAnswers = {kNameError, kInnerError, kErr, kOk, kNil, kCons};

inline bool holds_magic(const Definition& definition) {
  bool found = false;
  for_each_tree(definition.net, [&](Tree tree) {
    found |= tree == Tree{Kind::kNumber, kMagicHigh};
  });
  return found;
}

}  // namespace warpfold::net
