// How an interaction net is reduced, and what a run reports.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "warpfold/error.hpp"

namespace warpfold::net {

struct Optimisations {
  bool eta = false;
  bool pre_reduce = false;
  bool inline_leaves = false;
  bool prune = false;
};

/// The passes that leave every program's printed result as it is, letter for letter.
inline constexpr Optimisations kExactOptimisations{.pre_reduce = true, .prune = true};

inline constexpr Optimisations kAllOptimisations{
    .eta = true, .pre_reduce = true, .inline_leaves = true, .prune = true};

enum class EngineKind : std::uint8_t {
  kAuto,         ///< Begins as kInterpreter. A long run goes on as kNative, or as kCuda if faster.
  kReference,    ///< The plain rules, on one thread, in HVM2's order.
  kInterpreter,  ///< Fused definitions, interpreted on all threads.
  kNative,       ///< Fused definitions, compiled by the system's C++ compiler before the run.
  kCuda,         ///< Fused definitions, compiled by NVRTC, on a GPU.
};

struct Progress {
  double seconds;
  std::uint64_t interactions;
  std::size_t memory_bytes;
};

struct Settings {
  EngineKind engine = EngineKind::kAuto;
  int threads = 0;  ///< Zero for WARPFOLD_THREADS, or else all cores.
  int device = 0;   ///< The GPU, for kCuda and kAuto.

  /// Zero for three quarters of the machine's memory.
  std::size_t memory_bytes = 0;
  double timeout_seconds = 0;  ///< Zero for none.
  bool profile = false;

  /// Setting this, from any thread or a signal handler, ends the run with StoppedError.
  const std::atomic<bool>* cancel = nullptr;

  /// Called about ten times a second during a long reduction, on some other thread.
  std::function<void(const Progress&)> progress;

  /// Keeps kAuto off the GPU, as a number of `threads` does too.
  bool cpu_only = false;
};

/// What a program's descriptors 0, 1 and 2 stand for. Null is the process's own. Only with those
/// can a timeout or `cancel` end a wait.
struct Streams {
  std::istream* input = nullptr;
  std::ostream* output = nullptr;
  std::ostream* errors = nullptr;

  /// Called before the program writes this text to a terminal, or with none before it reads from
  /// one, so that a display of progress can make way.
  std::function<void(std::string_view)> before_terminal_use = {};
};

struct DefinitionProfile {
  std::uint64_t calls = 0;
  double seconds = 0;  ///< Sampled, and summed over the workers.
};

struct Statistics {
  /// "cuda" if that was asked for or did most of the work. Otherwise the last to run of
  /// "reference", "interpreter" and "native".
  std::string engine;
  std::string note;  ///< Why a faster one did not run, if one was wanted.
  int workers = 1;

  double seconds = 0;          ///< Of reduction alone.
  double compile_seconds = 0;  ///< Lowering and compiling. With kAuto it overlaps the reduction.
  double busy = 1;             ///< The share of `seconds` in which the average worker had a task.

  /// A fused step counts as the interactions that it stands for.
  std::uint64_t interactions = 0;
  std::size_t peak_bytes = 0;

  std::vector<DefinitionProfile> profile;  ///< By definition, if the settings ask for it.

  double gpu_seconds = 0;  ///< The part of `seconds` on the GPU, with the copies to and from it.
};

/// The program divided by zero, or copied an unsafe reference.
class RunError : public Error {
 public:
  using Error::Error;
};

/// The run was cancelled, or reached its timeout.
class StoppedError : public Error {
 public:
  using Error::Error;
};

}  // namespace warpfold::net
