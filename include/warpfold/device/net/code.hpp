// A program as the engines read it: each definition as a template to copy, and as functions.
//
// A function is a definition applied to arguments and reduced as far as is possible without knowing
// them. Its instructions pass ports in numbered slots, and use each port once. Every instruction
// stands for a piece of net, so it has a meaning for any port: what it cannot do at once it leaves,
// as nodes, to the general rules. Branches never join.
#pragma once

#include "warpfold/device/net/port.hpp"

namespace warpfold::net {

enum class Opcode : uint8 {
  kHalt,       ///< The net is in normal form.
  kReduce,     ///< The frame's two slots hold a bag of redexes.
  kEnter,      ///< Begins function `x`. The outputs are its parameters, in slots 0, 1, ...
  kWire,       ///< -> two ends
  kNode,       ///< left, right -> node. `detail` is its Tag and `x` its label.
  kConstruct,  ///< fields -> data of constructor `x`
  kSplit,      ///< a -> b, c with `a ~ (b c)`
  kCopy,       ///< a -> b, c with `a ~ {b c}`
  kErase,      ///< a ->
  kLink,       ///< a, b ->
  kOperate,    ///< a, b -> r with `a ~ $(b r)`. `x` is the label.
  kBinary,     ///< a, b -> r with `a ~ $([detail] $(b r))`. `x` is the label.
  kApply,      ///< f, a, b, ... -> r with `f ~ (a (b ... r))`
  kSwitch,     ///< n -> n - 1 and on at `x`. On in line if n is 0, and at `y` if it is no number.
  kMatch,      ///< data ->. Then come `x` cases. If none fits, on at `y`.
  kCase,       ///< -> fields, and on at `y`, if the constructor's shape is `x`
  kCall,      ///< arguments -> results of function `x`. `y` more calls follow that are independent.
  kTailCall,  ///< arguments of function `x`. The path here stands for `y` interactions.
  kReturn,    ///< results. The path here stands for `y` interactions.
  kTally,     ///< Time goes to definition `x` from here, and `detail` calls are counted.
};

/// Bits of a kCall's `detail`: it does not depend on the call before it; its caller can go on with
/// a wire in place of the result.
inline constexpr uint8 kAlongside = 1;
inline constexpr uint8 kDetachable = 2;

inline constexpr uint32 kHaltAt = 0;
inline constexpr uint32 kReduceAt = 3;
inline constexpr uint32 kNoFunction = 0xFFFFFFFF;
inline constexpr uint32 kMaxFields = 32;
inline constexpr uint32 kMaxResults = 12;
inline constexpr uint32 kMaxArguments = 48;

/// A slot, or with this bit the index of a constant.
using Operand = uint32;
inline constexpr Operand kConstantBit = 1U << 31;

/// A view of the words: opcode, detail and the two counts; x; y; the inputs; the outputs.
struct Instruction {
  const uint32* words;

  WARPFOLD_INLINE Opcode opcode() const { return static_cast<Opcode>(words[0] & 0xFF); }
  WARPFOLD_INLINE uint32 detail() const { return words[0] >> 8 & 0xFF; }
  WARPFOLD_INLINE uint32 input_count() const { return words[0] >> 16 & 0xFF; }
  WARPFOLD_INLINE uint32 output_count() const { return words[0] >> 24; }
  WARPFOLD_INLINE uint32 x() const { return words[1]; }
  WARPFOLD_INLINE uint32 y() const { return words[2]; }
  WARPFOLD_INLINE Operand operand(uint32 index) const { return words[3 + index]; }
  WARPFOLD_INLINE uint32 output(uint32 index) const { return operand(input_count() + index); }
  WARPFOLD_INLINE Instruction after(uint32 operands) const { return {words + 3 + operands}; }
  WARPFOLD_INLINE Instruction next() const { return after(input_count() + output_count()); }
};

struct Function {
  uint32 start;
  uint32 parameter_count;
  uint32 slot_count;
  uint32 frame_class;
};

struct Constructor {
  Port tag;
  uint32 field_count;
  uint32 shape;
};

/// What a match can tell about a constructor.
WARPFOLD_INLINE constexpr uint32 make_shape(uint32 tag_value, uint32 field_count) {
  return tag_value << 8 | field_count;
}

/// From `start` in `template_ports`: the root, the redexes' sides, and the nodes' children. In
/// place of an address, a port there has 16 times an index into the wires and then the nodes.
struct Template {
  uint64 start;
  uint32 redex_count;
  uint32 node_count;
  uint32 wire_count;
  uint32 entry;  ///< The function that takes the usual arguments and has one result, if any.
};

struct Code {
  const uint32* words;
  const Port* constants;
  const Function* functions;
  const Constructor* constructors;  ///< The first is not used.
  const Template* templates;
  const Port* template_ports;
  /// Bit `8 * a + b` says that a redex of tags a <= b waits until no other kind is left. The eraser
  /// has tag 0 here.
  uint64 late_rules;
};

}  // namespace warpfold::net
