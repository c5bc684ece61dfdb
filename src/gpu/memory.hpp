// Device memory, copies and waiting. None of it disturbs a graph capture on another stream.
#pragma once

#include <cstddef>

#include "warpfold/view.hpp"

namespace warpfold::gpu {

/// Aligned to 256 bytes; `bytes` is not zero. Throws OutOfMemoryError.
std::byte* allocate(int device, std::size_t bytes);

/// Waits for kernels that may still use the memory.
void release(int device, void* memory) noexcept;

/// Memory for the work that is queued on `stream` between this call and `release_in_stream`.
std::byte* allocate_in_stream(int device, Stream stream, std::size_t bytes);
void release_in_stream(int device, Stream stream, void* memory) noexcept;

/// Queues the zeroing of `bytes`, a multiple of four.
void zero(int device, Stream stream, void* memory, std::size_t bytes);

/// Either address may be on the host or on any card. The copy is complete on return.
void copy(int device, Stream stream, void* to, const void* from, std::size_t bytes);

/// Throws ValueError if the stream is being captured, and leaves the capture intact.
void synchronize(int device, Stream stream);

}  // namespace warpfold::gpu
