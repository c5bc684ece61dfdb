// The plan of a sort or a topk: a plain value, from a pure function of the problem and the card.
#pragma once

#include <string_view>

#include "gpu/device.hpp"
#include "gpu/kernel.hpp"
#include "tensor/problem.hpp"
#include "warpfold/device/sort/settings.cuh"

namespace warpfold::cuda::sort {

enum class Method : std::uint8_t {
  kNetwork,    ///< Rows are sorted on chip.
  kBound,      ///< Short rows are filtered in registers, and what passes is ranked.
  kThreshold,  ///< Long rows stream past a running threshold.
  kRadix,      ///< Rows are sorted through scratch memory, a byte of their keys at a time.
};

/// "network", "bound", "threshold" or "radix".
std::string_view name_of(Method method);

struct Plan {
  Method method;
  Tuning tuning;  ///< Forcing it gives the same plan again. What the method does not take is zero.
  std::string_view reason;
  device::SortSettings settings;
  gpu::LaunchShape shape;
  bool leaves_room;
  std::int64_t scratch_bytes;

  // The radix sort's scratch holds the counts of digits, then up to two buffers that each have
  // the elements and then their indices.
  int passes;
  std::int64_t steps;  ///< Tiles in each part of a row.
  std::int64_t count_bytes;
  std::int64_t element_bytes;
  std::int64_t index_bytes;
};

/// Throws ValueError if a choice in `forced` cannot serve the problem on this card.
Plan make_plan(const Problem& problem, const gpu::DeviceLimits& limits, const Tuning& forced);

}  // namespace warpfold::cuda::sort
