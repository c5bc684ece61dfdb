// The emulated machine, as the WARPFOLD_EMULATOR_* variables describe it.
#pragma once

#include <cstdint>
#include <vector>

namespace warpfold::emulator {

struct Card {
  const char* key;
  const char* name;
  int architecture;
  int multiprocessors;
  int threads_per_multiprocessor;
  int shared_bytes_per_block;
  int shared_bytes_per_multiprocessor;
  int l2_bytes;
  std::uint64_t memory_bytes;

  bool has_clusters() const { return architecture >= 90; }
};

struct Settings {
  std::vector<Card> cards;
  int driver_version = 0;
  bool pools = false;
  std::uint64_t alignment = 0;
  std::uint64_t seed = 0;
};

const Settings& settings();

}  // namespace warpfold::emulator
