#include "tensor/cpu/copy.hpp"

#include <algorithm>
#include <cstring>

#include "base/math.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cpu/copy.cpp"
#include <hwy/foreach_target.h>

#include "tensor/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpfold::cpu::HWY_NAMESPACE {
namespace {

template <class T>
class Gatherer {
 public:
  static void gather(const std::byte* source, Span lines, Span along, std::byte* buffer,
                     std::int64_t pitch_bytes) {
    if (lines.stride == -1) {
      source -= (lines.extent - 1) * kSize<T>;
      buffer += (lines.extent - 1) * pitch_bytes;
      pitch_bytes = -pitch_bytes;
      lines.stride = 1;
    }
    if (along.stride == 1 && along.extent >= kSide) {
      for (std::int64_t line = 0; line < lines.extent; ++line) {
        copy_dense(source + line * lines.stride * kSize<T>, along.extent * kSize<T>,
                   buffer + line * pitch_bytes);
      }
      return;
    }
    const std::int64_t done = transposable(lines, along);
    if (done > 0) transpose(source, lines.extent, {done, along.stride}, buffer, pitch_bytes);
    if (done == along.extent) return;
    copy_elements(source + done * along.stride * kSize<T>, lines,
                  {along.extent - done, along.stride}, buffer + done * kSize<T>, pitch_bytes);
  }

 private:
  // Shuffles work within 16 bytes, so squares of that size are transposed, two at a time if a
  // vector holds two.
  static constexpr std::int64_t kSide = 16 / kSize<T>;
  static constexpr std::int64_t kTileLength = std::min(2 * kSide, kLanes<T>);
  using SquareTag = hn::CappedTag<T, kSide>;
  using TileTag = hn::CappedTag<T, kTileLength>;

  static HWY_INLINE void copy_dense(const std::byte* source, std::int64_t bytes, std::byte* line) {
    if (bytes > 256) {
      std::memcpy(line, source, bytes);
      return;
    }
    for (std::int64_t done = 0; done < bytes; done += 16) {
      const std::int64_t at = std::min(done, bytes - 16);
      store(load(SquareTag(), source + at), SquareTag(), line + at);
    }
  }

  static void copy_elements(const std::byte* source, Span lines, Span along, std::byte* buffer,
                            std::int64_t pitch_bytes) {
    if (along.stride == 0 && lines.extent == 1) {
      T element;
      std::memcpy(&element, source, sizeof(T));
      for (std::int64_t i = 0; i < along.extent; ++i) {
        std::memcpy(buffer + i * kSize<T>, &element, sizeof(T));
      }
      return;
    }
    Span to_lines{lines.extent, pitch_bytes};
    Span to_along{along.extent, kSize<T>};
    if (along.extent < lines.extent) {  // The longer loop goes inside.
      std::swap(lines, along);
      std::swap(to_lines, to_along);
    }
    for (std::int64_t line = 0; line < lines.extent; ++line) {
      const std::byte* from = source + line * lines.stride * kSize<T>;
      std::byte* to = buffer + line * to_lines.stride;
      for (std::int64_t i = 0; i < along.extent; ++i) {
        std::memcpy(to + i * to_along.stride, from + i * along.stride * kSize<T>, sizeof(T));
      }
    }
  }

  // How many elements of each line `transpose` can serve. With fewer lines than a square has it
  // reads on into what follows, which must be mapped and within the matrix.
  static HWY_INLINE std::int64_t transposable(Span lines, Span along) {
    constexpr std::int64_t kPageBytes = 4096;
    if (lines.stride != 1 || lines.extent == 1) return 0;
    std::int64_t length = along.extent;
    if (lines.extent < kSide) {
      if (along.stride <= 0 || along.stride * kSize < T >> kPageBytes) return 0;
      length -= ceil_div(kSide - lines.extent, along.stride);
    }
    return length < kTileLength ? 0 : length;
  }

  // The last tile in each direction overlaps the one before it.
  static void transpose(const std::byte* source, std::int64_t lines, Span along, std::byte* buffer,
                        std::int64_t pitch_bytes) {
    const std::int64_t stride_bytes = along.stride * kSize<T>;
    // Tiles read a stream out of order, which the hardware does not follow well.
    constexpr std::int64_t kAheadBytes = 4096;
    const std::int64_t step_bytes = kTileLength * stride_bytes;
    const std::int64_t streamed_bytes = step_bytes <= kAheadBytes ? step_bytes : 0;
    for (std::int64_t done = 0; done < along.extent; done += kTileLength) {
      const std::int64_t at = std::min(done, along.extent - kTileLength);
      const std::byte* from = source + at * stride_bytes;
      std::byte* to = buffer + at * kSize<T>;
      for (std::int64_t i = 0; i < streamed_bytes; i += kCacheLineBytes) {
        prefetch<kCacheLineBytes>(beyond(from, kAheadBytes + i));
      }
      if (lines < kSide) {
        transpose_tile(from, stride_bytes, to, pitch_bytes, lines);
        continue;
      }
      for (std::int64_t next = 0; next < lines; next += kSide) {
        const std::int64_t line = std::min(next, lines - kSide);
        transpose_tile(from + line * kSize<T>, stride_bytes, to + line * pitch_bytes, pitch_bytes,
                       kSide);
      }
    }
  }

  static HWY_INLINE void transpose_tile(const std::byte* source, std::int64_t stride_bytes,
                                        std::byte* buffer, std::int64_t pitch_bytes,
                                        std::int64_t lines) {
    const TileTag tag;
    hn::Vec<TileTag> tile[kSide];
    for (int i = 0; i < kSide; ++i) {
      const auto lower = load(SquareTag(), source + i * stride_bytes);
      if constexpr (kTileLength == kSide) {
        tile[i] = lower;
      } else {
        tile[i] = hn::Combine(tag, load(SquareTag(), source + (i + kSide) * stride_bytes), lower);
      }
    }
    shuffle<kSide>(tile);
    for (int i = 0; i < kSide; ++i) {
      if (i < lines) store(tile[i], tag, buffer + i * pitch_bytes);
    }
  }

  // As many perfect shuffles as a side has bits make a transposition.
  template <int kRemaining>
  static HWY_INLINE void shuffle(hn::Vec<TileTag> (&tile)[kSide]) {
    hn::Vec<TileTag> shuffled[kSide];
    for (int i = 0; i < kSide / 2; ++i) {
      shuffled[2 * i] = hn::InterleaveLower(TileTag(), tile[i], tile[i + kSide / 2]);
      shuffled[2 * i + 1] = hn::InterleaveUpper(TileTag(), tile[i], tile[i + kSide / 2]);
    }
    for (int i = 0; i < kSide; ++i) tile[i] = shuffled[i];
    if constexpr (kRemaining > 2) shuffle<kRemaining / 2>(tile);
  }
};

}  // namespace

Gather* find_gather(int element_bytes) {
  if (element_bytes == 1) return Gatherer<std::uint8_t>::gather;
  if (element_bytes == 2) return Gatherer<std::uint16_t>::gather;
  return element_bytes == 4 ? Gatherer<std::uint32_t>::gather : Gatherer<std::uint64_t>::gather;
}

}  // namespace warpfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfold::cpu {
namespace {

template <std::int64_t kBytes>
void scatter_elements(const std::byte* buffer, Span along, std::byte* destination) {
  for (std::int64_t i = 0; i < along.extent; ++i) {
    std::memcpy(destination + i * along.stride * kBytes, buffer + i * kBytes, kBytes);
  }
}

}  // namespace

Gather* gather_for(Target target, int element_bytes) {
  return WARPFOLD_FOR_TARGET(target, find_gather)(element_bytes);
}

void scatter(const std::byte* buffer, int element_bytes, Span along, std::byte* destination) {
  if (element_bytes == 1) return scatter_elements<1>(buffer, along, destination);
  if (element_bytes == 2) return scatter_elements<2>(buffer, along, destination);
  if (element_bytes == 4) return scatter_elements<4>(buffer, along, destination);
  scatter_elements<8>(buffer, along, destination);
}

}  // namespace warpfold::cpu
#endif
