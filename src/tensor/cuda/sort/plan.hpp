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
  kSelect,     ///< Counts of bytes narrow down the k-th key, and only k elements are sorted.
};

/// "network", "bound", "threshold", "radix" or "select".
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
  // the elements and then their indices. The radix select's holds two sets of counts, the cuts,
  // one buffer for the survivors, and then the scratch of their sort.
  int passes;
  int resident_blocks;  ///< On a multiprocessor; the kernels' registers are limited to allow it.
  std::int64_t steps;   ///< Tiles in each part of a row.
  std::int64_t count_bytes;
  std::int64_t cut_bytes;
  std::int64_t element_bytes;
  std::int64_t index_bytes;

  bool scans() const { return passes > 0 && tuning.split > device::kMostUnscannedParts; }
};

/// Throws ValueError if a choice in `forced` cannot serve the problem on this card.
Plan make_plan(const Problem& problem, const gpu::DeviceLimits& limits, const Tuning& forced);

/// The sort that ends a radix select: of dense rows of k `elements`, into the same outputs.
Problem survivors_of(const Problem& problem, const void* elements);
Plan plan_survivors(const Problem& survivors, const Plan& select, const gpu::DeviceLimits& limits);

}  // namespace warpfold::cuda::sort
