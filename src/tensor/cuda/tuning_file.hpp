// A card's tuning record on disk. docs/tuning.md gives the format.
#pragma once

#include <filesystem>
#include <vector>

#include "gpu/device.hpp"
#include "warpfold/op.hpp"
#include "warpfold/options.hpp"

namespace warpfold::cuda {

/// What calls must have in common to share a tuning: the canonical problem, without addresses.
struct TuningKey {
  Op op{};
  DType input_type{};
  DType result_type{};
  Dims kept_extents;
  Dims kept_strides;
  Dims reduced_extents;
  Dims reduced_strides;
  int alignment = 0;  ///< The largest power of two up to 16 that divides the input's address.
  bool invariant = false;

  // The parameters that change a call's work.
  std::int64_t k = 0;
  double order = Options().order;  ///< Finite, since JSON has no infinities.
  bool has_lengths = false;

  friend bool operator==(const TuningKey&, const TuningKey&) = default;
};

struct TuningEntry {
  TuningKey key;
  Tuning tuning;
  double microseconds = 0;
  double planner_microseconds = 0;
};

class TuningFile {
 public:
  /// In WARPFOLD_TUNING_DIR, or "warpfold/tuning" in XDG_DATA_HOME or ~/.local/share.
  explicit TuningFile(const gpu::DeviceLimits& card);

  /// Empty if there is no home, or if WARPFOLD_TUNING_DIR is set to the empty string.
  const std::filesystem::path& path() const { return path_; }

  /// Nothing if there is no file. Entries that name an operation, type or strategy unknown to
  /// this release are left out. Throws FileError if it is damaged, newer or for another card.
  std::vector<TuningEntry> read() const;

  /// Creates the folder, and throws FileError if `update` would.
  void require_writable() const;

  /// Replaces the entry with the same key; an entry with no choice in it only removes that one.
  /// Other processes may do so at the same time. A file that `read` refuses is left as it is.
  void update(const TuningEntry& entry) const;

 private:
  const gpu::DeviceLimits& card_;
  std::filesystem::path path_;
};

}  // namespace warpfold::cuda
