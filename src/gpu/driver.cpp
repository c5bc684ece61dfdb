#include "gpu/driver.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "base/text.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {
namespace {

constexpr std::string_view kForkAdvice =
    "CUDA cannot be used in a process that was forked after CUDA started; start it with 'spawn' "
    "or exec, or use the CPU";

std::atomic<bool> started = false;
std::atomic<bool> forked = false;

const char* chosen_path() {
  const char* path = std::getenv("WARPFOLD_CUDA_DRIVER");
  return path != nullptr && *path != '\0' ? path : nullptr;
}

void* open_library() {
  const char* chosen = chosen_path();
  return dlopen(chosen != nullptr ? chosen : "libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
}

std::string describe(const cu::Functions& api, cu::Result result) {
  const char* name = nullptr;
  const char* text = nullptr;
  api.cuGetErrorName(result, &name);
  api.cuGetErrorString(result, &text);
  if (name == nullptr || text == nullptr) {
    return concat("CUDA error ", static_cast<unsigned>(result));
  }
  return concat(text, " (", name, ")");
}

template <class Pointer>
void resolve(const Driver& api, const char* name, Pointer& function) {
  void* address = nullptr;
  api.get_proc_address(name, &address, cu::kApiVersion, 0, nullptr);
  if (address == nullptr) {
    throw DeviceError(concat("the NVIDIA driver lacks ", name, "; reinstall the driver"));
  }
  function = reinterpret_cast<Pointer>(address);
}

Driver load() {
  void* library = open_library();
  if (library == nullptr) {
    const std::string reason = dlerror();
    throw DeviceError(concat(
        "no NVIDIA driver was found (", reason, "); ",
        chosen_path() != nullptr ? "correct WARPFOLD_CUDA_DRIVER" : "install one, or use the CPU"));
  }
  const int version = driver_version();
  if (version == 0) {
    throw DeviceError(
        "the CUDA library that was found is a stub or no driver at all; take the toolkit's stubs "
        "folder out of LD_LIBRARY_PATH, and check WARPFOLD_CUDA_DRIVER");
  }
  Driver api;
  api.get_proc_address =
      reinterpret_cast<cu::GetProcAddress>(dlsym(library, "cuGetProcAddress_v2"));
  if (version < cu::kApiVersion || api.get_proc_address == nullptr) {
    throw DeviceError(concat("the NVIDIA driver is too old: it supports CUDA ",
                             format_version(version),
                             " and warpfold needs 12.0; install driver 525 or later"));
  }
#define WARPFOLD_RESOLVE(name, ...) resolve(api, #name, api.name);
  WARPFOLD_DRIVER_FUNCTIONS(WARPFOLD_RESOLVE)
#undef WARPFOLD_RESOLVE

  cu::Result result = api.cuInit(0);
  if (result == cu::Result::kSuccess) result = api.cuDeviceGetCount(&api.device_count);
  if (result == cu::Result::kSuccess && api.device_count > 0) return api;
  if (result == cu::Result::kSuccess || result == cu::Result::kNoDevice) {
    throw DeviceError("the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  // This is the answer in a child whose parent started CUDA through another library.
  const bool likely_forked = result == cu::Result::kNotInitialized;
  throw DeviceError(concat("the NVIDIA driver did not start: ", describe(api, result), "; ",
                           likely_forked ? kForkAdvice : "check nvidia-smi"));
}

// A failure is kept too, since a driver that did not start can take seconds to say so again.
struct Outcome {
  Driver api;
  std::string problem;
};

Outcome try_load() {
  try {
    return {load(), {}};
  } catch (const DeviceError& error) {
    return {{}, error.what()};
  }
}

}  // namespace

const Driver& driver() {
  if (forked_after_start()) throw DeviceError(std::string(kForkAdvice));
  // This comes before the guarded initialisation below, which a child could not wait out. Threads
  // that race here register the handler twice, which is harmless.
  static std::atomic<bool> watching_forks = false;
  if (!watching_forks.load(std::memory_order_acquire)) {
    started = true;
    pthread_atfork(nullptr, nullptr, [] { forked = started.load(); });
    watching_forks = true;
  }
  // Never destroyed, because static objects of the program may still free device memory.
  static const Outcome& outcome = *new Outcome(try_load());
  if (!outcome.problem.empty()) {
    started = false;
    throw DeviceError(outcome.problem);
  }
  return outcome.api;
}

bool forked_after_start() { return forked.load(std::memory_order_relaxed); }

int driver_version() {
  void* library = open_library();
  if (library == nullptr) return 0;
  const auto get = reinterpret_cast<cu::Result (*)(int*)>(dlsym(library, "cuDriverGetVersion"));
  int version = 0;
  return get != nullptr && get(&version) == cu::Result::kSuccess ? version : 0;
}

std::string format_version(int version) { return concat(version / 1000, ".", version % 1000 / 10); }

void throw_driver_error(cu::Result result, std::string_view action) {
  const std::string message = concat("cannot ", action, ": ", describe(driver(), result));
  if (result == cu::Result::kOutOfMemory) {
    throw OutOfMemoryError(message + "; free some GPU memory, or use the CPU");
  }
  throw DeviceError(message);
}

}  // namespace warpfold::gpu
