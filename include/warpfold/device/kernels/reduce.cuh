// The reduction kernel. Every strategy is this one skeleton with other Settings.
#pragma once

#include "warpfold/device/kernels/accumulate.cuh"

namespace warpfold::device {

template <Settings kSettings>
using ArgumentsFor = Arguments<kSettings.kept_rank + kSettings.reduced_rank>;

namespace detail {

template <class Op>
WARPFOLD_DEVICE Op reducer_of(const Call& call) {
  static_assert(sizeof(Op) <= sizeof(call.reducer), "a reducer's members may take 64 bytes");
  Op op;
  copy_bytes<sizeof(Op)>(&op, call.reducer);
  return op;
}

template <class Result>
WARPFOLD_DEVICE void store_results(char* const* outputs, int64 offset, const Result& result) {
  reinterpret_cast<Result*>(outputs[0])[offset] = result;
}

template <class... Types>
WARPFOLD_DEVICE void store_results(char* const* outputs, int64 offset,
                                   const Results<Types...>& results) {
  store_results(outputs, offset, results.first);
  if constexpr (sizeof...(Types) > 1) store_results(outputs + 1, offset, results.rest);
}

// What one block does with merged states. `tile` numbers the groups of outputs that blocks share.
template <class Op, Settings kSettings>
struct Sinks {
  using State = typename Op::State;
  using Index = typename Indexing<typename Op::Input, kSettings>::Index;
  static constexpr int kOutputs = kSettings.geometry.block_outputs();

  const Op& op;
  const Indexing<typename Op::Input, kSettings>& indexing;
  uint32 tile;

  WARPFOLD_DEVICE auto finish() const {
    return [this](int in_block, const State& state) {
      const Index output = static_cast<Index>(tile) * kOutputs + in_block;
      if (output >= static_cast<Index>(indexing.call.output_count)) return;
      const auto count = static_cast<int64>(indexing.length(output));
      const int64 offset = indexing.output_offset(output);
      if constexpr (requires { typename Op::Scale; }) {
        store_results(&indexing.call.scales, output, op.finish(state, count));
      } else if constexpr (requires { Op::kTakesToken; }) {
        store_results(indexing.call.outputs, offset,
                      op.finish(state, count, indexing.chosen(output)));
      } else {
        store_results(indexing.call.outputs, offset, op.finish(state, count));
      }
    };
  }

  static WARPFOLD_DEVICE auto save(State* partials) {
    return [partials](int in_block, const State& state) { partials[in_block] = state; };
  }

  WARPFOLD_DEVICE State* partials(uint32 part) const {
    const auto& call = indexing.call;
    return reinterpret_cast<State*>(call.partials) + (tile * call.parts + part) * kOutputs;
  }
};

}  // namespace detail

/// The grid has `call.parts` consecutive blocks for each group of outputs.
template <Reducer Op, Settings kSettings>
WARPFOLD_DEVICE void reduce(const ArgumentsFor<kSettings>& call) {
  using State = typename Op::State;
  using Sinks = detail::Sinks<Op, kSettings>;
  using Loop = Accumulator<Op, kSettings>;
  constexpr Geometry kGeometry = kSettings.geometry;
  constexpr Finisher kFinisher = kSettings.finisher;

  const Op op = detail::reducer_of<Op>(call);
  const Indexing<typename Op::Input, kSettings> indexing{call};
  const uint32 parts = kFinisher == Finisher::kBlock ? 1 : static_cast<uint32>(call.parts);
  const uint32 part = blockIdx.x % parts;
  const Sinks sinks{op, indexing, blockIdx.x / parts};
  auto* shared = shared_memory<State>();

  Loop loop(op, indexing, static_cast<typename Sinks::Index>(sinks.tile) * Sinks::kOutputs, part);

  if constexpr (kFinisher == Finisher::kCluster) cluster_arrive<false>();
  loop.prefetch();
  wait_for_earlier_kernels();
  if (call.releases_next) let_next_kernel_launch();
  State states[kGeometry.outputs];
  loop.run(states);

  if constexpr (kFinisher == Finisher::kBlock) {
    merge_block<kGeometry, Loop::kLanesMerged>(op, states, shared, sinks.finish());
  } else if constexpr (kFinisher == Finisher::kCluster) {
    constexpr int kExchange = kSettings.exchange_states();
    State* sent = shared + kExchange;
    cluster_wait();  // The first block has started, so its shared memory exists.
    merge_block<kGeometry, Loop::kLanesMerged>(
        op, states, shared, Sinks::save(in_cluster_block(sent + part * Sinks::kOutputs, 0)));
    cluster_arrive();
    cluster_wait();
    let_next_kernel_launch();
    if (part == 0) merge_partials<kSettings>(op, sent, parts, shared, sinks.finish());
  } else if (kSettings.any_split && parts == 1) {
    merge_block<kGeometry, Loop::kLanesMerged>(op, states, shared, sinks.finish());
  } else {
    merge_block<kGeometry, Loop::kLanesMerged>(op, states, shared,
                                               Sinks::save(sinks.partials(part)));
    if constexpr (kFinisher == Finisher::kLastBlock) {
      if (arrives_last(call.counters + sinks.tile, parts)) {
        let_next_kernel_launch();  // The other blocks have gone.
        merge_partials<kSettings>(op, sinks.partials(0), parts, shared, sinks.finish());
      }
    }
  }
}

/// The launch after one whose finisher is kNextLaunch. Each block merges `call.steps` of the
/// earlier partial results, and finishes the outputs if those are all.
template <Reducer Op, Settings kSettings>
WARPFOLD_DEVICE void reduce_partials(const ArgumentsFor<kSettings>& call) {
  using State = typename Op::State;
  using Sinks = detail::Sinks<Op, kSettings>;

  const Op op = detail::reducer_of<Op>(call);
  const Indexing<typename Op::Input, kSettings> indexing{call};
  const auto parts = static_cast<uint32>(call.parts);
  const uint32 part = blockIdx.x % parts;
  const Sinks sinks{op, indexing, blockIdx.x / parts};
  const int64 first = part * call.steps;
  const State* earlier = reinterpret_cast<const State*>(call.earlier_partials) +
                         (sinks.tile * call.earlier_parts + first) * Sinks::kOutputs;

  wait_for_earlier_kernels();
  let_next_kernel_launch();
  merge_partials<kSettings>(op, earlier, lesser(call.steps, call.earlier_parts - first),
                            shared_memory<State>(), [&](int in_block, const State& state) {
                              if (parts == 1) {
                                sinks.finish()(in_block, state);
                              } else {
                                sinks.partials(part)[in_block] = state;
                              }
                            });
}

}  // namespace warpfold::device
