#include "gpu/nvrtc.hpp"

#include <algorithm>
#include <charconv>
#include <memory>
#include <vector>

#include "base/text.hpp"
#include "gpu/disk_cache.hpp"
#include "gpu/driver.hpp"
#include "gpu/embedded_headers.hpp"
#include "gpu/nvrtc_library.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {
namespace {

std::vector<std::string> options_for(int architecture) {
  // Without contraction, results depend on the source alone and not on the optimiser's choices.
  std::vector<std::string> options = {
      concat("--gpu-architecture=sm_", architecture), "-std=c++20",  "--fmad=false",
      "--device-as-default-execution-space",          "--ftz=false", "--ptxas-options=-v"};
  options.emplace_back("-DWARPFOLD_FLAT_BLOCKS");  // As every LaunchShape is.
  // From 12.9 NVRTC keeps a cache of its own, for which it starts the driver.
  if (nvrtc().version >= 12090) options.emplace_back("--no-cache");
  return options;
}

// The number just before the first `unit` at or after `from`, or -1.
int number_before(std::string_view log, std::string_view unit, std::size_t from) {
  const std::size_t end = log.find(unit, from);
  if (end == std::string_view::npos || end == 0) return -1;
  const std::size_t start = log.find_last_not_of("0123456789", end - 1) + 1;
  int number = -1;
  std::from_chars(log.data() + start, log.data() + end, number);
  return number;
}

void read_report(const std::string& name, Compilation& compilation) {
  const std::string& log = compilation.log;
  const std::size_t from = log.find(concat("Function properties for ", name, "\n"));
  if (from == std::string::npos) return;
  compilation.registers = number_before(log, " registers", from);
  compilation.stack_bytes = number_before(log, " bytes stack frame", from);
  compilation.spill_bytes = number_before(log, " bytes spill stores", from) +
                            number_before(log, " bytes spill loads", from);
}

void check_nvrtc(rtc::Result result) {
  if (result == rtc::Result::kSuccess) return;
  const std::string message = concat("NVRTC failed: ", nvrtc().nvrtcGetErrorString(result));
  if (result == rtc::Result::kOutOfMemory) throw OutOfMemoryError(message);
  throw DeviceError(message);
}

template <class GetSize, class Get>
std::string fetch(rtc::Program program, GetSize get_size, Get get) {
  std::size_t size = 0;
  check_nvrtc(get_size(program, &size));
  std::string bytes(size, '\0');
  check_nvrtc(get(program, bytes.data()));
  return bytes;
}

}  // namespace

Compilation compile(const KernelSource& source, int architecture, Cancel cancel) {
  const Nvrtc& api = nvrtc();
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedHeader* header : headers_named_in(source.text)) {
    names.push_back(header->name);
    texts.push_back(header->text);
  }
  rtc::Program program = nullptr;
  check_nvrtc(api.nvrtcCreateProgram(&program, source.text.c_str(), (source.name + ".cu").c_str(),
                                     static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<rtc::Program, rtc::Result (*)(rtc::Program*)> owner(
      &program, api.nvrtcDestroyProgram);
  if (cancel != nullptr && api.nvrtcSetFlowCallback != nullptr) {
    const auto is_set = [](void* flag, void*) -> int {
      return **static_cast<Cancel*>(flag) ? 1 : 0;
    };
    check_nvrtc(api.nvrtcSetFlowCallback(program, is_set, static_cast<void*>(&cancel)));
  }

  const std::vector<std::string> options = options_for(architecture);
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());
  const rtc::Result result =
      api.nvrtcCompileProgram(program, static_cast<int>(arguments.size()), arguments.data());

  Compilation compilation;
  compilation.log = fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
  std::erase(compilation.log, '\0');
  if (result != rtc::Result::kSuccess) {
    const std::string message = concat(
        "NVRTC ", format_version(api.version), " cannot compile kernel '", source.name, "' for sm_",
        architecture, ": ", api.nvrtcGetErrorString(result), "\n", compilation.log);
    if (result == rtc::Result::kOutOfMemory) throw OutOfMemoryError(message);
    throw CompileError(message);
  }
  compilation.cubin = fetch(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
  read_report(source.name, compilation);
  return compilation;
}

std::string cached_cubin(const KernelSource& source, int architecture, Cancel cancel) {
  Digest key;
  key.add(nvrtc().identity).add(source.name).add(source.text);
  for (const std::string& option : options_for(architecture)) key.add(option);
  for (const EmbeddedHeader* header : headers_named_in(source.text))
    key.add(header->name).add(header->text);

  if (std::optional<std::string> cubin = read_cache(key)) return std::move(*cubin);
  std::string cubin = compile(source, architecture, cancel).cubin;
  write_cache(key, cubin);
  return cubin;
}

}  // namespace warpfold::gpu
