// A reduction of your own, from one struct. docs/custom-reductions.md is the manual.
#pragma once

#include <concepts>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "warpfold/device/custom/host_loops.hpp"
#include "warpfold/reduce.hpp"

namespace warpfold {

inline constexpr int kMaxStateBytes = 256;
inline constexpr int kMaxReducerBytes = 64;

namespace custom {

/// What the library must know of a reducer.
struct Signature {
  std::string name;
  DType input_type{};
  int input_count = 1;
  std::vector<DType> result_types;
  int state_bytes = 0;
  bool uses_index = true;
  alignas(16) std::array<char, kMaxReducerBytes> members{};
};

/// A CUfunction of the current context, and the architecture that its source was compiled for.
struct GpuFunction {
  void* handle;
  int architecture;
};

/// Gives the kernel for a `device::MenuEntry`.
using GpuMenu = GpuFunction (*)(int entry);

class Code;

}  // namespace custom

/// Made by `make_reduction` or `make_cuda_reduction`. Cheap to copy, and safe to call from many
/// threads. The inputs are broadcast against each other; all else is as for `reduce`.
class Reduction {
 public:
  Reduction(custom::Signature signature, const device::HostLoops& loops, custom::GpuMenu menu);
  explicit Reduction(std::shared_ptr<const custom::Code> code) : code_(std::move(code)) {}

  /// One new array for each result, on the inputs' device.
  std::vector<Array> operator()(const std::vector<ConstView>& inputs,
                                const Axes& axes = Axes::all(), const Options& options = {}) const;

  /// Writes `outputs`, which have the types that `finish` returns.
  void into(const std::vector<View>& outputs, const std::vector<ConstView>& inputs,
            const Axes& axes = Axes::all(), const Options& options = {}) const;

  const custom::Signature& signature() const;

 private:
  std::shared_ptr<const custom::Code> code_;
};

namespace custom {

template <class T>
concept Element = device::kIsFloating<T> || std::same_as<T, device::Bool> || std::integral<T>;

template <Element T>
constexpr DType element_type() {
  if constexpr (std::same_as<T, device::Half>) {
    return DType::kFloat16;
  } else if constexpr (std::same_as<T, device::BHalf>) {
    return DType::kBFloat16;
  } else if constexpr (std::same_as<T, device::Bool>) {
    return DType::kBool;
  } else {
    return dtype_of<T>();
  }
}

template <class... Types>
struct ResultTypes {
  static constexpr bool kValid = (Element<Types> && ...) && sizeof...(Types) <= kMaxOutputs;
  static std::vector<DType> list() { return {element_type<Types>()...}; }
};

template <class... Types>
struct ResultTypes<device::Results<Types...>> : ResultTypes<Types...> {};

template <class Op>
using ResultsOf = ResultTypes<decltype(std::declval<const Op&>().finish(
    std::declval<typename Op::State>(), device::int64{}))>;

template <class Op, std::size_t... kNumbers>
constexpr bool maps(std::index_sequence<kNumbers...> /*inputs*/) {
  return requires(const Op op, typename Op::Input x) {
    {
      op.map((static_cast<void>(kNumbers), x)..., device::int64{})
      } -> std::same_as<typename Op::State>;
  };
}

/// Stops the compilation with one message for each rule that `Op` breaks.
template <class Op>
constexpr bool check_reducer() {
  constexpr bool kNamesTypes = requires {
    typename Op::Input;
    typename Op::State;
  };
  static_assert(kNamesTypes, "a reducer needs the member types `Input` and `State`");
  if constexpr (kNamesTypes) {
    using Input = typename Op::Input;
    using State = typename Op::State;
    constexpr int kInputs = device::input_count<Op>();
    constexpr bool kCounted = kInputs >= 1 && kInputs <= device::kMaxInputs;
    constexpr bool kReads = Element<Input> && !std::same_as<Input, bool>;
    constexpr bool kStarts = requires(const Op op) {
      { op.identity() } -> std::same_as<State>;
    };
    constexpr bool kMaps = maps<Op>(std::make_index_sequence < kCounted ? kInputs : 1 > ());
    constexpr bool kMerges = requires(const Op op, const State state) {
      { op.merge(state, state) } -> std::same_as<State>;
    };
    constexpr bool kFinishes = requires { requires ResultsOf<Op>::kValid; };
    constexpr bool kPlainState = std::is_trivially_copyable_v<State> &&
                                 std::is_default_constructible_v<State> &&
                                 sizeof(State) <= kMaxStateBytes && alignof(State) <= 16;
    constexpr bool kPlain = std::is_trivially_copyable_v<Op> &&
                            std::is_default_constructible_v<Op> && sizeof(Op) <= kMaxReducerBytes &&
                            alignof(Op) <= 16;

    static_assert(kCounted, "a reducer's `kInputs` must be 1 to 4");
    static_assert(kReads,
                  "a reducer's `Input` must be an integer, float, double, or Half, BHalf or Bool "
                  "of warpfold::device");
    static_assert(kStarts, "a reducer needs `State identity() const`");
    static_assert(kMaps,
                  "a reducer needs `State map(Input x, int64 index) const`, with `kInputs` inputs");
    static_assert(kMerges, "a reducer needs `State merge(State a, State b) const`");
    static_assert(kFinishes,
                  "a reducer needs `finish(State state, int64 count) const`, which returns a "
                  "number or `Results` of up to 8 numbers");
    static_assert(kPlainState, "a reducer's `State` must be plain data of at most 256 bytes");
    static_assert(kPlain, "a reducer must be plain data of at most 64 bytes");
    return kCounted && kReads && kStarts && kMaps && kMerges && kFinishes && kPlainState && kPlain;
  } else {
    return false;
  }
}

template <class Op>
Signature signature_of(const Op& op, std::string name) {
  Signature signature{
      std::move(name),       element_type<typename Op::Input>(), device::input_count<Op>(),
      ResultsOf<Op>::list(), sizeof(typename Op::State),         device::uses_index<Op>()};
  std::memcpy(signature.members.data(), &op, sizeof(Op));
  return signature;
}

}  // namespace custom

/// A reduction for the CPU, with a copy of `op`. Error messages start with `name`.
template <class Op>
auto make_reduction(const Op& op, std::string name = "reduction") {
  if constexpr (custom::check_reducer<Op>()) {
    return Reduction(custom::signature_of(op, std::move(name)), device::HostLoopsOf<Op>::kLoops,
                     nullptr);
  }
}

}  // namespace warpfold
