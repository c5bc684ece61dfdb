// A vector with at most one entry for each axis of a tensor, which never allocates.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>

namespace warpfold {

/// The most axes that a tensor may have: NumPy's own limit.
inline constexpr int kMaxRank = 64;

namespace detail {
[[noreturn]] void throw_rank_too_large();
}

/// Growing past kMaxRank entries throws ValueError. A copy costs only the entries in use.
template <class T>
class RankVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  RankVector() {}  // NOLINT(modernize-use-equals-default): `= default` would zero all entries
  RankVector(std::initializer_list<T> items) : RankVector(items.begin(), items.end()) {}
  template <std::input_iterator Iterator>
  RankVector(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<T>(*first));
  }
  RankVector(const RankVector& other) : size_(other.size_) {
    std::copy_n(other.begin(), size_, begin());
  }
  RankVector& operator=(const RankVector& other) {
    if (this != &other) {
      size_ = other.size_;
      std::copy_n(other.begin(), size_, begin());
    }
    return *this;
  }
  ~RankVector() = default;

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return items_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return begin() + size_; }
  T& operator[](int index) { return begin()[index]; }
  const T& operator[](int index) const { return begin()[index]; }
  T& back() { return end()[-1]; }
  const T& back() const { return end()[-1]; }

  void push_back(const T& item) {
    if (size_ == kMaxRank) detail::throw_rank_too_large();
    begin()[size_++] = item;
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }

  friend bool operator==(const RankVector& left, const RankVector& right) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end());
  }

 private:
  int size_ = 0;
  std::array<T, kMaxRank> items_;
};

/// A shape, strides, or a list of axes.
using Dims = RankVector<std::int64_t>;

/// As Python prints a tuple: "(4, 102400)", "(7,)", "()".
std::string to_string(const Dims& dims);

}  // namespace warpfold
