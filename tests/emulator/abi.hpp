// What a compiled kernel and the emulated driver know of each other. Kernels include this, so it
// includes nothing.
#pragma once

namespace warpfold::emulator {

using Word = unsigned long long;

struct Index {
  unsigned x, y, z;
};

enum class WarpOp : unsigned char {
  kSync,
  kShuffleIndex,
  kShuffleUp,
  kShuffleDown,
  kShuffleXor,
  kBallot,
  kAny,
  kAll,
  kMatchAny,
  kAdd,
  kMin,  // Of values that were widened to 64 bits and are compared as signed.
  kMax,
  kAnd,
  kOr,
  kXor,
};

struct BarrierVotes {
  int threads;
  int yes;
};

/// One thread runs at a time, and the indices are those of that thread.
struct Host {
  Index thread_index, block_index, block_size, grid_size;

  /// `source_lane` matters to shuffles only.
  Word (*warp_collective)(WarpOp op, Word mask, Word value, int source_lane);
  BarrierVotes (*block_barrier)(bool vote, int source_line);
  void (*cluster_arrive)();
  void (*cluster_wait)();
  void* (*shared_memory)(int cluster_rank);
  void (*yield)();
  void (*fail)(const char* reason);
  void (*exit_thread)();
};

/// A kernel's shared object exports one of these, as `warpfold_emulator_entry`.
struct Entry {
  const char* name;
  void (*run)(const void* parameter);
  unsigned long parameter_bytes;
  int most_threads;
  int warp_size;
  const Host** host;
};

/// The emulator's "cubin" is this header and then a shared object.
struct ImageHeader {
  static constexpr Word kMagic = 0x31'6c'75'6d'65'66'77'00;

  Word magic;
  Word architecture;
  Word object_bytes;
};

}  // namespace warpfold::emulator
