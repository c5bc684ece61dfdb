// The layouts that matrix instructions leave their accumulators in. Axis 0 numbers the rows and
// axis 1 the columns, so reducing axis 1 gives one result for each row.
//
// A tile of several instructions has its registers in the order of the C array
// `accumulator[row of instructions][column of instructions][registers of one]`.
#pragma once

#include "warpfold/device/layout.cuh"

namespace warpfold::device {

namespace detail {

// One instruction's `form`, repeated over `rows` x `columns` and shared among a row-major grid of
// warps. An extent that does not divide gives a count of zero.
WARPFOLD_INLINE constexpr NestedForm repeated(NestedForm form, int rows, int columns, int row_warps,
                                              int column_warps) {
  const auto repeats = [&](int axis, int extent, int warps) {
    const int64 unit = int64{warps} * form.outer_tile.at_or(axis, 1) * form.thread_tile[axis] *
                       form.element_tile[axis];
    return unit > 0 && extent % unit == 0 ? static_cast<int>(extent / unit) : 0;
  };
  form.batch_tile = {repeats(0, rows, row_warps), repeats(1, columns, column_warps)};
  form.subgroup_tile = {row_warps, column_warps};
  form.subgroup_strides = {row_warps > 1 ? column_warps : 0, column_warps > 1 ? 1 : 0};
  return form;
}

}  // namespace detail

/// NVIDIA's mma.sync m16n8, for any k. `rows` and `columns` are those of all the warps together.
WARPFOLD_INLINE constexpr NestedForm mma_sync_form(int rows = 16, int columns = 8,
                                                   int row_warps = 1, int column_warps = 1) {
  return detail::repeated({.outer_tile = {2, 1},
                           .thread_tile = {8, 4},
                           .element_tile = {1, 2},
                           .thread_strides = {4, 1}},
                          rows, columns, row_warps, column_warps);
}

/// NVIDIA's wgmma m64nN, with N = `columns`. Each warpgroup of four warps has 64 rows.
WARPFOLD_INLINE constexpr NestedForm wgmma_form(int columns, int warpgroups = 1) {
  const int warps = 4 * lesser(greater(warpgroups, 0), kMaxLayoutWarps);
  return mma_sync_form(16 * warps, columns, warps);
}

/// AMD's MFMA 16x16, for 64 lanes.
WARPFOLD_INLINE constexpr NestedForm mfma_16x16_form(int rows = 16, int columns = 16,
                                                     int row_warps = 1, int column_warps = 1) {
  return detail::repeated(
      {.thread_tile = {4, 16}, .element_tile = {4, 1}, .thread_strides = {16, 1}}, rows, columns,
      row_warps, column_warps);
}

/// AMD's MFMA 32x32, for 64 lanes.
WARPFOLD_INLINE constexpr NestedForm mfma_32x32_form(int rows = 32, int columns = 32,
                                                     int row_warps = 1, int column_warps = 1) {
  return detail::repeated({.outer_tile = {4, 1},
                           .thread_tile = {2, 32},
                           .element_tile = {4, 1},
                           .thread_strides = {32, 1}},
                          rows, columns, row_warps, column_warps);
}

/// 16x16 with four lanes to a row: one warp of 64 lanes, or two of 32.
WARPFOLD_INLINE constexpr NestedForm quad_form(int width = kWarpSize) {
  const int warps = width >= 64 ? 1 : 2;
  return detail::repeated(
      {.thread_tile = {16 / warps, 4}, .element_tile = {1, 4}, .thread_strides = {4, 1}}, 16, 16,
      warps, 1);
}

/// As `nested_layout`, for one of the forms above.
WARPFOLD_INLINE constexpr Layout preset_layout(const NestedForm& form) {
  Layout layout = nested_layout(form);
  if (layout.fault == LayoutFault::kCountBelowOne) layout.fault = LayoutFault::kPresetShape;
  return layout;
}

WARPFOLD_INLINE constexpr Layout mma_sync_layout(int rows = 16, int columns = 8, int row_warps = 1,
                                                 int column_warps = 1) {
  return preset_layout(mma_sync_form(rows, columns, row_warps, column_warps));
}

WARPFOLD_INLINE constexpr Layout wgmma_layout(int columns, int warpgroups = 1) {
  return preset_layout(wgmma_form(columns, warpgroups));
}

WARPFOLD_INLINE constexpr Layout mfma_16x16_layout(int rows = 16, int columns = 16,
                                                   int row_warps = 1, int column_warps = 1) {
  return preset_layout(mfma_16x16_form(rows, columns, row_warps, column_warps));
}

WARPFOLD_INLINE constexpr Layout mfma_32x32_layout(int rows = 32, int columns = 32,
                                                   int row_warps = 1, int column_warps = 1) {
  return preset_layout(mfma_32x32_form(rows, columns, row_warps, column_warps));
}

WARPFOLD_INLINE constexpr Layout quad_layout(int width = kWarpSize) {
  return preset_layout(quad_form(width));
}

}  // namespace warpfold::device
