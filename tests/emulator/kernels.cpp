#include "emulator/kernels.hpp"

#include <dlfcn.h>

#include <cstring>
#include <deque>
#include <fstream>
#include <limits>
#include <span>

#include "emulator/failure.hpp"
#include "emulator/grid.hpp"
#include "emulator/settings.hpp"
#include "emulator/streams.hpp"
#include "emulator/temporary_directory.hpp"

namespace warpfold::emulator {
namespace {

auto& functions = *new std::deque<Function>;

struct alignas(64) ParameterChunk {
  std::array<std::byte, 64> bytes;
};

void require_valid(bool condition, const char* reason) {
  require(condition, Code::kInvalidValue, reason);
}

unsigned cluster_blocks_of(const cu::LaunchConfig& config, const Card& card) {
  unsigned blocks = 1;
  for (const auto& attribute : std::span(config.attributes, config.attribute_count)) {
    require_valid(card.has_clusters(), "this launch attribute needs sm_90");
    if (attribute.id == cu::LaunchAttributeId::kClusterDimension) blocks = attribute.value[0];
  }
  require_valid(blocks >= 1 && blocks <= kMostClusterBlocks, "a cluster has 1 to 8 blocks");
  require_valid(config.grid[0] % blocks == 0, "the grid is not a whole number of clusters");
  return blocks;
}

Grid checked_grid(const cu::LaunchConfig& config, const Function& function) {
  const auto [blocks, grid_y, grid_z] = config.grid;
  const auto [threads, block_y, block_z] = config.block;
  require(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1, Code::kNotSupported,
          "the emulator launches along x only");
  require_valid(blocks >= 1 && blocks <= std::numeric_limits<int>::max(), "a bad number of blocks");
  require_valid(threads >= 1 && threads <= kMostBlockThreads, "a block has 1 to 1024 threads");
  require_valid(static_cast<int>(threads) <= function.entry->most_threads,
                "more threads than the kernel's __launch_bounds__");
  require_valid(config.shared_bytes <= static_cast<unsigned>(function.allowed_shared_bytes),
                "more shared memory than the kernel is allowed");
  const Card& card = settings().cards[function.device];
  return {.kernel = function.entry,
          .blocks = blocks,
          .block_threads = static_cast<int>(threads),
          .cluster_blocks = static_cast<int>(cluster_blocks_of(config, card)),
          .shared_bytes = static_cast<int>(config.shared_bytes),
          .card_has_clusters = card.has_clusters()};
}

}  // namespace

Function* load_image(const void* image) {
  ImageHeader header{};
  std::memcpy(&header, image, sizeof(header));
  require(header.magic == ImageHeader::kMagic, Code::kInvalidImage,
          "this image is not from the emulator's compiler; set WARPFOLD_NVRTC to it");

  // dlopen takes a name that it has seen for the same library, even if the file is another.
  const TemporaryDirectory directory;
  const std::string path = directory.path() / (std::to_string(functions.size()) + ".so");
  std::ofstream(path).write(static_cast<const char*>(image) + sizeof(header),
                            static_cast<std::streamsize>(header.object_bytes));
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Failure{Code::kInvalidImage, dlerror()};

  Function& function = functions.emplace_back();
  function.entry = static_cast<const Entry*>(dlsym(library, "warpfold_emulator_entry"));
  function.library = library;
  function.architecture = static_cast<int>(header.architecture);
  return &function;
}

void launch(const cu::LaunchConfig& config, const Function& function, const void* parameter) {
  require(function.device == current_device(), Code::kInvalidHandle,
          "the kernel belongs to another context");
  require(stream_of(config.stream).device == function.device, Code::kInvalidHandle,
          "the stream belongs to another context");
  const Grid grid = checked_grid(config, function);
  std::vector<ParameterChunk> copy(function.entry->parameter_bytes / sizeof(ParameterChunk) + 1);
  std::memcpy(copy.data(), parameter, function.entry->parameter_bytes);
  const std::int64_t threads = std::int64_t{config.grid[0]} * config.block[0];
  const std::int64_t nanoseconds = 1000 + 1'000'000 / threads;
  enqueue(config.stream, [grid, nanoseconds, copy = std::move(copy)] {
    run_grid(grid, copy.data());
    device_nanoseconds() += nanoseconds;
  });
}

}  // namespace warpfold::emulator
