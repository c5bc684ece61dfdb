#include "tensor/cpu/target.hpp"

#include <hwy/detect_targets.h>

#include <atomic>
#include <cstdlib>

#include "base/text.hpp"
#include "tensor/cpu/backend.hpp"
#include "warpfold/error.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace warpfold::cpu {
namespace {

// Nothing is chosen until the first call.
constexpr auto kUnchosen = static_cast<Target>(-1);
std::atomic<Target> chosen_target = kUnchosen;

std::string_view name_of(Target target) {
  if (target == Target::kAvx512) return "avx512";
  if (target == Target::kAvx2) return "avx2";
#if defined(__x86_64__)
  return "ssse3";
#elif defined(__aarch64__)
  return "neon";
#else
  return "portable";
#endif
}

#if defined(__x86_64__)
// Clang 14's __builtin_cpu_supports does not know this feature.
bool has_f16c() {
  std::array<unsigned, 4> words{};
  auto& [eax, ebx, ecx, edx] = words;
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_F16C) != 0;
}

std::vector<Target> usable_targets() {
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") && has_f16c();
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  std::vector<Target> targets;
  if ((HWY_TARGETS & HWY_AVX3) != 0 && avx512) targets.push_back(Target::kAvx512);
  if ((HWY_TARGETS & HWY_AVX2) != 0 && avx2) targets.push_back(Target::kAvx2);
  if ((HWY_TARGETS & HWY_SSSE3) != 0 && __builtin_cpu_supports("ssse3")) {
    targets.push_back(Target::kBaseline);
  }
  if (targets.empty()) throw Error("this CPU lacks the SIMD instructions that warpfold needs");
  return targets;
}
#else
std::vector<Target> usable_targets() { return {Target::kBaseline}; }
#endif

Target parse_target(std::string_view origin, std::string_view name) {
  std::string choices;
  for (const Target target : usable_targets()) {
    if (name_of(target) == name) return target;
    choices += concat(choices.empty() ? "" : ", ", name_of(target));
  }
  throw ValueError(concat(origin, ": '", name, "' is not a SIMD target that this CPU can run; ",
                          "use one of: ", choices));
}

}  // namespace

Target active_target() {
  Target target = chosen_target;
  if (target != kUnchosen) return target;
  const char* name = std::getenv("WARPFOLD_SIMD");
  target = name == nullptr || *name == '\0' ? usable_targets().front()
                                            : parse_target("WARPFOLD_SIMD", name);
  chosen_target = target;
  return target;
}

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const Target target : usable_targets()) names.emplace_back(name_of(target));
  return names;
}

std::string simd_target() { return std::string(name_of(active_target())); }

void use_simd_target(const std::string& name) {
  chosen_target = parse_target("use_simd_target", name);
}

}  // namespace warpfold::cpu
