// Strided tensors on either device, made so that a stray access shows.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "support/layout.hpp"
#include "support/number.hpp"
#include "warpfold/array.hpp"

namespace warpfold::test {

/// An element's value from its index in row-major order.
using Values = std::function<Real(std::int64_t index)>;

/// The elements live on the host, and `view` copies them to the device if they have changed.
class Tensor {
 public:
  /// The allocation ends with the last element, so a sanitizer sees a read beyond it. Gaps hold
  /// NaN or the ends of the integer range, so a read between elements changes the result.
  static Tensor input(Device device, DType type, const Layout& layout);

  /// Every byte starts as poison, and there are guard elements on both sides.
  static Tensor output(Device device, DType type, const Layout& layout);

  DType dtype() const { return type_; }
  Device device() const { return device_; }
  const Layout& layout() const { return layout_; }

  /// Fills the gaps too, which makes it quick on gigabytes.
  void fill(Real value);
  void fill(const Values& values);
  void set(std::int64_t index, Real value);
  void set_byte(std::int64_t index, std::uint8_t byte);

  void upload() const;
  View view() const;

  /// Waits for `stream`, and takes over what the device wrote.
  void fetch(Stream stream = nullptr);

  Real at(std::int64_t index) const;
  Real at_offset(std::int64_t offset) const { return load(element(offset), type_); }
  std::vector<Real> values() const;

  /// For an output: what is wrong with its bytes, or nothing. Guards and gaps must be untouched,
  /// and a bool must be 0 or 1.
  std::string damage() const;

 private:
  Tensor(Device device, DType type, const Layout& layout, std::int64_t guard_bytes);

  std::byte* element(std::int64_t offset) const {
    return host_.get() + origin_bytes_ + offset * size_of(type_);
  }
  std::int64_t offset_of(std::int64_t index) const;
  void repeat(Real first, Real second);

  Device device_;
  DType type_;
  Layout layout_;
  std::int64_t origin_bytes_ = 0;
  std::int64_t bytes_ = 0;
  std::unique_ptr<std::byte, void (*)(void*)> host_;
  std::optional<Array> on_device_;
  mutable bool changed_ = true;
};

}  // namespace warpfold::test
