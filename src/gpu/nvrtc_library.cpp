#include "gpu/nvrtc_library.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "base/text.hpp"
#include "gpu/driver.hpp"
#include "gpu/nvrtc.hpp"
#include "warpfold/error.hpp"

// Nothing here takes a lock, so a process may fork at any moment. Threads that race to load the
// library get the same one from dlopen.
namespace warpfold::gpu {
namespace {

namespace fs = std::filesystem;

constexpr int kOpenFlags = RTLD_LAZY | RTLD_LOCAL;

struct AddedDirectory {
  fs::path path;
  AddedDirectory* earlier = nullptr;
};

std::atomic<AddedDirectory*> last_added = nullptr;

// The empty path stands for the loader's own search.
std::vector<fs::path> directories() {
  std::vector<fs::path> found = {fs::path()};
  const std::array<const char*, 3> roots = {std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"),
                                            "/usr/local/cuda"};
  for (const char* root : roots) {
    if (root == nullptr || *root == '\0') continue;
    found.push_back(fs::path(root) / "lib64");
    found.push_back(fs::path(root) / "lib");
  }
  const std::ptrdiff_t first_added = std::ssize(found);
  for (const AddedDirectory* added = last_added; added != nullptr; added = added->earlier) {
    found.insert(found.begin() + first_added, added->path);
  }
  return found;
}

void* open_first(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (void* loaded = dlopen(name, kOpenFlags | RTLD_NOLOAD)) return loaded;
  }
  for (const fs::path& directory : directories()) {
    for (const char* name : names) {
      if (void* library = dlopen((directory / name).c_str(), kOpenFlags)) return library;
    }
  }
  return nullptr;
}

void* open_nvrtc() {
  if (const char* chosen = std::getenv("WARPFOLD_NVRTC"); chosen != nullptr && *chosen != '\0') {
    if (void* library = dlopen(chosen, kOpenFlags)) return library;
    const std::string reason = dlerror();
    throw DeviceError(concat("NVRTC was not found (", reason, "); correct WARPFOLD_NVRTC"));
  }
  // A driver loads code from its own major version and earlier ones.
  const bool driver_12 = driver_version() / 1000 == 12;
  void* library = driver_12 ? open_first({"libnvrtc.so.12"}) : nullptr;
  if (library == nullptr) library = open_first({"libnvrtc.so.13", "libnvrtc.so.12"});
  if (library != nullptr) return library;
  throw DeviceError(
      concat("NVRTC, which compiles the GPU kernels, was not found; run 'pip install ",
             driver_12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc",
             "', install the CUDA toolkit, or set WARPFOLD_NVRTC to the path of "
             "libnvrtc.so"));
}

template <class Pointer>
void resolve(void* library, const char* name, Pointer& function) {
  function = reinterpret_cast<Pointer>(dlsym(library, name));
  if (function == nullptr) {
    throw DeviceError(concat("the library taken for NVRTC lacks ", name,
                             "; set WARPFOLD_NVRTC to libnvrtc.so of CUDA 12 or 13"));
  }
}

std::unique_ptr<Nvrtc> load_nvrtc() {
  void* library = open_nvrtc();
  auto api = std::make_unique<Nvrtc>();
#define WARPFOLD_RESOLVE(type, name, ...) resolve(library, #name, api->name);
  WARPFOLD_NVRTC_FUNCTIONS(WARPFOLD_RESOLVE)
#undef WARPFOLD_RESOLVE
  api->nvrtcSetFlowCallback =
      reinterpret_cast<decltype(api->nvrtcSetFlowCallback)>(dlsym(library, "nvrtcSetFlowCallback"));

  int major = 0;
  int minor = 0;
  api->nvrtcVersion(&major, &minor);
  api->version = 1000 * major + 10 * minor;
  if (major < 12) {
    throw DeviceError(concat("NVRTC ", major, ".", minor, " is too old; install NVRTC 12 or 13"));
  }
  int count = 0;
  api->nvrtcGetNumSupportedArchs(&count);
  api->architectures.resize(count);
  api->nvrtcGetSupportedArchs(api->architectures.data());

  Dl_info origin{};
  struct stat file {};
  if (dladdr(reinterpret_cast<void*>(api->nvrtcVersion), &origin) != 0) {
    ::stat(origin.dli_fname, &file);
    // NVRTC opens this by its bare name, which works outside the loader's path only once it is
    // loaded.
    const std::string builtins = concat("libnvrtc-builtins.so.", major, ".", minor);
    dlopen((fs::path(origin.dli_fname).parent_path() / builtins).c_str(), kOpenFlags);
  }
  api->identity = concat(api->version, " ", file.st_size, " ", file.st_mtime);
  return api;
}

}  // namespace

const Nvrtc& nvrtc() {
  static std::atomic<const Nvrtc*> loaded = nullptr;
  const Nvrtc* known = loaded;
  if (known != nullptr) return *known;
  std::unique_ptr<Nvrtc> fresh = load_nvrtc();
  return loaded.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

void add_nvrtc_directory(const std::string& path) {
  auto* added = new AddedDirectory{path, last_added};
  while (!last_added.compare_exchange_weak(added->earlier, added)) {
  }
}

std::string nvrtc_version() {
  try {
    return format_version(nvrtc().version);
  } catch (const DeviceError&) {
    return {};
  }
}

}  // namespace warpfold::gpu
