// Working memory that one row leaves to the next.
#pragma once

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
    }
    return data_.get();
  }

 private:
  std::unique_ptr<T[]> data_;
  std::int64_t capacity_ = 0;
};

}  // namespace warpfold::cpu::sorting
