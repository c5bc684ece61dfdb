// The streaming loop: each thread folds its packs into one state for each of its outputs.
#pragma once

#include "warpfold/device/kernels/held_readers.cuh"
#include "warpfold/device/kernels/merge.cuh"

namespace warpfold::device {

template <class T, Settings kSettings>
using Reader =
    If<kSettings.access == Access::kStrided,
       If<kSettings.held, HeldColumnReader<T, kSettings>, StridedReader<T, kSettings>>,
       If<kSettings.access == Access::kStaged, StagedReader<T, kSettings>,
          If<kSettings.held, HeldRowReader<T, kSettings>, ContiguousReader<T, kSettings>>>>;

template <Reducer Op, Settings kSettings>
class Accumulator {
  using T = typename Op::Input;
  using State = typename Op::State;
  using Index = typename Indexing<T, kSettings>::Index;
  using Thread = Place<kSettings.geometry>;

  static constexpr int kInputs = input_count<Op>();
  static constexpr int kOutputs = Thread::kOutputs;
  static constexpr int kUnroll = kSettings.unroll;
  static constexpr int kPack = Pack<T>::kSize;

  // The lanes that walk through one stretch of a row together, each taking every kTeam-th pack.
  // To keep the tree they must merge after each step, so then a team stays within a warp. Threads
  // that load vectors across outputs coalesce without neighbours along the row, and walk alone.
  static constexpr bool kAlone = kSettings.geometry.adjacent && kOutputs > 1;
  static constexpr int kTeam = !kSettings.pairwise ? Thread::kLanes
                               : kAlone            ? 1
                                                   : Thread::kWarpLanes;
  static constexpr int kStepPositions = kTeam * kUnroll * kPack;

  // The blocks of a row take its steps in turn, which keeps their loads close together, unless the
  // tree or the held copy needs a stretch for each.
  static constexpr bool kInTurn =
      !kSettings.pairwise && !kSettings.held && kSettings.finisher != Finisher::kBlock;

  static constexpr bool kAllWhole = kSettings.access == Access::kPeeled ||
                                    (kSettings.access == Access::kAligned && !kSettings.ragged);
  static constexpr bool kFills = kPads<Op> && !kSettings.scattered_index;
  static constexpr bool kHasRunning = requires { typename Op::Running; };

  // A Running state only pays when a thread folds several packs into it.
  static constexpr bool kRuns =
      kHasRunning && kFills && (kUnroll > 1 || kSettings.access == Access::kStrided);

 public:
  /// Whether `run` leaves the lanes of a warp merged.
  static constexpr bool kLanesMerged = kSettings.pairwise && kTeam > 1;

  /// See Source for `first` and `part`. Touches no memory, so it may precede the wait for earlier
  /// kernels.
  WARPFOLD_DEVICE Accumulator(const Op& op, const Indexing<T, kSettings>& indexing, Index first,
                              Index part)
      : op_(op), indexing_(indexing), first_(first), part_(part) {
    WARPFOLD_UNROLL
    for (int input = 0; input < kInputs; ++input) readers_[input].locate(source(input));
  }

  /// Asks L2 for the first packs of each team, so that memory is busy while an earlier kernel ends.
  WARPFOLD_DEVICE void prefetch() const {
    constexpr bool kOneRun = kSettings.reduced_rank == 1 && kSettings.access != Access::kStaged &&
                             kSettings.access != Access::kStrided;
    if constexpr (kOneRun && !kSettings.held && !kSettings.ragged && kTeam >= kWarpSize) {
      constexpr int kPositions = kTeam * lesser(kUnroll, 4) * kPack;
      const auto& call = indexing_.call;
      const Index begin = first_position() + kPack;
      if (Thread::lane() % kTeam != 0 || !call.prefetches ||
          begin + kPositions > static_cast<Index>(call.reduced_count) +
                                   (kSettings.access == Access::kAligned ? kPack : 0)) {
        return;
      }
      const auto* last_of_pack = reinterpret_cast<const char*>(readers_[0].row() + begin - 1);
      prefetch_to_l2(last_of_pack - reinterpret_cast<uint64>(last_of_pack) % kPackBytes,
                     kPositions * sizeof(T));
    }
  }

  /// Folds the block's stretch of its rows. Every thread of the block must call this.
  WARPFOLD_DEVICE void run(State (&states)[kOutputs]) {
    constexpr int kStaging = kSettings.staging_offset(sizeof(State));
    WARPFOLD_UNROLL
    for (int input = 0; input < kInputs; ++input) {
      readers_[input].start(source(input), shared_memory<char>() + kStaging);
    }
    WARPFOLD_UNROLL
    for (int i = 0; i < kOutputs; ++i) {
      lengths_[i] = indexing_.length(indexing_.own_output(first_, i));
      longest_ = i == 0 ? lengths_[0] : greater(longest_, lengths_[i]);
      shortest_ = i == 0 ? lengths_[0] : lesser(shortest_, lengths_[i]);
    }
    if constexpr (kSettings.access == Access::kPeeled) {
      run_peeled(states);
    } else {
      run_packs(states);
    }
  }

  WARPFOLD_DEVICE Source<T, kSettings> source(int input) const {
    return {indexing_, input, first_, part_};
  }
  WARPFOLD_DEVICE const Reader<T, kSettings>& reader() const { return readers_[0]; }

 private:
  // The inputs are misaligned alike. A few lanes take one element each from before the first whole
  // pack or after the last, and leave their loads under way while the packs stream.
  WARPFOLD_DEVICE void run_peeled(State (&states)[1]) {
    static_assert(Thread::kLanes >= 2 * kPack && kSettings.reduced_rank == 1 &&
                  !kSettings.pairwise);
    WARPFOLD_UNROLL
    for (auto& reader : readers_) head_ = reader.peel();
    const Index length = longest_;
    longest_ = lengths_[0] = (length - lesser(head_, length)) / kPack * kPack;

    const Index lane = Thread::lane();
    const Index position = lane < head_ ? lane : lane + longest_;
    const bool has_end = part_ == 0 && position < length;
    Vector<T, 1> ends[kInputs];
    WARPFOLD_UNROLL
    for (int input = 0; input < kInputs; ++input) {
      ends[input] = load_if<Vector<T, 1>>(has_end, readers_[input].row() - head_ + position);
    }
    run_packs(states);
    if (has_end) {
      const Index index = kSettings.scattered_index ? indexing_.index(position) : position;
      const auto element = [&](int input) { return ends[input][0]; };
      states[0] = op_.merge(states[0], map_element(op_, element, index));
    }
  }

  WARPFOLD_DEVICE Index step_advance() const {
    return (kInTurn ? static_cast<Index>(indexing_.call.parts) : 1) * kStepPositions;
  }

  WARPFOLD_DEVICE Index first_position() const {
    const Index team = part_ * (Thread::kLanes / kTeam) + Thread::lane() / kTeam;
    return team * (kInTurn ? 1 : static_cast<Index>(indexing_.call.steps)) * kStepPositions;
  }

  WARPFOLD_DEVICE void run_packs(State (&states)[kOutputs]) const {
    const Index advance = step_advance();
    const Index stretch = static_cast<Index>(indexing_.call.steps) * advance;
    const Index begin = first_position();
    Index longest = longest_;
    if constexpr (kLanesMerged && kSettings.ragged) {
      longest = cluster_reduce<kWarpSize>(longest, [](Index a, Index b) { return greater(a, b); });
    }
    const Index end = lesser(begin + stretch, longest);

    if constexpr (kSettings.pairwise) {
      run_pairwise(begin, end, states);
    } else if constexpr (kSettings.elementwise) {
      run_elementwise(begin, end, advance, states);
    } else if constexpr (kRuns) {
      typename Op::Running running[kOutputs];
      WARPFOLD_NO_UNROLL
      for (Index at = begin; at < end; at += advance) {
        step(at, [&](int, int i, const Packs<Op>& packs, int, Index position) {
          running[i].add(packs.of[0], position);
        });
      }
      WARPFOLD_UNROLL
      for (int i = 0; i < kOutputs; ++i) states[i] = running[i].state();
    } else {
      WARPFOLD_UNROLL
      for (State& state : states) state = op_.identity();
      WARPFOLD_NO_UNROLL
      for (Index at = begin; at < end; at += advance) {
        step(at, [&](int, int i, const Packs<Op>& packs, int count, Index position) {
          states[i] = op_.merge(states[i], fold(packs, count, position));
        });
      }
    }
  }

  // Loads this thread's packs of the step that starts at position `at`, and calls
  // `take(turn, output, packs, count, position)` for each one that has elements.
  template <class Take>
  WARPFOLD_DEVICE void step(Index at, const Take& take) const {
    const Index own = at + Thread::lane() % kTeam * kPack;
    typename Reader<T, kSettings>::Fetched fetched[kUnroll][kInputs];
    WARPFOLD_UNROLL
    for (int turn = 0; turn < kUnroll; ++turn) {
      WARPFOLD_UNROLL
      for (int input = 0; input < kInputs; ++input) {
        fetched[turn][input] =
            readers_[input].fetch(source(input), own, turn * kTeam * kPack, longest_);
      }
    }
    WARPFOLD_UNROLL
    for (int turn = 0; turn < kUnroll; ++turn) {
      const Index position = own + turn * kTeam * kPack;
      if (position >= longest_) break;
      Packs<Op> packs[kOutputs];
      WARPFOLD_UNROLL
      for (int i = 0; i < kOutputs * kInputs; ++i) {
        const int input = i % kInputs;
        packs[i / kInputs].of[input] =
            readers_[input].pack(source(input), fetched[turn][input], i / kInputs);
      }
      hand_over(packs, position,
                [&](int i, int count) { take(turn, i, packs[i], count, head_ + position); });
    }
  }

  // Calls `take(output, count)` for each pack that has elements. Short packs are rare, so one test
  // serves all outputs; where the reducer allows, they are filled up and count as whole.
  template <class Take>
  WARPFOLD_DEVICE void hand_over(Packs<Op> (&packs)[kOutputs], Index position,
                                 const Take& take) const {
    const bool whole = kAllWhole || position + kPack <= shortest_;
    const auto count = [&](int i) {
      return static_cast<int>(lesser<Index>(lengths_[i] - position, kPack));
    };
    const auto for_present = [&](const auto& visit) {
      WARPFOLD_UNROLL
      for (int i = 0; i < kOutputs; ++i) {
        if (!kSettings.ragged || position < lengths_[i]) visit(i);
      }
    };
    if constexpr (kFills) {
      if (!whole) {
        for_present(
            [&](int i) { packs[i].of[0] = packs[i].of[0].filled_from(count(i), op_.padding()); });
      }
    }
    if (kFills || whole) {
      for_present([&](int i) { take(i, kPack); });
    } else {
      for_present([&](int i) { take(i, count(i)); });
    }
  }

  WARPFOLD_DEVICE State fold(const Packs<Op>& packs, int count, Index position) const {
    if constexpr (kSettings.scattered_index) {
      return fold_elements(op_, packs, count, [&](int i) { return indexing_.index(position + i); });
    } else {
      return fold_pack(op_, packs, count, position);
    }
  }

  // Takes the vectors across outputs as they are loaded, and numbers them in the order taken.
  WARPFOLD_DEVICE void run_elementwise(Index begin, Index end, Index advance,
                                       State (&states)[kOutputs]) const {
    static_assert(kSettings.access == Access::kStrided && !kSettings.ragged &&
                  !kSettings.scattered_index);
    constexpr uint32 kEachStep = kUnroll * kPack;
    const Index own = begin + Thread::lane() * kPack;
    typename Op::template Columns<kOutputs> columns;
    uint32 taken = 0;
    WARPFOLD_NO_UNROLL
    for (Index at = own; at < end; at += advance, taken += kEachStep) {
      typename Reader<T, kSettings>::Fetched fetched[kUnroll];
      WARPFOLD_UNROLL
      for (int turn = 0; turn < kUnroll; ++turn) {
        fetched[turn] = readers_[0].fetch(source(0), at, turn * kTeam * kPack, longest_);
      }
      WARPFOLD_UNROLL
      for (uint32 i = 0; i < kEachStep; ++i) {
        if (at + i / kPack * kTeam * kPack + i % kPack >= longest_) break;
        columns.add(fetched[i / kPack].at[i % kPack], taken + i);
      }
    }
    const auto index_of = [&](uint32 number) -> Index {
      return own + number / kEachStep * advance + number % kEachStep / kPack * kTeam * kPack +
             number % kPack;
    };
    WARPFOLD_UNROLL
    for (int i = 0; i < kOutputs; ++i) {
      states[i] = select(own < end, columns.state(i, index_of), op_.identity());
    }
  }

  WARPFOLD_DEVICE void run_pairwise(Index begin, Index end, State (&states)[kOutputs]) const {
    If<kTeam == kWarpSize && kOutputs == 1, WarpStack<Op>,
       PairwiseStack<Op, kSettings.depth, kOutputs>>
        stack;
    WARPFOLD_NO_UNROLL
    for (Index at = begin; at < end; at += kStepPositions) {
      State leaves[kOutputs][kUnroll];
      WARPFOLD_UNROLL
      for (int i = 0; i < kOutputs * kUnroll; ++i)
        leaves[i / kUnroll][i % kUnroll] = op_.identity();
      step(at, [&](int turn, int i, const Packs<Op>& packs, int count, Index position) {
        leaves[i][turn] = fold(packs, count, position);
      });
      WARPFOLD_UNROLL
      for (int i = 0; i < kOutputs; ++i) states[i] = merge_step(leaves[i]);
      stack.push(op_, states);
    }
    stack.finish(op_, states);
  }

  // The tree over one step: first over the lanes for each turn, and then over the turns.
  WARPFOLD_DEVICE State merge_step(State (&leaves)[kUnroll]) const {
    constexpr int kSpread = lesser(kUnroll, kTeam);
    const Merge<Op> merge{op_};
    cluster_reduce_scatter<kTeam, Thread::kAcross>(leaves, merge);
    return pairwise<kUnroll / kSpread>(
        [&](int j) { return cluster_reduce<kSpread, Thread::kAcross>(leaves[j], merge); }, merge);
  }

  const Op& op_;
  const Indexing<T, kSettings>& indexing_;
  Index first_;
  Index part_;
  Index head_ = 0;  // Peeled elements before position zero.
  Reader<T, kSettings> readers_[kInputs];
  Index lengths_[kOutputs];
  Index longest_;
  Index shortest_;
};

}  // namespace warpfold::device
