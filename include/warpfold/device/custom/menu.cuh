// The kernels that nvcc compiles ahead of time for a user's reducer. The planner includes this
// header too, and chooses among them.
#pragma once

#include "warpfold/device/kernels/settings.cuh"

namespace warpfold::device {

enum class MenuEntry {
  // The quickest kernels, for plain layouts.
  kShortRows,
  kWarpRows,
  kBlockRows,
  kClusterRows,
  kGridRows,
  kVectorColumns,

  // These keep the pairwise order, and take lengths, any alignment and more axes.
  kThreadRuns,
  kWarpRuns,
  kBlockRuns,
  kStridedColumns,
  kStridedRows,
  kAnything,
};

inline constexpr int kMenuSize = static_cast<int>(MenuEntry::kAnything) + 1;

/// The sizes of a reducer that decide how much a thread can hold.
struct ReducerSizes {
  int element_bytes;
  int inputs;
  int state_bytes;
};

constexpr Settings menu_settings(MenuEntry entry, ReducerSizes sizes) {
  // Every input has loads of its own in flight.
  const int unroll = sizes.inputs == 1 ? 4 : sizes.inputs == 2 ? 2 : 1;
  const auto rows = [&](int threads, int lanes, Finisher finisher) {
    return Settings{.geometry = {.threads = threads, .lanes = lanes},
                    .unroll = unroll,
                    .access = Access::kPeeled,
                    .finisher = finisher,
                    .wide_index = finisher == Finisher::kLastBlock};
  };
  const auto general = [](Geometry geometry, int packs, Access access, int reduced_rank) {
    const bool splits = geometry.lanes > 1 && geometry.lanes != kWarpSize;
    return Settings{.geometry = geometry,
                    .unroll = packs,
                    .access = access,
                    .finisher = splits ? Finisher::kLastBlock : Finisher::kBlock,
                    .kept_rank = 3,
                    .reduced_rank = reduced_rank,
                    .pairwise = true,
                    .depth = splits                ? 16
                             : geometry.lanes == 1 ? 4
                                                   : 8,
                    .scattered_index = access == Access::kStrided,
                    .ragged = true,
                    .any_split = splits};
  };

  Settings settings;
  switch (entry) {
    case MenuEntry::kShortRows:
      return {.geometry = {.threads = 256, .lanes = 8, .outputs = unroll}};
    case MenuEntry::kWarpRows:
      return rows(256, kWarpSize, Finisher::kBlock);
    case MenuEntry::kBlockRows:
      return rows(256, 256, Finisher::kBlock);
    case MenuEntry::kClusterRows:
      return rows(512, 512, Finisher::kCluster);
    case MenuEntry::kGridRows:
      // A grid fills only half of the card, so a light reducer keeps more loads in flight.
      settings = rows(512, 512, Finisher::kLastBlock);
      if (sizes.state_bytes <= 8) settings.unroll *= 2;
      return settings;
    case MenuEntry::kVectorColumns: {
      int outputs = lesser(kPackBytes / sizes.element_bytes, 2 * unroll);
      while (outputs > 1 && outputs * sizes.state_bytes > 128) outputs /= 2;
      return {.geometry = {256, kWarpSize, 256 / kWarpSize, outputs, true},
              .access = Access::kStrided,
              .finisher = Finisher::kLastBlock,
              .kept_rank = 2,
              .any_split = true};
    }
    case MenuEntry::kThreadRuns:
      return general({.threads = 256}, 1, Access::kShifted, 1);
    case MenuEntry::kWarpRuns:
      return general({.threads = 256, .lanes = kWarpSize}, unroll, Access::kShifted, 1);
    case MenuEntry::kBlockRuns:
      settings = general({.threads = 256, .lanes = 256}, unroll, Access::kShifted, 1);
      settings.wide_index = true;
      return settings;
    case MenuEntry::kStridedColumns:
      return general({256, kWarpSize, 256 / kWarpSize, 1, true}, 1, Access::kStrided, 3);
    case MenuEntry::kStridedRows:
      return general({.threads = 128, .lanes = 128}, 1, Access::kStrided, 3);
    case MenuEntry::kAnything:
      break;
  }
  settings = general({.threads = 64, .lanes = 64}, 1, Access::kStrided, 6);
  settings.kept_rank = 8;
  settings.wide_index = true;
  return settings;
}

}  // namespace warpfold::device
