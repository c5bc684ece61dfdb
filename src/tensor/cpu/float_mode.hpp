// Guards arithmetic against the floating-point mode of whichever thread runs it.
#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace warpfold::cpu {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing. Programs
/// change these for themselves, and so does loading a library built with -ffast-math.
class DefaultFloatMode {
 public:
  DefaultFloatMode() : saved_(get()) {
    if (differs()) set(kDefault);
  }
  ~DefaultFloatMode() {
    if (differs()) set(saved_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t kDefault = 0x1f80;
  static constexpr std::uint64_t kStatusBits = 0x3f;
  static std::uint64_t get() { return _mm_getcsr(); }
  static void set(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kDefault = 0;
  static constexpr std::uint64_t kStatusBits = 0;
  static std::uint64_t get() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void set(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  static constexpr std::uint64_t kDefault = 0;
  static constexpr std::uint64_t kStatusBits = 0;
  static std::uint64_t get() { return kDefault; }
  static void set(std::uint64_t /*mode*/) {}
#endif

  bool differs() const { return (saved_ & ~kStatusBits) != kDefault; }

  std::uint64_t saved_;
};

}  // namespace warpfold::cpu
