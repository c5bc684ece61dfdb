// What every walk over a plan shares: where its tiles lie, and the tree in which states merge.
#pragma once

#include <bit>

#include "tensor/cpu/arena.hpp"
#include "tensor/cpu/plan.hpp"

namespace warpfold::cpu {

struct Tile {
  const std::byte* input;      ///< The element at position zero of the first output.
  std::int64_t output_offset;  ///< In elements.
  std::int64_t row;            ///< Of the first output, in the lengths and the tokens.
  std::int64_t width;
  std::int64_t count;   ///< The elements of each output that are to be read.
  std::int64_t blocks;  ///< At least one.
};

/// Tiles are numbered in the order of their addresses.
Tile tile_at(const Plan& plan, std::int64_t number);

/// Kept between calls, so that a call neither allocates nor touches fresh pages.
struct ThreadMemory {
  Arena reader;
  Arena worker;
};

ThreadMemory& thread_memory();

inline States states_at(const Plan& plan, std::byte* memory, std::int64_t number) {
  return {memory + number * plan.states_bytes(), plan.padded_width() * 8};
}

/// The blocks of one part of a tile. With lengths there may be none.
struct BlockRange {
  std::int64_t first;
  std::int64_t count;
};

inline BlockRange blocks_of_part(const Plan& plan, const Tile& tile, std::int64_t part) {
  const std::int64_t first = part * plan.blocks_per_part;
  return {first, std::min(plan.blocks_per_part, tile.blocks - first)};
}

inline std::int64_t stack_bytes(const Plan& plan) {
  return static_cast<int>(std::bit_width<std::uint64_t>(plan.blocks_per_part)) *
         plan.states_bytes();
}

/// Merges the states that `reduce_block(block, states)` sets, at the bottom of `stack`.
template <class ReduceBlock>
States merge_blocks(const Plan& plan, const Tile& tile, BlockRange blocks, std::byte* stack,
                    const ReduceBlock& reduce_block) {
  const Kernel& kernel = *plan.kernel;
  const auto stacked = [&](int depth) { return states_at(plan, stack, depth); };
  // The stack is a binary counter of blocks: equal subtrees merge as soon as both exist.
  int depth = 0;
  for (std::int64_t done = 1; done <= blocks.count; ++done) {
    reduce_block(blocks.first + done - 1, stacked(depth++));
    const bool is_last = done == blocks.count || kernel.is_settled(stacked(depth - 1), tile.width);
    const int remaining = is_last ? 1 : std::popcount(static_cast<std::uint64_t>(done));
    for (; depth > remaining; --depth) {
      kernel.merge(stacked(depth - 2), stacked(depth - 1), tile.width);
    }
    if (is_last) break;
  }
  return stacked(0);
}

/// Merges the parts of tile number `number` into the first, in the same tree that one thread would
/// have built over all the blocks.
States merge_parts(const Plan& plan, std::int64_t number, std::byte* partials);

}  // namespace warpfold::cpu
