// Working memory that one row leaves to the next.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>

namespace warpfold::cpu::sorting {

/// Never initialised, so pages that are not written cost nothing.
template <class T>
class Buffer {
 public:
  /// What it held is lost if it has to grow.
  T* reserve(std::int64_t count) {
    if (count > capacity_) {
      capacity_ = 0;
      data_.reset();
      data_ = std::make_unique_for_overwrite<T[]>(count);
      capacity_ = count;
      ask_for_huge_pages();
    }
    return data_.get();
  }

 private:
  // Faulting in small pages takes a quarter of the time of a long sort.
  void ask_for_huge_pages() const {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t kHugePageBytes = 2 << 20;
    void* start = data_.get();
    std::size_t bytes = capacity_ * sizeof(T);
    if (bytes >= 2 * kHugePageBytes && std::align(kHugePageBytes, 1, start, bytes) != nullptr) {
      madvise(start, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
    }
#endif
  }

  std::unique_ptr<T[]> data_;
  std::int64_t capacity_ = 0;
};

}  // namespace warpfold::cpu::sorting
