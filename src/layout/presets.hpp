// The layouts of warpfold/device/presets.cuh, by name.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "warpfold/device/layout.cuh"

namespace warpfold::layout {

struct PresetName {
  std::string_view name;
  std::string_view summary;
};

std::span<const PresetName> preset_names();

struct Preset {
  device::NestedForm form;
  int width = 32;          ///< The lanes in a warp of the hardware that it is for.
  std::string expression;  ///< The same layout in CUDA C++, such as "wgmma_layout(128)".
};

/// `name` is one of `preset_names()`, then optionally the whole tile's shape, as in
/// "mma.sync:32x64" or "wgmma:64x256". Only "quad" depends on `width`. Throws ValueError.
Preset find_preset(std::string_view name, int width = 64);

/// Whether `text` is to be read by `find_preset` and not by `parse_nested`.
bool looks_like_preset(std::string_view text);

}  // namespace warpfold::layout
