// Shares one range between threads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/parallel_for.hpp"

namespace warpfold::cpu::sorting {

/// Calls `body(part, first, end)` for each of `parts` nearly equal pieces of 0 to `count`.
template <class Body>
void for_each_part(std::int64_t count, int parts, int threads, const Body& body) {
  if (parts == 1) return body(std::int64_t{0}, std::int64_t{0}, count);
  const auto start = [&](std::int64_t part) {
    return count / parts * part + count % parts * part / parts;
  };
  parallel_for(parts, threads,
               [&](std::int64_t part) { body(part, start(part), start(part + 1)); });
}

/// Enough that the others make up for a thread that starts late or shares its core.
inline constexpr int kTasksPerThread = 8;

/// How many of `threads` are worth waking for `count` elements.
inline int useful_threads(std::int64_t count, int threads) {
  constexpr std::int64_t kElementsPerThread = 32 << 10;
  return static_cast<int>(std::clamp<std::int64_t>(count / kElementsPerThread, 1, threads));
}

}  // namespace warpfold::cpu::sorting
