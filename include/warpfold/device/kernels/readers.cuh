// One class for each kind of Access. All give a thread the same packs: a pack holds the elements
// at consecutive positions from a multiple of its size, wherever they lie in memory.
//
// Reading has two halves, so that many loads are under way at once. `fetch(position, end)` starts
// the loads for one pack of each of the thread's outputs, and `pack(fetched, i)` yields that of
// output i. Elements from position `end` on mean nothing.
#pragma once

#include "warpfold/device/block.cuh"
#include "warpfold/device/kernels/indexing.cuh"
#include "warpfold/device/memory.cuh"

namespace warpfold::device {

/// Loads a pack element by element.
template <class T, Settings kSettings, class Index>
WARPFOLD_DEVICE Pack<T> gather_pack(const Indexing<T, kSettings>& indexing, int input, const T* row,
                                    Index position, Index end) {
  return Pack<T>::from([&](int i) {
    const T* element = row + indexing.element_offset(input, position + i);
    return load_if<Vector<T, 1>>(position + i < end, element)[0];
  });
}

template <class T, Settings kSettings>
class ContiguousReader {
  using Index = typename Indexing<T, kSettings>::Index;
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

  WARPFOLD_DEVICE void start(const Indexing<T, kSettings>& indexing, int input, Index first,
                             char*) {
    WARPFOLD_UNROLL
    for (int i = 0; i < kOutputs; ++i)
      rows_[i] = indexing.row(input, indexing.own_output(first, i));
  }

  WARPFOLD_DEVICE Fetched fetch(const Indexing<T, kSettings>& indexing, int input, Index position,
                                Index end) const {
    Fetched fetched;
    fetched.position = position;
    const int64 offset = indexing.element_offset(input, position);
    WARPFOLD_UNROLL
    for (int i = 0; i < kOutputs; ++i) {
      const auto* address = reinterpret_cast<const char*>(rows_[i] + offset);
      if constexpr (kShifted) {
        const Span& span = indexing.call.spans[input];
        const uint32 shift = reinterpret_cast<uint64>(address) % kPackBytes;
        const char* low = address - shift;
        const char* high = shift == 0 ? low : low + kPackBytes;
        const bool loaded =
            position < end && low >= span.begin && high + kPackBytes <= span.end &&
            (kSettings.reduced_rank == 1 || indexing.run_from(position) >= Pack<T>::kSize);
        fetched.low[i] = load_if<Pack<T>>(loaded, low);
        fetched.high[i] = load_if<Pack<T>>(loaded && shift != 0, low + kPackBytes);
        fetched.shift[i] = shift;
        fetched.loaded[i] = loaded;
      } else {
        fetched.low[i] = load_if<Pack<T>, Reuse::kNone>(position < end, address);
      }
    }
    return fetched;
  }

  WARPFOLD_DEVICE Pack<T> pack(const Indexing<T, kSettings>& indexing, int input,
                               const Fetched& fetched, int i) const {
    if constexpr (kShifted) {
      if (fetched.loaded[i])
        return shift_packs<T>(fetched.low[i], fetched.high[i], fetched.shift[i]);
      // The pack touches an end of the tensor, or straddles two runs.
      return gather_pack(indexing, input, rows_[i], fetched.position,
                         static_cast<Index>(indexing.call.reduced_count));
    } else {
      return fetched.low[i];
    }
  }

 private:
  const T* rows_[kOutputs];
};

template <class T, Settings kSettings>
class StridedReader {
  using Index = typename Indexing<T, kSettings>::Index;
  using Across = Vector<T, kSettings.geometry.outputs>;
  static_assert(kSettings.geometry.adjacent || kSettings.geometry.outputs == 1);

 public:
  struct Fetched {
    Across at[Pack<T>::kSize];
  };

  WARPFOLD_DEVICE void start(const Indexing<T, kSettings>& indexing, int input, Index first,
                             char*) {
    row_ = indexing.row(input, indexing.own_output(first, 0));
  }

  WARPFOLD_DEVICE Fetched fetch(const Indexing<T, kSettings>& indexing, int input, Index position,
                                Index end) const {
    Fetched fetched;
    const T* element = row_ + indexing.element_offset(input, position);
    WARPFOLD_UNROLL
    for (int i = 0; i < Pack<T>::kSize; ++i) {
      fetched.at[i] = load_if<Across, Reuse::kNone>(position + i < end, element);
      if constexpr (kSettings.reduced_rank == 1) {
        element += indexing.inner_axis().strides[input];
      } else {
        element = row_ + indexing.element_offset(input, position + i + 1);
      }
    }
    return fetched;
  }

  WARPFOLD_DEVICE Pack<T> pack(const Indexing<T, kSettings>&, int, const Fetched& fetched,
                               int i) const {
    return Pack<T>::from([&](int position) { return fetched.at[position][i]; });
  }

 private:
  const T* row_;
};

template <class T, Settings kSettings>
class StagedReader {
  using Index = typename Indexing<T, kSettings>::Index;
  using Thread = Place<kSettings.geometry>;

 public:
  struct Fetched {
    Index position;
  };

  /// Every thread of the block must call this.
  WARPFOLD_DEVICE void start(const Indexing<T, kSettings>& indexing, int input, Index first,
                             char* staging) {
    const auto& call = indexing.call;
    const auto row_bytes = static_cast<int>(call.reduced_count * sizeof(T));
    const auto rows =
        static_cast<int>(lesser<int64>(Thread::kBlockOutputs, call.output_count - first));
    const auto* begin = reinterpret_cast<const char*>(indexing.row(input, first));
    const auto shift = static_cast<int>(reinterpret_cast<uint64>(begin) % kPackBytes);
    const int end = shift + rows * row_bytes;
    staging += input * staging_bytes(Thread::kBlockOutputs * row_bytes);

    const int whole_begin = shift == 0 ? 0 : kPackBytes;
    const int whole_end = greater(end / kPackBytes * kPackBytes, whole_begin);
    const auto thread = static_cast<int>(threadIdx.x);
    for (int at = whole_begin + thread * kPackBytes; at < whole_end;
         at += kSettings.geometry.threads * kPackBytes) {
      start_copy_to_shared(staging + at, begin + (at - shift));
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

  WARPFOLD_DEVICE Fetched fetch(const Indexing<T, kSettings>&, int, Index position, Index) const {
    return {position};
  }

  WARPFOLD_DEVICE Pack<T> pack(const Indexing<T, kSettings>&, int, const Fetched& fetched,
                               int i) const {
    const uint32* words = words_ + starts_[i] / 4 + fetched.position / (Pack<T>::kSize) * 4;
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

template <class T, Settings kSettings>
using Reader = If<kSettings.access == Access::kStrided, StridedReader<T, kSettings>,
                  If<kSettings.access == Access::kStaged, StagedReader<T, kSettings>,
                     ContiguousReader<T, kSettings>>>;

}  // namespace warpfold::device
