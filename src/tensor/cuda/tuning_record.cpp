#include "tensor/cuda/tuning_record.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdio>
#include <limits>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "gpu/context.hpp"

namespace warpfold::cuda {
namespace {

constexpr std::uintptr_t kWidestLoadBytes = 16;

thread_local int without_record_scopes = 0;

struct TuningKeyHash {
  std::size_t operator()(const TuningKey& key) const {
    std::size_t hash =
        static_cast<std::size_t>(key.op) << 8 | static_cast<std::size_t>(key.input_type);
    for (const Dims* dims : {&key.kept_extents, &key.reduced_extents, &key.reduced_strides}) {
      for (const std::int64_t number : *dims) hash = hash * 1'000'003 + number;
    }
    return hash;
  }
};

class Record {
 public:
  static Record& of(int device) {
    auto& record = gpu::state_of<Record>(device);
    if (!record.loaded_.load(std::memory_order_acquire)) record.load(device);
    return record;
  }

  bool empty() const { return empty_.load(std::memory_order_relaxed); }

  std::optional<Tuning> find(const TuningKey& key) const {
    const std::shared_lock lock(mutex_);
    const auto found = tunings_.find(key);
    return found == tunings_.end() ? std::nullopt : std::optional(found->second);
  }

  void set(const TuningKey& key, const Tuning& tuning) {
    const std::lock_guard lock(mutex_);
    set_locked(key, tuning);
  }

 private:
  void load(int device) {
    const TuningFile file(gpu::device_limits(device));
    const std::lock_guard lock(mutex_);
    if (loaded_) return;
    try {
      for (const TuningEntry& entry : file.read()) set_locked(entry.key, entry.tuning);
    } catch (const FileError& error) {
      std::fprintf(stderr, "warpfold: warning: calls run untuned, as %s\n", error.what());
    }
    loaded_ = true;
  }

  void set_locked(const TuningKey& key, const Tuning& tuning) {
    if (tuning == Tuning{}) {
      tunings_.erase(key);
    } else {
      tunings_[key] = tuning;
    }
    empty_ = tunings_.empty();
  }

  std::atomic<bool> loaded_ = false;
  std::atomic<bool> empty_ = true;
  mutable std::shared_mutex mutex_;
  std::unordered_map<TuningKey, Tuning, TuningKeyHash> tunings_;
};

}  // namespace

TuningKey tuning_key(const Problem& problem, const Options& options) {
  TuningKey key;
  key.op = problem.op;
  key.input_type = problem.input_type;
  key.result_type = problem.result_type;
  for (const KeptDim& dim : problem.kept) {
    key.kept_extents.push_back(dim.extent);
    key.kept_strides.push_back(dim.stride);
  }
  for (const ReducedDim& dim : problem.reduced) {
    key.reduced_extents.push_back(dim.extent);
    key.reduced_strides.push_back(std::abs(dim.stride));
  }
  const auto address = reinterpret_cast<std::uintptr_t>(problem.input);
  key.alignment = 1 << std::countr_zero(address | kWidestLoadBytes);
  key.invariant = options.invariant;
  key.k = options.k;
  constexpr double kLargest = std::numeric_limits<double>::max();
  key.order = std::clamp(options.order, -kLargest, kLargest);
  key.has_lengths = options.lengths.has_value();
  return key;
}

std::optional<Tuning> recorded_tuning(const Problem& problem, const Options& options) {
  const Record& record = Record::of(problem.device.index);
  if (record.empty() || options.tuning != Tuning{} || without_record_scopes > 0) return {};
  return record.find(tuning_key(problem, options));
}

void set_recorded_tuning(int device, const TuningKey& key, const Tuning& tuning) {
  Record::of(device).set(key, tuning);
}

WithoutRecord::WithoutRecord() { ++without_record_scopes; }
WithoutRecord::~WithoutRecord() { --without_record_scopes; }

}  // namespace warpfold::cuda
