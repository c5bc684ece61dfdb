#include "gpu/host_compiler.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"
#include "gpu/disk_cache.hpp"
#include "gpu/embedded_headers.hpp"
#include "warpfold/error.hpp"

namespace warpfold::gpu {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::error_code error;
    const fs::path parent = fs::temp_directory_path(error);
    std::string name = (error ? fs::path("/tmp") : fs::absolute(parent)) / "warpfold-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      throw FileError(concat("cannot make '", name, "' to compile in: ", last_error(),
                             "; set TMPDIR to a folder that can be written"));
    }
    path_ = name;
  }
  ~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const fs::path& path() const { return path_; }

  void write(const fs::path& name, std::string_view bytes) const {
    std::error_code ignored;  // The write then fails, and says why.
    fs::create_directories((path_ / name).parent_path(), ignored);
    write_file_atomically(path_ / name, {bytes});
  }

 private:
  fs::path path_;
};

std::string find_program(const std::string& name) {
  const auto runnable = [](const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return runnable(name) ? fs::absolute(name) : "";
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable != nullptr ? variable : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (folder.starts_with('/') && runnable(fs::path(folder) / name))
      return fs::path(folder) / name;
  }
  return "";
}

const char* chosen_compiler() {
  const char* name = std::getenv("WARPFOLD_CXX");
  return name != nullptr && *name != '\0' ? name : nullptr;
}

// The instruction sets are named, and not "native", so that the cache's key covers them.
std::vector<std::string> compiler_options(const HostBuild& build) {
  // clang-format off
  std::vector<std::string> options = {
      "-std=c++20", build.scalar ? "-O2" : "-O3", "-w", "-pipe", "-shared", "-fPIC", "-fvisibility=hidden",
      "-fno-exceptions", "-fwrapv", "-fdiagnostics-color=never",
      "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"};
  // clang-format on
  // Otherwise the speed of a small recursive function depends on what precedes it.
  if (build.scalar) options.insert(options.end(), {"-falign-functions=64", "-falign-loops=32"});
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    options.insert(options.end(), {"-mavx2", "-mfma"});
  }
#endif
  return options;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Runs `command` in `directory`, with its output in the file "log". True if it succeeded.
bool run(std::vector<std::string> command, const fs::path& directory,
         const std::atomic<bool>* cancel) {
  // Callers read the diagnostics, so those must not be translated. A compiler that is stopped
  // leaves its temporary files, so they go where they will be removed.
  std::vector<std::string> environment = {"LC_ALL=C", "TMPDIR=" + directory.string()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("LC_ALL=") && !text.starts_with("TMPDIR="))
      environment.emplace_back(text);
  }

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "log", O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  // A group of its own lets the compiler be stopped along with the programs that it starts.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (cancel != nullptr) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawn(&child, command.front().c_str(), &actions, &attributes,
                                pointers_to(command).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    throw CompileError(concat("cannot start the compiler '", command.front(),
                              "': ", std::generic_category().message(error)));
  }
  // If the program ignores SIGCHLD the status is lost, and only the output file tells.
  int status = 0;
  pid_t ended = 0;
  while (ended == 0 || (ended < 0 && errno == EINTR)) {
    const bool watch = cancel != nullptr && !*cancel;
    if (cancel != nullptr && !watch) kill(-child, SIGKILL);
    if (watch) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ended = waitpid(child, &status, watch ? WNOHANG : 0);
  }
  return status == 0;
}

// Empty if it was cancelled.
std::string compile(const std::string& compiler, const KernelSource& source,
                    const HostBuild& build) {
  const TemporaryDirectory directory;
  for (const EmbeddedHeader* header : headers_named_in(source.text)) {
    directory.write(header->name, header->text);
  }
  directory.write("source.cpp", source.text);

  std::vector<std::string> command = compiler_options(build);
  command.insert(command.begin(), compiler);
  command.insert(command.end(), {"-I.", "source.cpp", "-o", "code.so"});
  if (run(std::move(command), directory.path(), build.cancel)) {
    if (auto library = try_read_file(directory.path() / "code.so")) return std::move(*library);
  }
  if (build.cancel != nullptr && *build.cancel) return "";
  throw CompileError(concat(compiler, " cannot compile '", source.name, "':\n",
                            try_read_file(directory.path() / "log").value_or("")));
}

// Null if the loader refuses it. A mapped library outlives its file.
void* open_library(std::string_view bytes) {
  const TemporaryDirectory directory;
  directory.write("code.so", bytes);
  return dlopen((directory.path() / "code.so").c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace

std::string host_compiler() {
  if (const char* name = chosen_compiler()) return find_program(name);
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (std::string path = find_program(name); !path.empty()) return path;
  }
  return "";
}

const void* load_host_code(const KernelSource& source, const HostBuild& build) {
  const std::string compiler = host_compiler();
  if (compiler.empty()) {
    const char* name = chosen_compiler();
    throw CompileError(
        concat(name != nullptr ? concat("WARPFOLD_CXX is '", name, "', which is not a program")
                               : "no C++ compiler is on PATH",
               "; to compile for the CPU, install g++ or clang++, or name one in WARPFOLD_CXX"));
  }

  std::error_code ignored;
  Digest key;
  key.add(fs::canonical(compiler, ignored).string())
      .add(concat(fs::last_write_time(compiler, ignored).time_since_epoch().count()))
      .add(source.text);
  for (const std::string& option : compiler_options(build)) key.add(option);
  for (const EmbeddedHeader* header : headers_named_in(source.text)) key.add(header->text);

  void* library = nullptr;
  if (const std::optional<std::string> cached = read_cache(key)) library = open_library(*cached);
  if (library == nullptr) {
    const std::string compiled = build.only_cached ? "" : compile(compiler, source, build);
    if (compiled.empty()) return nullptr;
    write_cache(key, compiled);
    library = open_library(compiled);
  }
  const void* symbol = library != nullptr ? dlsym(library, source.name.c_str()) : nullptr;
  if (symbol == nullptr) {
    const char* reason = dlerror();
    throw CompileError(concat("cannot load '", source.name, "', which ", compiler,
                              " compiled: ", reason != nullptr ? reason : "it is null",
                              "; TMPDIR must allow programs to run"));
  }
  return symbol;
}

}  // namespace warpfold::gpu
