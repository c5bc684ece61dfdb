// Machines on which the GPU cannot be used, or barely. The driver is loaded once in a process, so
// each case runs in a fresh one.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <iostream>

#include "emulator/driver_api.hpp"
#include "emulator/temporary_directory.hpp"
#include "emulator/test_kernel.hpp"
#include "gpu/nvrtc.hpp"
#include "gpu/scratch.hpp"
#include "warpfold/system.hpp"

namespace warpfold::testing {
namespace {

namespace fs = std::filesystem;
using Variables = std::vector<std::pair<std::string, std::string>>;

fs::path beside_program(const char* name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

std::string outcome_of(const std::function<void()>& action) {
  try {
    action();
    return "fine";
  } catch (const OutOfMemoryError& error) {
    return std::string("OutOfMemoryError: ") + error.what();
  } catch (const DeviceError& error) {
    return std::string("DeviceError: ") + error.what();
  }
}

[[noreturn]] void print_and_exit(const Variables& variables,
                                 const std::function<std::string()>& report) {
  setenv("WARPFOLD_CUDA_DRIVER", beside_program("libemulated_cuda.so").c_str(), 1);
  setenv("WARPFOLD_NVRTC", beside_program("libemulated_nvrtc.so").c_str(), 1);
  setenv("WARPFOLD_EMULATOR_CARDS", "h100", 1);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::cerr << report();
  _exit(0);
}

// Runs `report` on the emulator with `variables` set, and matches what it returns.
void expect_report(const Variables& variables, const std::function<std::string()>& report,
                   const std::string& pattern) {
  if (!fs::exists(beside_program("libemulated_cuda.so"))) {
    GTEST_SKIP() << "the emulator is not beside this program";
  }
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(print_and_exit(variables, report), ::testing::ExitedWithCode(0), pattern);
}

std::string use_gpu() {
  return outcome_of([] { gpu::load_kernel(0, test_source("")); });
}

void expect_unusable(const Variables& variables, const std::string& pattern) {
  const auto report = [] {
    return to_string(best_device()) + "|" + system_info().gpu_problem + "|" + use_gpu();
  };
  expect_report(variables, report, "^cpu\\|.*" + pattern + ".*\\|DeviceError: .*" + pattern);
}

TEST(Loading, NoDriver) {
  expect_unusable({{"WARPFOLD_CUDA_DRIVER", "/missing/libcuda.so.1"}},
                  "no NVIDIA driver.*/missing/libcuda");
}

TEST(Loading, ALibraryThatIsNoDriver) {
  expect_unusable({{"WARPFOLD_CUDA_DRIVER", "libm.so.6"}}, "no driver at all");
}

TEST(Loading, OldDriver) {
  expect_unusable({{"WARPFOLD_EMULATOR_DRIVER_VERSION", "11080"}}, "too old.*CUDA 11.8");
}

TEST(Loading, NvrtcNewerThanTheDriver) {
  expect_unusable({{"WARPFOLD_EMULATOR_DRIVER_VERSION", "12040"}}, "12.4.*install NVRTC 12");
}

TEST(Loading, NoCard) { expect_unusable({{"WARPFOLD_EMULATOR_CARDS", ""}}, "finds no GPU"); }

TEST(Loading, OldCard) { expect_unusable({{"WARPFOLD_EMULATOR_CARDS", "v100"}}, "sm_70.*too old"); }

TEST(Loading, NoNvrtc) {
  expect_unusable({{"WARPFOLD_NVRTC", "/missing/libnvrtc.so"}}, "NVRTC was not found");
}

TEST(Loading, ALibraryThatIsNotNvrtc) {
  expect_unusable({{"WARPFOLD_NVRTC", "libm.so.6"}}, "lacks nvrtc");
}

TEST(Loading, TheBestDevicePassesOverAnOldCard) {
  const auto report = [] {
    const SystemInfo info = system_info();
    return to_string(best_device()) + "|" + info.gpus.at(0).name + "|" + info.gpus.at(1).name +
           "|" + info.driver_version + "|" + info.gpu_problem;
  };
  expect_report({{"WARPFOLD_EMULATOR_CARDS", "v100,t4"}}, report,
                "^cuda:1\\|Emulated V100\\|Emulated T4\\|13.0\\|$");
}

TEST(Loading, ClustersCanBeSwitchedOff) {
  expect_report(
      {{"WARPFOLD_CLUSTERS", "0"}},
      [] { return std::to_string(gpu::device_limits(0).cluster_blocks); }, "^1$");
}

TEST(Loading, AnAddedFolderIsSearchedForAnNvrtcThatSuitsTheDriver) {
  const auto report = [] {
    const emulator::TemporaryDirectory folder;
    fs::create_symlink(beside_program("libemulated_nvrtc.so"), folder.path() / "libnvrtc.so.12");
    gpu::add_nvrtc_directory("/missing");
    gpu::add_nvrtc_directory(folder.path());
    // The stand-in calls itself 13.0; an NVRTC 12 that is installed here comes first.
    if (gpu::nvrtc_version().starts_with("12.")) return std::string("suits");
    const bool stand_in = gpu::compile(test_source(""), 90).registers == -1;
    return std::string(stand_in ? "suits" : "too new");
  };
  expect_report({{"WARPFOLD_NVRTC", ""}, {"WARPFOLD_EMULATOR_DRIVER_VERSION", "12040"}}, report,
                "^suits$");
}

TEST(Loading, AFullCardRecovers) {
  const auto report = [] {
    const auto take_scratch = [] { const gpu::Scratch scratch(0, nullptr, 16); };
    std::string text;
    {
      const Array filler = device_words(1 << 20);
      text = outcome_of(take_scratch);
    }
    return text + "|" + outcome_of(take_scratch);
  };
  expect_report({{"WARPFOLD_EMULATOR_MEMORY", "4194304"}}, report,
                "^OutOfMemoryError: .*1.0 MiB on cuda:0, where 0 B of 4.0 MiB is free.*\\|fine$");
}

std::string use_gpu_in_child() {
  const pid_t child = fork();
  if (child == 0) {
    std::cerr << use_gpu();
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  return "|" + use_gpu();
}

TEST(Loading, AChildForkedBeforeCudaStartedMayUseIt) {
  expect_report({}, use_gpu_in_child, "^fine\\|fine$");
}

TEST(Loading, AChildForkedAfterCudaStartedIsToldWhy) {
  const auto report = [] {
    const gpu::Scratch holds_a_lock(0, nullptr, 16);
    use_gpu();
    return use_gpu_in_child();
  };
  expect_report({}, report, "^DeviceError: .*forked after CUDA started.*spawn.*\\|fine$");
}

TEST(Loading, AChildOfAProcessWithoutADriverIsToldThatInstead) {
  const auto report = [] {
    use_gpu();
    return use_gpu_in_child();
  };
  expect_report({{"WARPFOLD_CUDA_DRIVER", "/missing"}}, report, "^DeviceError: no NVIDIA driver");
}

}  // namespace
}  // namespace warpfold::testing
