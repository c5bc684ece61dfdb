#include "layout/presets.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "layout/nested_text.hpp"
#include "warpfold/device/presets.cuh"

namespace warpfold::layout {
namespace {

constexpr PresetName kNames[] = {
    {"mma.sync", "NVIDIA mma.sync m16n8 accumulators; 16x8 unless a shape follows"},
    {"wgmma", "NVIDIA wgmma m64nN accumulators, four warps to 64 rows; 64x128 unless one follows"},
    {"mfma-16x16", "AMD MFMA 16x16 accumulators, 64 lanes"},
    {"mfma-32x32", "AMD MFMA 32x32 accumulators, 64 lanes"},
    {"quad", "16x16 with four lanes to a row: one warp of 64 lanes, or two of 32"},
};

struct Shape {
  int rows = 0;
  int columns = 0;
};

// shape = rows "x" columns
Shape parse_shape(std::string_view text) {
  Shape shape;
  const char* end = text.data() + text.size();
  const char* cross = std::from_chars(text.data(), end, shape.rows).ptr;
  if (cross == end || *cross != 'x' || std::from_chars(cross + 1, end, shape.columns).ptr != end ||
      shape.rows < 1 || shape.columns < 1) {
    throw ValueError(
        concat("'", text, "' is not a tile's shape; write ROWSxCOLUMNS, as in 64x128"));
  }
  return shape;
}

}  // namespace

std::span<const PresetName> preset_names() { return kNames; }

Preset find_preset(std::string_view name, int width) {
  const std::size_t colon = name.find(':');
  const std::string_view family = name.substr(0, colon);
  const auto shape_for = [&](Shape unit, Shape usual) {
    const Shape shape = colon == name.npos ? usual : parse_shape(name.substr(colon + 1));
    if (shape.rows % unit.rows != 0 || shape.columns % unit.columns != 0) {
      throw ValueError(concat(family, " has no tile of ", shape.rows, 'x', shape.columns,
                              "; use a multiple of ", unit.rows, 'x', unit.columns));
    }
    return shape;
  };

  if (family == "mma.sync") {
    const auto [rows, columns] = shape_for({16, 8}, {16, 8});
    return {device::mma_sync_form(rows, columns), 32,
            concat("mma_sync_layout(", rows, ", ", columns, ")")};
  }
  if (family == "wgmma") {
    const auto [rows, columns] = shape_for({64, 8}, {64, 128});
    return {device::wgmma_form(columns, rows / 64), 32,
            concat("wgmma_layout(", columns, rows > 64 ? concat(", ", rows / 64) : "", ")")};
  }
  if (family == "mfma-16x16") {
    const auto [rows, columns] = shape_for({16, 16}, {16, 16});
    return {device::mfma_16x16_form(rows, columns), 64,
            concat("mfma_16x16_layout(", rows, ", ", columns, ")")};
  }
  if (family == "mfma-32x32") {
    const auto [rows, columns] = shape_for({32, 32}, {32, 32});
    return {device::mfma_32x32_form(rows, columns), 64,
            concat("mfma_32x32_layout(", rows, ", ", columns, ")")};
  }
  if (family == "quad") {
    if (colon != name.npos) throw ValueError("quad is always 16x16; leave the shape out");
    return {device::quad_form(width), width, concat("quad_layout(", width, ")")};
  }
  std::string choices;
  for (const PresetName& known : kNames) choices += concat(choices.empty() ? "" : ", ", known.name);
  throw ValueError(concat("no preset layout is called '", family, "'; use one of: ", choices));
}

bool looks_like_preset(std::string_view text) { return text.find_first_of("#<=[") == text.npos; }

}  // namespace warpfold::layout
