// One class for each kind of Access. A pack holds the elements at consecutive positions from a
// multiple of its size, wherever they lie in memory.
//
// `locate` works out addresses without touching memory, and `start` precedes the first load.
// Reading has two halves, so that many loads are under way at once: `fetch(base, ahead, end)`
// starts the loads at position `base + ahead` for each of the thread's outputs, and `pack(fetched,
// i)` yields the pack of output i. Elements from position `end` on mean nothing.
#pragma once

#include "warpfold/device/block.cuh"
#include "warpfold/device/kernels/indexing.cuh"
#include "warpfold/device/memory.cuh"

namespace warpfold::device {

/// One input of a call, as a block sees it: the block starts at output `first`, and is number
/// `part` of those that share its outputs.
template <class T, Settings kSettings>
struct Source : Indexing<T, kSettings> {
  using Index = typename Indexing<T, kSettings>::Index;

  int input;
  Index first;
  Index part;

  /// The positions of a row that a block takes, at most.
  WARPFOLD_DEVICE Index stretch() const {
    constexpr int kStep = kSettings.geometry.lanes * kSettings.unroll * Pack<T>::kSize;
    return lesser(static_cast<Index>(this->call.steps) * kStep,
                  static_cast<Index>(this->call.reduced_count));
  }
  WARPFOLD_DEVICE Index begin() const { return part * stretch(); }
  WARPFOLD_DEVICE Index end() const {
    return lesser(begin() + stretch(), static_cast<Index>(this->call.reduced_count));
  }

  WARPFOLD_DEVICE const T* own_row(int i) const {
    return pinned(this->row(input, this->own_output(first, i)));
  }

  /// The constant `ahead` is kept apart so that it can become a load's immediate offset.
  WARPFOLD_DEVICE const T* element(const T* row, Index base, int ahead) const {
    if constexpr (kSettings.reduced_rank == 1) {
      return row + this->element_offset(input, base) + this->element_offset(input, ahead);
    } else {
      return row + this->element_offset(input, base + ahead);
    }
  }
};

template <class T, Settings kSettings>
class ContiguousReader {
  using From = Source<T, kSettings>;
  using Index = typename From::Index;
  static constexpr int kOutputs = kSettings.geometry.outputs;
  static constexpr bool kShifted = kSettings.access == Access::kShifted;

 public:
  struct Fetched {
    Pack<T> low[kOutputs];
    Pack<T> high[kOutputs];
    uint32 shift[kOutputs];
    bool loaded[kOutputs];
    Index position;
  };

  WARPFOLD_DEVICE void locate(const From& from) {
    WARPFOLD_UNROLL
    for (int i = 0; i < kOutputs; ++i) rows_[i] = from.own_row(i);
  }

  WARPFOLD_DEVICE void start(const From&, char*) {}

  /// Moves the start of the row on to an aligned address, and returns the elements passed over.
  WARPFOLD_DEVICE int peel() {
    const auto head =
        static_cast<int>(-reinterpret_cast<uint64>(rows_[0]) % kPackBytes / sizeof(T));
    rows_[0] = pinned(rows_[0] + head);
    return head;
  }

  WARPFOLD_DEVICE const T* row() const { return rows_[0]; }

  WARPFOLD_DEVICE Fetched fetch(const From& from, Index base, int ahead, Index end) const {
    Fetched fetched;
    const Index position = fetched.position = base + ahead;
    WARPFOLD_UNROLL
    for (int i = 0; i < kOutputs; ++i) {
      const auto* address = reinterpret_cast<const char*>(from.element(rows_[i], base, ahead));
      if constexpr (kShifted) {
        constexpr bool kOneRun = kSettings.reduced_rank == 1;
        const Span& span = from.call.spans[from.input];
        const uint32 shift =
            (kOneRun ? reinterpret_cast<uint64>(rows_[i]) : reinterpret_cast<uint64>(address)) %
            kPackBytes;
        const char* low = address - shift;
        const bool loaded = (position < end) & (low >= span.begin) &
                            (low <= span.end - (shift == 0 ? 1 : 2) * kPackBytes) &
                            (kOneRun || from.run_from(position) >= Pack<T>::kSize);
        fetched.low[i] = load_if<Pack<T>>(loaded, low);
        fetched.high[i] = load_if<Pack<T>>(loaded & (shift != 0), low + kPackBytes);
        fetched.shift[i] = shift;
        fetched.loaded[i] = loaded;
      } else {
        fetched.low[i] = load_if<Pack<T>, Reuse::kNone>(position < end, address);
      }
    }
    return fetched;
  }

  WARPFOLD_DEVICE Pack<T> pack(const From& from, const Fetched& fetched, int i) const {
    if constexpr (kShifted) {
      if (fetched.loaded[i])
        return shift_packs<T>(fetched.low[i], fetched.high[i], fetched.shift[i]);
      return gather(from, rows_[i], fetched.position);
    } else {
      return fetched.low[i];
    }
  }

 private:
  // For the rare pack that touches an end of the tensor or straddles two runs. Elements are shifted
  // in from the last to the first by a loop that is not unrolled, and so needs few registers.
  static WARPFOLD_DEVICE Pack<T> gather(const From& from, const T* row, Index position) {
    constexpr int kBits = 8 * sizeof(T);
    uint64 halves[2] = {};
    const Index left = static_cast<Index>(from.call.reduced_count) - position;
    WARPFOLD_NO_UNROLL
    for (auto j = static_cast<int>(lesser<Index>(left, Pack<T>::kSize)) - 1; j >= 0; --j) {
      const auto bits = bit_cast<BitsOf<T>>(*from.element(row, position, j));
      halves[1] = halves[1] << (kBits - 1) << 1 | halves[0] >> (64 - kBits);
      halves[0] = halves[0] << (kBits - 1) << 1 | bits;
    }
    return bit_cast<Pack<T>>(halves);
  }

  const T* rows_[kOutputs];
};

template <class T, Settings kSettings>
class StridedReader {
  using From = Source<T, kSettings>;
  using Index = typename From::Index;
  using Across = Vector<T, kSettings.geometry.outputs>;
  // With one thread for each output, rows are short and results are a good part of the traffic.
  static constexpr Reuse kReuse =
      kSettings.geometry.adjacent && kSettings.geometry.lanes == 1 ? Reuse::kEvict : Reuse::kNone;
  static_assert(kSettings.geometry.adjacent || kSettings.geometry.outputs == 1);

 public:
  struct Fetched {
    Across at[Pack<T>::kSize];
  };

  WARPFOLD_DEVICE void locate(const From& from) { row_ = from.own_row(0); }
  WARPFOLD_DEVICE void start(const From&, char*) {}

  WARPFOLD_DEVICE Fetched fetch(const From& from, Index base, int ahead, Index end) const {
    Fetched fetched;
    const Index position = base + ahead;
    const T* element = row_ + from.element_offset(from.input, position);
    WARPFOLD_UNROLL
    for (int i = 0; i < Pack<T>::kSize; ++i) {
      fetched.at[i] = load_if<Across, kReuse>(position + i < end, element);
      if constexpr (kSettings.reduced_rank == 1) {
        element = pinned(element + from.inner_axis().strides[from.input]);
      } else {
        element = from.element(row_, position, i + 1);
      }
    }
    return fetched;
  }

  static WARPFOLD_DEVICE Pack<T> pack(const From&, const Fetched& fetched, int i) {
    if constexpr (sizeof(T) == 2) {
      Pack<T> pack;
      WARPFOLD_UNROLL
      for (int j = 0; j < 4; ++j) {
        pack.words[j] =
            __byte_perm(fetched.at[2 * j].words[i / 2], fetched.at[2 * j + 1].words[i / 2],
                        i % 2 == 0 ? 0x5410 : 0x7632);
      }
      return pack;
    } else {
      return Pack<T>::from([&](int position) { return fetched.at[position][i]; });
    }
  }

 private:
  const T* row_;
};

template <class T, Settings kSettings>
class StagedReader {
  using From = Source<T, kSettings>;
  using Index = typename From::Index;
  using Thread = Place<kSettings.geometry>;

 public:
  struct Fetched {
    Index position;
  };

  WARPFOLD_DEVICE void locate(const From&) {}

  /// Every thread of the block must call this.
  WARPFOLD_DEVICE void start(const From& from, char* staging) {
    const auto row_bytes = static_cast<int>(from.call.reduced_count * sizeof(T));
    const auto rows =
        static_cast<int>(lesser<int64>(Thread::kBlockOutputs, from.call.output_count - from.first));
    const auto* begin = reinterpret_cast<const char*>(from.row(from.input, from.first));
    const auto shift = static_cast<int>(reinterpret_cast<uint64>(begin) % kPackBytes);
    const int end = shift + rows * row_bytes;
    staging += from.input * staging_bytes(Thread::kBlockOutputs * row_bytes);

    const int whole_begin = shift == 0 ? 0 : kPackBytes;
    const int whole_end = greater(end / kPackBytes * kPackBytes, whole_begin);
    const auto thread = static_cast<int>(threadIdx.x);
    WARPFOLD_NO_UNROLL
    for (int at = whole_begin + thread * kPackBytes; at < whole_end;
         at += kSettings.geometry.threads * kPackBytes) {
      start_copy_to_shared<kPackBytes, Reuse::kEvict>(staging + at, begin + (at - shift));
    }
    // Half a warp takes the bytes before the first whole pack, and half those after the last.
    const int edge = thread < kPackBytes ? thread : whole_end + thread - kPackBytes;
    if (thread < 2 * kPackBytes && edge >= shift && edge < end &&
        (thread >= kPackBytes || edge < whole_begin)) {
      staging[edge] = begin[edge - shift];
    }
    finish_copies_to_shared();
    __syncthreads();

    words_ = reinterpret_cast<const uint32*>(staging);
    WARPFOLD_UNROLL
    for (int i = 0; i < Thread::kOutputs; ++i) {
      starts_[i] = shift + lesser(Thread::output(i), rows - 1) * row_bytes;
    }
  }

  WARPFOLD_DEVICE Fetched fetch(const From&, Index base, int ahead, Index) const {
    return {base + ahead};
  }

  WARPFOLD_DEVICE Pack<T> pack(const From&, const Fetched& fetched, int i) const {
    const uint32* words = words_ + starts_[i] / 4 + fetched.position / Pack<T>::kSize * 4;
    Pack<T> pack;
    WARPFOLD_UNROLL
    for (int j = 0; j < 4; ++j) {
      pack.words[j] =
          sizeof(T) < 4 ? __funnelshift_r(words[j], words[j + 1], 8 * starts_[i]) : words[j];
    }
    return pack;
  }

 private:
  const uint32* words_;
  uint32 starts_[Thread::kOutputs];  // In bytes.
};

}  // namespace warpfold::device
