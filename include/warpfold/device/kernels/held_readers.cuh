// Readers that first copy the block's whole stretch of its rows to shared memory, where it can be
// read twice. The copy needs no registers, so all of it is under way at once. See readers.cuh.
#pragma once

#include "warpfold/device/kernels/readers.cuh"

namespace warpfold::device {

/// The pack at any address whose 16-byte neighbourhood may be read.
template <class T>
WARPFOLD_DEVICE Pack<T> load_shifted(const T* address) {
  const uint32 shift = reinterpret_cast<uint64>(address) % kPackBytes;
  const char* low = reinterpret_cast<const char*>(address) - shift;
  const auto pack = load_aligned<Pack<T>>(low);
  if (shift == 0) return pack;
  return shift_packs<T>(pack, load_aligned<Pack<T>>(low + kPackBytes), shift);
}

/// For one contiguous run. The copy keeps the row's alignment.
template <class T, Settings kSettings>
class HeldRowReader {
  using From = Source<T, kSettings>;
  using Index = typename From::Index;
  using Thread = Place<kSettings.geometry>;
  static_assert(Thread::kOutputs == 1 && kSettings.reduced_rank == 1);

 public:
  using Fetched = Index;

  WARPFOLD_DEVICE void locate(const From& from) { row_ = from.own_row(0); }

  /// Every thread of the block must call this.
  WARPFOLD_DEVICE void start(const From& from, char* staging) {
    const Index end = lesser(from.end(), from.length(from.own_output(from.first, 0)));
    const auto* begin = reinterpret_cast<const char*>(row_ + from.begin());
    const auto shift = static_cast<int>(reinterpret_cast<uint64>(begin) % kPackBytes);
    const int bytes =
        end > from.begin() ? shift + static_cast<int>((end - from.begin()) * sizeof(T)) : 0;
    char* held = staging + Thread::output(0) * held_row_bytes(from.stretch() * sizeof(T));

    const Span& span = from.call.spans[from.input];
    WARPFOLD_NO_UNROLL
    for (int at = Thread::lane() * kPackBytes; at < bytes; at += Thread::kLanes * kPackBytes) {
      const char* pack = begin + (at - shift);
      if (kSettings.access == Access::kAligned ||
          (pack >= span.begin && pack + kPackBytes <= span.end)) {
        start_copy_to_shared<kPackBytes>(held + at, pack);
      } else {
        WARPFOLD_NO_UNROLL
        for (int i = greater(at, shift); i < lesser(at + kPackBytes, bytes); i += sizeof(T)) {
          *reinterpret_cast<T*>(held + i) = *reinterpret_cast<const T*>(begin + (i - shift));
        }
      }
    }
    finish_copies_to_shared();
    __syncthreads();
    held_ = reinterpret_cast<const T*>(held + (kSettings.access == Access::kAligned ? 0 : shift));
  }

  WARPFOLD_DEVICE Fetched fetch(const From& from, Index base, int ahead, Index) const {
    return base - from.begin() + ahead;
  }

  WARPFOLD_DEVICE Pack<T> pack(const From&, Fetched offset, int) const {
    if constexpr (kSettings.access == Access::kAligned)
      return load_aligned<Pack<T>>(held_ + offset);
    return load_shifted(held_ + offset);
  }

  /// The element at `from.begin()`.
  WARPFOLD_DEVICE const T* held() const { return held_; }

 private:
  const T* row_;
  const T* held_;
};

/// For any strides. The copy has a line for each position, with the block's outputs side by side.
template <class T, Settings kSettings>
class HeldColumnReader {
  using From = Source<T, kSettings>;
  using Index = typename From::Index;
  using Thread = Place<kSettings.geometry>;
  using Strided = StridedReader<T, kSettings>;
  using Across = Vector<T, Thread::kOutputs>;

 public:
  using Fetched = typename Strided::Fetched;

  WARPFOLD_DEVICE void locate(const From& from) { row_ = from.own_row(0); }

  /// Every thread of the block must call this.
  WARPFOLD_DEVICE void start(const From& from, char* staging) {
    held_ = reinterpret_cast<T*>(staging) + Thread::output(0);
    for (Index position = from.begin() + Thread::lane(); position < from.end();
         position += Thread::kLanes) {
      start_copy_to_shared<Across::kBytes>(line(position - from.begin()),
                                           from.element(row_, position, 0));
    }
    finish_copies_to_shared();
    if constexpr (Thread::kLanes > 1) __syncthreads();
  }

  WARPFOLD_DEVICE Fetched fetch(const From& from, Index base, int ahead, Index end) const {
    Fetched fetched{};
    if (base + ahead < end) {
      WARPFOLD_UNROLL
      for (int i = 0; i < Pack<T>::kSize; ++i)
        fetched.at[i] = held(base - from.begin() + ahead + i);
    }
    return fetched;
  }

  WARPFOLD_DEVICE Pack<T> pack(const From& from, const Fetched& fetched, int i) const {
    return Strided::pack(from, fetched, i);
  }

  /// The thread's elements at position `from.begin() + offset`.
  WARPFOLD_DEVICE Across held(uint32 offset) const { return load_aligned<Across>(line(offset)); }

 private:
  WARPFOLD_DEVICE T* line(uint32 offset) const { return held_ + offset * Thread::kBlockOutputs; }

  const T* row_;
  T* held_;
};

}  // namespace warpfold::device
