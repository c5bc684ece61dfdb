// A stand-in for NVRTC that compiles a kernel with the host compiler, into a shared object.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

#include "emulator/abi.hpp"
#include "emulator/temporary_directory.hpp"
#include "gpu/embedded_headers.hpp"
#include "gpu/nvrtc_library.hpp"

namespace warpfold::emulator {

std::span<const gpu::EmbeddedHeader> prelude_headers();

struct Program {
  std::string name;
  std::string source;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string log;
  std::string image;
};

namespace {

namespace fs = std::filesystem;
using gpu::rtc::Result;

constexpr std::array kArchitectures = {75, 80, 86, 89, 90, 100, 120};
constexpr std::size_t kNowhere = std::string::npos;

void write(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  std::ofstream(path) << text;
}

std::string read(const fs::path& path) {
  std::string bytes(fs::file_size(path), '\0');
  std::ifstream(path).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

int warp_size_of(const std::string& source) {
  constexpr std::string_view kDefinition = "define WARPFOLD_WARP_SIZE";
  const std::size_t at = source.find(kDefinition);
  return at == kNowhere ? 32 : std::stoi(source.substr(at + kDefinition.size()));
}

// The parenthesised arguments of the kernel's __launch_bounds__.
std::string launch_bounds(const std::string& source, std::size_t kernel_at) {
  const std::size_t at = source.find("__launch_bounds__", source.rfind("extern \"C\"", kernel_at));
  if (at > kernel_at) return "(1024)";
  const std::size_t open = source.find('(', at);
  std::size_t end = open + 1;
  for (int depth = 1; depth > 0; ++end) depth += (source.at(end) == '(') - (source.at(end) == ')');
  return source.substr(open, end - open);
}

// A program is named after its kernel. If the source lacks it, that is for the driver to find.
std::string entry_definition(const Program& program) {
  const std::string name = fs::path(program.name).stem();
  std::size_t at = program.source.find("__global__");
  do {
    at = at == kNowhere ? at : program.source.find(name + "(", at + 1);
  } while (at != kNowhere && std::isspace(program.source[at - 1]) == 0);
  if (at == kNowhere) return "";
  return "\n\nextern \"C\" __attribute__((visibility(\"default\"))) const wfe::Entry "
         "warpfold_emulator_entry = {\"" +
         name + "\", [](const void* parameter) { wfe::call(::" + name +
         ", parameter); }, wfe::parameter_bytes(::" + name + "), wfe::first_bound" +
         launch_bounds(program.source, at) + ", warpSize, &wfe::host};\n";
}

bool run(std::vector<std::string> command, const fs::path& directory) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "log", O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

Result compile(Program& program, int architecture) {
  const TemporaryDirectory directory;
  for (const auto& [name, text] : prelude_headers()) write(directory.path() / name, text);
  for (const auto& [name, text] : program.headers) write(directory.path() / name, text);
  write(directory.path() / program.name, program.source + entry_definition(program));

  // -Og compiles as quickly as -O0, which writes far more code, and runs several times faster.
  // clang-format off
  const bool compiled = run({
      WARPFOLD_HOST_COMPILER, "-std=c++20", "-Og", "-w", "-pipe", "-nostdinc", "-I.",
      "-DWARPFOLD_EMULATOR_WARP_SIZE=" + std::to_string(warp_size_of(program.source)),
      "-include", "prelude.hpp",
      "-ffp-contract=off", "-fno-strict-aliasing", "-fsigned-char",
      "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error",
      "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-stack-protector",
      "-fno-asynchronous-unwind-tables", "-fvisibility=hidden", "-fPIC", "-shared", "-nostdlib",
      "-x", "c++", program.name, "-lgcc", "-o", "kernel.so"}, directory.path());
  // clang-format on
  program.log = read(directory.path() / "log");
  if (!compiled) return Result::kCompilation;

  const std::string object = read(directory.path() / "kernel.so");
  const ImageHeader header = {ImageHeader::kMagic, static_cast<Word>(architecture), object.size()};
  program.image.assign(reinterpret_cast<const char*>(&header), sizeof(header)).append(object);
  return Result::kSuccess;
}

}  // namespace

#define WARPFOLD_EXPORT __attribute__((visibility("default")))

// NOLINTBEGIN(readability-identifier-naming): the names are NVRTC's.
extern "C" {

WARPFOLD_EXPORT const char* nvrtcGetErrorString(Result result) {
  return result == Result::kInvalidOption ? "NVRTC_ERROR_INVALID_OPTION"
                                          : "NVRTC_ERROR_COMPILATION";
}

WARPFOLD_EXPORT Result nvrtcVersion(int* major, int* minor) {
  *major = 13;
  *minor = 0;
  return Result::kSuccess;
}

WARPFOLD_EXPORT Result nvrtcGetNumSupportedArchs(int* count) {
  *count = kArchitectures.size();
  return Result::kSuccess;
}

WARPFOLD_EXPORT Result nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(kArchitectures, architectures);
  return Result::kSuccess;
}

WARPFOLD_EXPORT Result nvrtcCreateProgram(Program** program, const char* source, const char* name,
                                          int header_count, const char* const* texts,
                                          const char* const* names) {
  *program = new Program{name, source, {}, {}, {}};
  for (int i = 0; i < header_count; ++i) (*program)->headers.emplace_back(names[i], texts[i]);
  return Result::kSuccess;
}

WARPFOLD_EXPORT Result nvrtcDestroyProgram(Program** program) {
  delete *program;
  *program = nullptr;
  return Result::kSuccess;
}

WARPFOLD_EXPORT Result nvrtcCompileProgram(Program* program, int option_count,
                                           const char* const* options) {
  constexpr std::string_view kFlag = "--gpu-architecture=sm_";
  try {
    int architecture = 0;
    for (const std::string option : std::span(options, option_count)) {
      if (option.starts_with(kFlag)) architecture = std::stoi(option.substr(kFlag.size()));
    }
    if (std::ranges::count(kArchitectures, architecture) == 0) return Result::kInvalidOption;
    return compile(*program, architecture);
  } catch (const std::exception& error) {
    program->log = error.what();
    return Result::kCompilation;
  }
}

WARPFOLD_EXPORT Result nvrtcGetProgramLogSize(Program* program, std::size_t* size) {
  *size = program->log.size() + 1;
  return Result::kSuccess;
}

WARPFOLD_EXPORT Result nvrtcGetProgramLog(Program* program, char* log) {
  std::memcpy(log, program->log.c_str(), program->log.size() + 1);
  return Result::kSuccess;
}

WARPFOLD_EXPORT Result nvrtcGetCUBINSize(Program* program, std::size_t* size) {
  *size = program->image.size();
  return Result::kSuccess;
}

WARPFOLD_EXPORT Result nvrtcGetCUBIN(Program* program, char* cubin) {
  std::ranges::copy(program->image, cubin);
  return Result::kSuccess;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace warpfold::emulator
