// Device memory is host memory between two pages that may not be touched.
#pragma once

#include <cstddef>
#include <span>

namespace warpfold::emulator {

/// Fills fresh memory. It reads as NaN in every floating-point type.
inline constexpr unsigned char kPoison = 0xff;

void poison(std::span<std::byte> bytes);
bool is_poisoned(std::span<const std::byte> bytes);

/// At least `bytes`, in whole pages, with a guard page on each side.
std::span<std::byte> map_guarded(std::size_t bytes);

void* allocate(int device, std::size_t bytes);
void release(void* memory);
std::size_t allocated_bytes(int device);

/// Fails if the range starts in an allocation and ends beyond it.
void check_range(const void* start, std::size_t bytes);

/// Fails if anything was written into the gap that alignment leaves beside an allocation.
void check_margins();

}  // namespace warpfold::emulator
