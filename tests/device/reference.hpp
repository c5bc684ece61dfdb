// Plain references for the device headers. They share no code with them.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace warpfold::testing {

using Bits = std::uint64_t;
using Combine = std::function<Bits(Bits, Bits)>;

struct NumberType {
  std::string name;  ///< In device code.
  int bits = 32;
  bool is_signed = false;
  int fraction_bits = 0;  ///< Zero for an integer.

  bool floating() const { return fraction_bits > 0; }
  Bits mask() const { return ~Bits{0} >> (64 - bits); }
  double decode(Bits value) const;
  Bits encode(double value) const;  ///< To nearest, ties to even. Every NaN gives the same bits.
  /// Any integer, or a float near one; with `specials`, often a zero, an infinity or some NaN.
  Bits draw(std::mt19937_64& random, bool specials) const;
};

const NumberType& type_named(const std::string& name);
std::vector<NumberType> types_for(const std::string& kind);
std::vector<std::string> all_kinds();
Combine reference_kind(const std::string& kind, const NumberType& type);

/// What `thread` gets from the ascending tree over those of its cluster whose lanes are `present`.
Bits reference_cluster(const std::vector<Bits>& by_thread, int thread, int size, int stride,
                       const Combine& combine, Bits present = ~Bits{0}, int width = 64);

/// IREE's nested layout, by its defining formula.
struct Nested {
  std::vector<int> subgroups, batches, outers, threads, elements, subgroup_strides, thread_strides;

  int rank() const { return static_cast<int>(threads.size()); }
  int registers() const;
  int warps() const;
  int extent(int axis) const;
  std::vector<int> position(int warp, int lane, int reg) const;
  std::string code() const;  ///< The argument of `nested_layout`.
  std::string text() const;  ///< The attribute.
};

/// With gaps, and with counts of 3 where a reduction over `axes` allows. Its warps divide `warps`.
Nested random_nested(std::mt19937_64& random, int rank, const std::vector<int>& axes, int width,
                     int warps);
std::vector<int> random_axes(std::mt19937_64& random, int rank);

/// `position` without `axes`.
std::vector<int> kept(const std::vector<int>& position, const std::vector<int>& axes);
std::string joined(const std::vector<int>& items);

}  // namespace warpfold::testing
