// warpfold info: what this machine offers.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "base/text.hpp"
#include "cli/console.hpp"
#include "cli/flags.hpp"
#include "cli/json.hpp"
#include "cli/verbs.hpp"
#include "io/printable.hpp"
#include "warpfold/system.hpp"

namespace warpfold::cli {
namespace {

void print_field(std::string_view label, std::string_view value) {
  print(fmt::format("{:<9} {}\n", fmt::format("{}:", label), value.empty() ? "none" : value));
}

void print_system(const SystemInfo& system) {
  print_field("version", version());
  print_field("cpu", fmt::format("{} threads", system.cpu_threads));
  print_field("simd", fmt::format("{} (available: {})", system.simd_target,
                                  fmt::join(system.simd_targets, ", ")));
  int index = 0;
  for (const GpuInfo& gpu : system.gpus) {
    print_field(to_string(Device::cuda(index++)),
                fmt::format("{}, sm_{}, {} multiprocessors, {} of memory, {} of L2", gpu.name,
                            gpu.architecture, gpu.multiprocessors, format_bytes(gpu.memory_bytes),
                            format_bytes(gpu.l2_bytes)));
  }
  if (!system.gpu_problem.empty()) print_field("gpu", "not usable: " + system.gpu_problem);
  print_field("driver", system.driver_version);
  print_field("nvrtc", system.nvrtc_version);
  print_field("cache",
              system.cache_directory.empty()
                  ? ""
                  : fmt::format("{} ({} entries, {})", io::printable(system.cache_directory),
                                system.cache_entries, format_bytes(system.cache_bytes)));
}

}  // namespace

void add_info_verb(const Command& program) {
  const auto json = std::make_shared<bool>(false);
  const Command verb =
      program.verb("info", "Show the devices, the SIMD target and the kernel cache", "Tools");
  add_json_flag(verb, *json);
  verb.action([json] {
    const SystemInfo system = system_info();
    if (*json) return print(json_document(system));
    print_system(system);
  });
}

}  // namespace warpfold::cli
