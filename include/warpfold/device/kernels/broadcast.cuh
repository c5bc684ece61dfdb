// Reduce, then broadcast: kernels that apply a row's finished state to each of its elements.
//
// The reducer's `finish` gives a `Scale`; `apply(scale, x)` gives an element's result, which is
// stored as an `Output`; and `absent()` stands beyond a row's length.
#pragma once

#include "warpfold/device/kernels/reduce.cuh"

namespace warpfold::device {
namespace detail {

// Writes the block's stretch of its rows. `scale_of(i)` is that of the thread's output i.
template <class Op, Settings kSettings>
class Writer {
  using T = typename Op::Input;
  using Output = typename Op::Output;
  using From = Source<T, kSettings>;
  using Index = typename From::Index;
  using Thread = Place<kSettings.geometry>;
  static constexpr int kOutputs = Thread::kOutputs;

 public:
  template <class ScaleOf>
  WARPFOLD_DEVICE Writer(const From& from, const ScaleOf& scale_of) : from_(from) {
    WARPFOLD_UNROLL
    for (int i = 0; i < kOutputs; ++i) {
      const Index output = from.own_output(from.first, i);
      scales_[i] = scale_of(i);
      lengths_[i] = from.length(output);
      rows_[i] = reinterpret_cast<Output*>(from.call.outputs[0]) + from.output_offset(output);
    }
  }

  // For rows that are contiguous on both sides. Packs are cut to suit the alignment of the output.
  // `elements` points to the one at `from.begin()`, and `pack_at` loads from such a pointer.
  template <class PackAt>
  WARPFOLD_DEVICE void write_run(const T* elements, const PackAt& pack_at) const {
    constexpr int kPack = Pack<T>::kSize;
    using Packed = Vector<Output, kPack>;
    // A warp's stores then fill whole sectors, which spares the cache from merging parts of them.
    constexpr int kAlignment =
        Thread::kLanes >= kWarpSize ? 128 : lesser(Packed::kBytes, kPackBytes);
    const Index begin = from_.begin();
    if (!has_rows() || begin >= from_.end()) return;

    Output* results = rows_[0] + begin;
    const Index count = from_.end() - begin;
    const Index present = lesser(count, greater(lengths_[0], begin) - begin);
    const Index head =
        lesser<Index>(-reinterpret_cast<uint64>(results) % kAlignment / sizeof(Output), present);
    const Index body = (present - head) / kPack * kPack;
    WARPFOLD_UNROLL_TWICE
    for (Index at = head + Thread::lane() * kPack; at < head + body; at += Thread::kLanes * kPack) {
      const Pack<T> pack = pack_at(elements + at);
      store_aligned(results + at,
                    narrow_all<Packed>([&](int i) { return Op::apply(scales_[0], pack[i]); }));
    }
    WARPFOLD_NO_UNROLL
    for (Index rest = Thread::lane(); rest < count - body; rest += Thread::kLanes) {
      const Index at = rest < head ? rest : rest + body;
      results[at] = cast<Output>(at < present ? Op::apply(scales_[0], elements[at]) : Op::absent());
    }
  }

  // For any strides. `across_at(position)` gives the elements of the thread's outputs.
  template <class AcrossAt>
  WARPFOLD_DEVICE void write_strided(const AcrossAt& across_at) const {
    using Packed = Vector<Output, kOutputs>;
    if (!has_rows()) return;
    bool neighbours = true;
    WARPFOLD_UNROLL
    for (int i = 1; i < kOutputs; ++i) neighbours &= rows_[i] == rows_[0] + i;

    WARPFOLD_UNROLL_TWICE
    for (Index at = from_.begin() + Thread::lane(); at < from_.end(); at += Thread::kLanes) {
      const Vector<T, kOutputs> elements = across_at(at);
      const auto results = narrow_all<Packed>([&](int i) {
        return kSettings.ragged && at >= lengths_[i] ? Op::absent()
                                                     : Op::apply(scales_[i], elements[i]);
      });
      const int64 offset = from_.result_offset(at);
      Output* first = rows_[0] + offset;
      if (kOutputs == 1 ||
          (neighbours &&
           reinterpret_cast<uint64>(first) % lesser(Packed::kBytes, kPackBytes) == 0)) {
        store_aligned(first, results);
      } else {
        WARPFOLD_UNROLL
        for (int i = 0; i < kOutputs; ++i) rows_[i][offset] = results[i];
      }
    }
  }

 private:
  WARPFOLD_DEVICE bool has_rows() const {
    return from_.first + Thread::output(0) < static_cast<Index>(from_.call.output_count);
  }

  const From& from_;
  typename Op::Scale scales_[kOutputs];
  Index lengths_[kOutputs];
  Output* rows_[kOutputs];
};

}  // namespace detail

/// The whole job in one launch, for rows that a block or a cluster holds in shared memory.
template <Reducer Op, Settings kSettings>
WARPFOLD_DEVICE void reduce_and_broadcast(const ArgumentsFor<kSettings>& call) {
  using T = typename Op::Input;
  using State = typename Op::State;
  using Scale = typename Op::Scale;
  using Index = typename Indexing<T, kSettings>::Index;
  using Loop = Accumulator<Op, kSettings>;
  using Thread = Place<kSettings.geometry>;
  constexpr bool kCluster = kSettings.finisher == Finisher::kCluster;
  constexpr int kExchange = kSettings.exchange_states();
  constexpr int kSent = kSettings.sent_states();
  static_assert(kSettings.held && sizeof(Scale) <= sizeof(State));

  const Op op = detail::reducer_of<Op>(call);
  const Indexing<T, kSettings> indexing{call};
  const uint32 parts = kCluster ? static_cast<uint32>(call.parts) : 1;
  const uint32 part = blockIdx.x % parts;
  Loop loop(op, indexing, static_cast<Index>(blockIdx.x / parts) * Thread::kBlockOutputs, part);
  auto* shared = shared_memory<State>();
  auto* scales = reinterpret_cast<Scale*>(shared + kExchange + kSent);
  const auto finish = [&](int output, const State& state) { scales[output] = op.finish(state, 0); };

  if constexpr (kCluster) cluster_arrive<false>();
  wait_for_earlier_kernels();
  if (call.releases_next) let_next_kernel_launch();
  State states[Thread::kOutputs];
  loop.run(states);

  if constexpr (kCluster) {
    State* sent = shared + kExchange;
    cluster_wait();  // All blocks have started, so their shared memory exists.
    merge_block<kSettings.geometry, Loop::kLanesMerged>(
        op, states, shared, [&](int output, const State& state) {
          WARPFOLD_NO_UNROLL
          for (uint32 rank = 0; rank < parts; ++rank) {
            *in_cluster_block(sent + part * Thread::kBlockOutputs + output, rank) = state;
          }
        });
    cluster_arrive();
    cluster_wait();
    merge_partials<kSettings>(op, sent, parts, shared, finish);
  } else {
    merge_block<kSettings.geometry, Loop::kLanesMerged>(op, states, shared, finish);
  }
  __syncthreads();

  const Source<T, kSettings> from = loop.source(0);
  const detail::Writer<Op, kSettings> writer(from,
                                             [&](int i) { return scales[Thread::output(i)]; });
  if constexpr (kSettings.access == Access::kStrided) {
    writer.write_strided(
        [&](Index position) { return loop.reader().held(position - from.begin()); });
  } else {
    writer.write_run(loop.reader().held(), [](const T* address) { return load_shifted(address); });
  }
}

/// For longer rows: reads them a second time, after `reduce` has left their scales in memory.
template <Reducer Op, Settings kSettings>
WARPFOLD_DEVICE void broadcast(const ArgumentsFor<kSettings>& call) {
  using T = typename Op::Input;
  using Index = typename Indexing<T, kSettings>::Index;
  using Thread = Place<kSettings.geometry>;

  const auto parts = static_cast<uint32>(call.parts);
  const Source<T, kSettings> from{{call},
                                  0,
                                  static_cast<Index>(blockIdx.x / parts) * Thread::kBlockOutputs,
                                  blockIdx.x % parts};
  const T* row = from.own_row(0);
  wait_for_earlier_kernels();
  const detail::Writer<Op, kSettings> writer(from, [&](int i) {
    return reinterpret_cast<const typename Op::Scale*>(call.scales)[from.own_output(from.first, i)];
  });
  if constexpr (kSettings.access == Access::kStrided) {
    writer.write_strided([&](Index position) {
      return load_aligned<Vector<T, Thread::kOutputs>>(from.element(row, position, 0));
    });
  } else {
    writer.write_run(row + from.begin(), [&](const T* address) {
      const auto* bytes = reinterpret_cast<const char*>(address);
      if (bytes - kPackBytes >= call.spans[0].begin &&
          bytes + 2 * kPackBytes <= call.spans[0].end) {
        return load_shifted(address);
      }
      return Pack<T>::from([&](int i) { return address[i]; });
    });
  }
}

}  // namespace warpfold::device
