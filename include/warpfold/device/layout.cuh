// Layouts: which register of which lane of which warp holds each element of a tile.
//
// Everything here is constexpr and runs unchanged in a kernel's compilation and on the host. An
// impossible layout is a value too: its `fault` says what is wrong.
#pragma once

#include "warpfold/device/layout_fault.cuh"

namespace warpfold::device {

inline constexpr int kMaxLayoutRank = 16;
inline constexpr int kMaxLayoutRegisters = 65536;
inline constexpr int kMaxLayoutLanes = 64;
inline constexpr int kMaxLayoutWarps = 64;
/// Every digit has a count of two or more, so the three limits above allow no more than this.
inline constexpr int kMaxLayoutDigits = 28;

/// A short list of integers, written as `{8, 4}`. One that has overflowed keeps counting in `size`.
struct IntList {
  int size = 0;
  int items[kMaxLayoutRank] = {};

  constexpr IntList() = default;
  template <class... Rest>
  WARPFOLD_INLINE constexpr IntList(int first, Rest... rest) {
    push_back(first);
    (push_back(rest), ...);
  }

  WARPFOLD_INLINE constexpr void push_back(int item) {
    if (size < kMaxLayoutRank) items[size] = item;
    ++size;
  }
  WARPFOLD_INLINE constexpr int operator[](int i) const { return items[i]; }
  /// Item `i`, or `otherwise` if the list is shorter.
  WARPFOLD_INLINE constexpr int at_or(int i, int otherwise) const {
    return i < size ? items[i] : otherwise;
  }
  constexpr bool operator==(const IntList&) const = default;
};

enum class Level { kRegister, kLane, kWarp };

/// The digit (number / stride) % count of a register's, a lane's or a warp's number. Each unit of
/// it moves `weight` elements along `axis`.
struct Digit {
  Level level = Level::kRegister;
  int stride = 0;
  int count = 0;
  int axis = 0;
  int weight = 0;

  WARPFOLD_INLINE constexpr int of(int number) const {
    return static_cast<int>(static_cast<uint32>(number) / stride % count);
  }
  constexpr bool operator==(const Digit&) const = default;
};

/// Where an element is held.
struct Slot {
  int warp = 0;
  int lane = 0;
  int reg = 0;
};

/// Made by `nested_layout`, `bit_layout` or a preset. Slots that agree in every digit hold copies.
struct Layout {
  LayoutFault fault = LayoutFault::kNone;
  int fault_axis = -1;  ///< The axis that the fault lies in, or -1.
  int rank = 0;
  int registers = 1;    ///< In each lane.
  int warps = 1;        ///< Warp numbers count modulo this.
  bool by_xor = false;  ///< The digits' moves are combined by xor instead of a sum.
  int digit_count = 0;
  Digit digits[kMaxLayoutDigits] = {};  ///< Registers, lanes, then warps, by ascending stride.

  WARPFOLD_INLINE constexpr bool valid() const { return fault == LayoutFault::kNone; }

  WARPFOLD_INLINE constexpr int extent(int axis) const {
    int product = 1;
    for (int i = 0; i < digit_count; ++i) product *= digits[i].axis == axis ? digits[i].count : 1;
    return product;
  }

  /// The lanes that a warp needs to have.
  WARPFOLD_INLINE constexpr int lanes() const {
    int most = 1;
    for (int i = 0; i < digit_count; ++i) {
      if (digits[i].level == Level::kLane) most = digits[i].stride * digits[i].count;
    }
    return most;
  }

  /// The position along `axis` of the element in `slot`.
  WARPFOLD_INLINE constexpr int index(int axis, Slot slot) const {
    int position = 0;
    for (int i = 0; i < digit_count; ++i) {
      if (digits[i].axis != axis) continue;
      const int move = digits[i].of(number(digits[i].level, slot)) * digits[i].weight;
      position = by_xor ? position ^ move : position + move;
    }
    return position;
  }

  /// The lowest register, lane or warp that holds the same elements as number `own`.
  WARPFOLD_INLINE constexpr int first_copy(Level level, int own) const {
    int first = 0;
    for (int i = 0; i < digit_count; ++i) {
      if (digits[i].level == level) first += digits[i].of(own) * digits[i].stride;
    }
    return first;
  }

  /// True for exactly one of the slots that hold an element.
  WARPFOLD_INLINE constexpr bool is_first_copy(Slot slot) const {
    return first_copy(Level::kWarp, slot.warp) == slot.warp &&
           first_copy(Level::kLane, slot.lane) == slot.lane &&
           first_copy(Level::kRegister, slot.reg) == slot.reg;
  }

  static WARPFOLD_INLINE constexpr int number(Level level, Slot slot) {
    return level == Level::kRegister ? slot.reg : level == Level::kLane ? slot.lane : slot.warp;
  }

  constexpr bool operator==(const Layout&) const = default;
};

/// IREE's `nested_layout`. A list that is left out means counts of one, or strides of zero.
struct NestedForm {
  IntList subgroup_tile = {};
  IntList batch_tile = {};
  IntList outer_tile = {};
  IntList thread_tile = {};
  IntList element_tile = {};
  IntList subgroup_strides = {};
  IntList thread_strides = {};

  WARPFOLD_INLINE constexpr int rank() const {
    return greater(greater(greater(subgroup_tile.size, batch_tile.size),
                           greater(outer_tile.size, thread_tile.size)),
                   greater(element_tile.size, greater(subgroup_strides.size, thread_strides.size)));
  }
  constexpr bool operator==(const NestedForm&) const = default;
};

/// One position for each bit of a number, lowest bit first, written as `{{0, 1}, {8, 0}}`.
struct Bases {
  static constexpr int kMost = 10;
  IntList bits[kMost];

  // Braces deduce no template argument, and std::initializer_list needs a standard header.
  WARPFOLD_INLINE constexpr Bases(IntList bit0 = {}, IntList bit1 = {}, IntList bit2 = {},
                                  IntList bit3 = {}, IntList bit4 = {}, IntList bit5 = {},
                                  IntList bit6 = {}, IntList bit7 = {}, IntList bit8 = {},
                                  IntList bit9 = {})
      : bits{bit0, bit1, bit2, bit3, bit4, bit5, bit6, bit7, bit8, bit9} {}
};

/// A slot's position is the xor of the bases of its set bits. A basis of zeros means copies.
struct BitForm {
  Bases registers = {};
  Bases lanes = {};
  Bases warps = {};
};

namespace detail {

WARPFOLD_INLINE constexpr Layout faulty_layout(LayoutFault fault, int axis = -1) {
  Layout layout;
  layout.fault = fault;
  layout.fault_axis = axis;
  return layout;
}

// Keeps the digits in order. After a fault it does nothing.
WARPFOLD_INLINE constexpr void add_digit(Layout& layout, Digit digit) {
  if (!layout.valid() || digit.count == 1) return;
  const auto fail = [&](LayoutFault fault) { layout = faulty_layout(fault, digit.axis); };
  const int64 span = int64{digit.stride} * digit.count;
  if (digit.stride == 0) return fail(LayoutFault::kZeroStride);
  if (digit.level == Level::kRegister && span > kMaxLayoutRegisters) {
    return fail(LayoutFault::kTooManyRegisters);
  }
  if (digit.level == Level::kLane && span > kMaxLayoutLanes) return fail(LayoutFault::kTooWide);
  if (digit.level == Level::kWarp && span > kMaxLayoutWarps) {
    return fail(LayoutFault::kTooManyWarps);
  }
  for (int i = 0; i < layout.digit_count; ++i) {
    const Digit other = layout.digits[i];
    if (other.level == digit.level && other.stride % span != 0 &&
        digit.stride % (other.stride * other.count) != 0) {
      return fail(LayoutFault::kOverlap);
    }
  }
  int place = layout.digit_count++;
  for (; place > 0; --place) {
    const Digit before = layout.digits[place - 1];
    if (before.level == digit.level ? before.stride < digit.stride : before.level < digit.level) {
      break;
    }
    layout.digits[place] = before;
  }
  layout.digits[place] = digit;
  if (digit.level == Level::kRegister) layout.registers = greater<int>(layout.registers, span);
  if (digit.level == Level::kWarp) layout.warps = greater<int>(layout.warps, span);
}

// Whether the digits of `axis` reach each position below its extent exactly once.
WARPFOLD_INLINE constexpr LayoutFault check_span(const Layout& layout, int axis) {
  int independent[kMaxLayoutDigits] = {};
  int count = 0;
  int reached = 0;
  for (int i = 0; i < layout.digit_count; ++i) {
    if (layout.digits[i].axis != axis) continue;
    int rest = layout.digits[i].weight;
    reached |= rest;
    for (int j = 0; j < count; ++j) rest = lesser(rest, rest ^ independent[j]);
    if (rest == 0) return LayoutFault::kDependentBases;
    independent[count++] = rest;
  }
  return reached < 1 << count ? LayoutFault::kNone : LayoutFault::kHoles;
}

}  // namespace detail

WARPFOLD_INLINE constexpr Layout nested_layout(const NestedForm& form) {
  const int rank = form.rank();
  if (rank > kMaxLayoutRank) return detail::faulty_layout(LayoutFault::kRankTooHigh);
  // Innermost first.
  const IntList lists[] = {form.element_tile,    form.thread_tile,   form.outer_tile,
                           form.batch_tile,      form.subgroup_tile, form.thread_strides,
                           form.subgroup_strides};
  constexpr int kTiles = 5;
  for (int i = 0; i < 7; ++i) {
    if (lists[i].size != 0 && lists[i].size != rank) {
      return detail::faulty_layout(LayoutFault::kRanksDiffer);
    }
    for (int axis = 0; axis < lists[i].size; ++axis) {
      if (lists[i][axis] >= (i < kTiles ? 1 : 0)) continue;
      return detail::faulty_layout(
          i < kTiles ? LayoutFault::kCountBelowOne : LayoutFault::kNegativeStride, axis);
    }
  }

  Layout layout = {.rank = rank};
  for (int tile = 0; tile < kTiles; ++tile) {
    for (int axis = rank - 1; axis >= 0 && layout.valid(); --axis) {
      Digit digit = {Level::kRegister, layout.registers, lists[tile].at_or(axis, 1), axis,
                     layout.extent(axis)};
      if (tile == 1 || tile == 4) {
        digit.level = tile == 1 ? Level::kLane : Level::kWarp;
        digit.stride = (tile == 1 ? form.thread_strides : form.subgroup_strides).at_or(axis, 0);
      }
      detail::add_digit(layout, digit);
    }
  }
  return layout;
}

WARPFOLD_INLINE constexpr Layout bit_layout(const BitForm& form) {
  const Bases levels[] = {form.registers, form.lanes, form.warps};
  Layout layout = {.rank = greater(form.registers.bits[0].size,
                                   greater(form.lanes.bits[0].size, form.warps.bits[0].size)),
                   .by_xor = true};
  if (layout.rank > kMaxLayoutRank) return detail::faulty_layout(LayoutFault::kRankTooHigh);
  for (int i = 0; i < 3; ++i) {
    const auto level = static_cast<Level>(i);
    for (int bit = 0; bit < Bases::kMost && layout.valid(); ++bit) {
      const IntList& basis = levels[i].bits[bit];
      if (basis.size == 0) continue;
      if (basis.size != layout.rank) return detail::faulty_layout(LayoutFault::kRanksDiffer);
      if (level == Level::kRegister) layout.registers = 2 << bit;
      if (level == Level::kWarp) layout.warps = 2 << bit;
      if (layout.warps > kMaxLayoutWarps) return detail::faulty_layout(LayoutFault::kTooManyWarps);
      int moved_axes = 0;
      for (int axis = 0; axis < basis.size; ++axis) {
        if (basis[axis] == 0) continue;
        if (basis[axis] < 0) return detail::faulty_layout(LayoutFault::kNegativeStride, axis);
        if (++moved_axes > 1) return detail::faulty_layout(LayoutFault::kDiagonalBasis, axis);
        detail::add_digit(layout, {level, 1 << bit, 2, axis, basis[axis]});
      }
    }
  }
  for (int axis = 0; axis < layout.rank; ++axis) {
    const LayoutFault fault = detail::check_span(layout, axis);
    if (fault != LayoutFault::kNone) return detail::faulty_layout(fault, axis);
  }
  return layout;
}

/// `layout` itself, or a faulty one if it does not suit warps of `width` lanes.
WARPFOLD_INLINE constexpr Layout for_width(const Layout& layout, int width) {
  if (!layout.valid()) return layout;
  if (!is_power_of_two(width) || width > kMaxLayoutLanes) {
    return detail::faulty_layout(LayoutFault::kBadWidth);
  }
  for (int i = 0; i < layout.digit_count; ++i) {
    const Digit digit = layout.digits[i];
    if (digit.level == Level::kLane && digit.stride * digit.count > width) {
      return detail::faulty_layout(LayoutFault::kTooWide, digit.axis);
    }
  }
  return layout;
}

}  // namespace warpfold::device
