#include "support/tensor.hpp"

#include <cstdlib>
#include <cstring>

#include "base/text.hpp"

namespace warpfold::test {
namespace {

constexpr std::byte kPoison{0xa5};
constexpr int kAlignment = 64;

}  // namespace

Tensor::Tensor(Device device, DType type, const Layout& layout, std::int64_t guard_bytes)
    : device_(device), type_(type), layout_(layout), host_(nullptr, std::free) {
  std::int64_t before = 0;
  std::int64_t onward = 0;
  if (element_count(layout.shape) > 0) {
    onward = 1;
    for (int axis = 0; axis < layout.shape.size(); ++axis) {
      const std::int64_t reach = layout.strides[axis] * (layout.shape[axis] - 1);
      (reach < 0 ? before : onward) += std::abs(reach);
    }
  }
  origin_bytes_ =
      guard_bytes + layout.shift_bytes + (layout.shift_elements + before) * size_of(type);
  bytes_ = std::max<std::int64_t>(origin_bytes_ + onward * size_of(type) + guard_bytes, 1);

  void* memory = nullptr;
  if (posix_memalign(&memory, kAlignment, bytes_) != 0) throw std::bad_alloc();
  host_.reset(static_cast<std::byte*>(memory));
  if (device.is_cuda()) on_device_.emplace(DType::kUInt8, Dims{bytes_}, device);
}

Tensor Tensor::input(Device device, DType type, const Layout& layout) {
  Tensor tensor(device, type, layout, 0);
  if (is_floating(type)) {
    tensor.fill(kNaN);
  } else {
    tensor.repeat(highest(type), lowest(type));
  }
  return tensor;
}

Tensor Tensor::output(Device device, DType type, const Layout& layout) {
  Tensor tensor(device, type, layout, kAlignment);
  std::fill_n(tensor.host_.get(), tensor.bytes_, kPoison);
  return tensor;
}

void Tensor::repeat(Real first, Real second) {
  const std::int64_t size = size_of(type_);
  std::array<std::byte, 16> pattern{};
  store(pattern.data(), type_, first);
  store(pattern.data() + size, type_, second);

  std::memset(host_.get(), 0xff, layout_.shift_bytes);
  std::byte* const start = host_.get() + layout_.shift_bytes;
  const std::int64_t bytes = bytes_ - layout_.shift_bytes;
  std::memcpy(start, pattern.data(), std::min(2 * size, bytes));
  for (std::int64_t done = 2 * size; done < bytes; done *= 2) {
    std::memcpy(start + done, start, std::min(done, bytes - done));
  }
  changed_ = true;
}

void Tensor::fill(Real value) { repeat(value, value); }

void Tensor::fill(const Values& values) {
  std::int64_t index = 0;
  for (const std::int64_t offset : layout_.offsets()) {
    store(element(offset), type_, values(index++));
  }
  changed_ = true;
}

std::int64_t Tensor::offset_of(std::int64_t index) const {
  std::int64_t offset = 0;
  for (int axis = layout_.shape.size() - 1; axis >= 0; --axis) {
    offset += index % layout_.shape[axis] * layout_.strides[axis];
    index /= layout_.shape[axis];
  }
  return offset;
}

void Tensor::set(std::int64_t index, Real value) {
  store(element(offset_of(index)), type_, value);
  changed_ = true;
}

void Tensor::set_byte(std::int64_t index, std::uint8_t byte) {
  *element(offset_of(index)) = std::byte{byte};
  changed_ = true;
}

void Tensor::upload() const {
  if (!on_device_ || !changed_) return;
  copy_bytes(on_device_->view().data, device_, host_.get(), Device::cpu(), bytes_);
  changed_ = false;
}

View Tensor::view() const {
  upload();
  void* start = on_device_ ? on_device_->view().data : host_.get();
  return {static_cast<std::byte*>(start) + origin_bytes_, type_, layout_.shape, layout_.strides,
          device_};
}

void Tensor::fetch(Stream stream) {
  if (!on_device_) return;
  copy_bytes(host_.get(), Device::cpu(), on_device_->view().data, device_, bytes_, stream);
}

Real Tensor::at(std::int64_t index) const { return at_offset(offset_of(index)); }

std::vector<Real> Tensor::values() const {
  std::vector<Real> values;
  for (const std::int64_t offset : layout_.offsets()) values.push_back(at_offset(offset));
  return values;
}

std::string Tensor::damage() const {
  std::vector<std::byte> rest(host_.get(), host_.get() + bytes_);
  for (const std::int64_t offset : layout_.offsets()) {
    if (type_ == DType::kBool && *element(offset) > std::byte{1}) {
      return concat("the bool at offset ", offset, " is neither 0 nor 1");
    }
    std::fill_n(rest.begin() + (element(offset) - host_.get()), size_of(type_), kPoison);
  }
  const auto stray = std::ranges::find_if(rest, [](std::byte byte) { return byte != kPoison; });
  if (stray == rest.end()) return "";
  return concat("byte ", stray - rest.begin() - origin_bytes_, " is no element's, but was written");
}

}  // namespace warpfold::test
