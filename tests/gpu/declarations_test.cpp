// Our declarations of the driver and NVRTC, against NVIDIA's headers.
#include <gtest/gtest.h>

#include <type_traits>

#include "gpu/driver_types.hpp"
#include "gpu/nvrtc_library.hpp"

#if __has_include(<cudaTypedefs.h>) && __has_include(<nvrtc.h>)
#include <cudaTypedefs.h>
#include <nvrtc.h>
#endif

#if defined(CUDA_VERSION) && CUDA_VERSION >= 12000

namespace warpfold::gpu {
namespace {

// Handles are opaque, so of a pointer to one of those nothing more can be compared.
template <class T>
concept Sized = std::is_object_v<T> && requires {
  sizeof(T);
};

template <class Ours, class Theirs>
constexpr bool passed_alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return passed_alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else if constexpr (Sized<Ours> && Sized<Theirs>) {
    return sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>;
  } else {
    return Sized<Ours> == Sized<Theirs>;
  }
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool called_alike(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
  return passed_alike<OurResult, TheirResult>() && (passed_alike<Ours, Theirs>() && ...);
}

// NVIDIA's header renames some functions by macro, so our side is spelt by its parameters.
TEST(Declarations, DriverFunctions) {
  using namespace cu;
#define WARPFOLD_COMPARE(name, version, ...)                                                      \
  EXPECT_TRUE(called_alike(std::add_pointer_t<Result(__VA_ARGS__)>(), PFN_##name##_v##version())) \
      << #name;
  WARPFOLD_DRIVER_FUNCTIONS(WARPFOLD_COMPARE)
#undef WARPFOLD_COMPARE
  EXPECT_TRUE(called_alike(GetProcAddress(), PFN_cuGetProcAddress_v12000()));
}

TEST(Declarations, NvrtcFunctions) {
#define WARPFOLD_COMPARE(type, name, ...) \
  EXPECT_TRUE(called_alike(rtc::Functions().name, decltype (&::name)())) << #name;
  WARPFOLD_NVRTC_FUNCTIONS(WARPFOLD_COMPARE)
#undef WARPFOLD_COMPARE
}

#define EXPECT_SAME(ours, theirs) \
  EXPECT_EQ(static_cast<unsigned>(ours), static_cast<unsigned>(theirs))

TEST(Declarations, Constants) {
  using enum cu::Result;
  EXPECT_SAME(kSuccess, CUDA_SUCCESS);
  EXPECT_SAME(kInvalidValue, CUDA_ERROR_INVALID_VALUE);
  EXPECT_SAME(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_SAME(kNotInitialized, CUDA_ERROR_NOT_INITIALIZED);
  EXPECT_SAME(kNoDevice, CUDA_ERROR_NO_DEVICE);

  using enum cu::DeviceAttribute;
  EXPECT_SAME(kMultiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_SAME(kL2Bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  EXPECT_SAME(kThreadsPerMultiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  EXPECT_SAME(kMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_SAME(kMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_SAME(kSharedBytesPerMultiprocessor,
              CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  EXPECT_SAME(kSharedBytesPerBlockOptIn, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  EXPECT_SAME(kMemoryPools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
  EXPECT_SAME(kClusterLaunch, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH);

  using enum cu::FunctionAttribute;
  EXPECT_SAME(kStaticSharedBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  EXPECT_SAME(kLocalBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  EXPECT_SAME(kRegisters, CU_FUNC_ATTRIBUTE_NUM_REGS);
  EXPECT_SAME(kMaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);

  EXPECT_SAME(cu::LaunchAttributeId::kClusterDimension, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  EXPECT_SAME(cu::LaunchAttributeId::kProgrammaticSerialization,
              CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  EXPECT_SAME(cu::CaptureMode::kGlobal, CU_STREAM_CAPTURE_MODE_GLOBAL);
  EXPECT_SAME(cu::CaptureMode::kThreadLocal, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  EXPECT_SAME(cu::CaptureMode::kRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
  EXPECT_SAME(cu::CaptureStatus::kNone, CU_STREAM_CAPTURE_STATUS_NONE);
  EXPECT_SAME(cu::CaptureStatus::kActive, CU_STREAM_CAPTURE_STATUS_ACTIVE);
  EXPECT_SAME(cu::CaptureStatus::kInvalidated, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
  EXPECT_SAME(cu::PoolAttribute::kReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
  EXPECT_SAME(cu::kStreamNonBlocking, CU_STREAM_NON_BLOCKING);
  EXPECT_SAME(cu::kUserObjectNoDestructorSync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  EXPECT_SAME(cu::kGraphUserObjectMove, CU_GRAPH_USER_OBJECT_MOVE);
  EXPECT_SAME(cu::kAllocationPinned, CU_MEM_ALLOCATION_TYPE_PINNED);
  EXPECT_SAME(cu::kLocationDevice, CU_MEM_LOCATION_TYPE_DEVICE);

  EXPECT_SAME(rtc::Result::kSuccess, NVRTC_SUCCESS);
  EXPECT_SAME(rtc::Result::kOutOfMemory, NVRTC_ERROR_OUT_OF_MEMORY);
  EXPECT_SAME(rtc::Result::kInvalidOption, NVRTC_ERROR_INVALID_OPTION);
  EXPECT_SAME(rtc::Result::kCompilation, NVRTC_ERROR_COMPILATION);
}

TEST(Declarations, Structures) {
  EXPECT_EQ(sizeof(cu::LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(cu::LaunchAttribute, value), offsetof(CUlaunchAttribute, value));

  EXPECT_EQ(sizeof(cu::LaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_EQ(offsetof(cu::LaunchConfig, block), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(cu::LaunchConfig, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(cu::LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(cu::LaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(cu::LaunchConfig, attribute_count), offsetof(CUlaunchConfig, numAttrs));

  EXPECT_EQ(sizeof(cu::PoolProperties), sizeof(CUmemPoolProps));
  EXPECT_EQ(offsetof(cu::PoolProperties, handle_types), offsetof(CUmemPoolProps, handleTypes));
  EXPECT_EQ(offsetof(cu::PoolProperties, location_type), offsetof(CUmemPoolProps, location.type));
  EXPECT_EQ(offsetof(cu::PoolProperties, device), offsetof(CUmemPoolProps, location.id));
}

}  // namespace
}  // namespace warpfold::gpu

#else

TEST(Declarations, Functions) { GTEST_SKIP() << "the headers of CUDA 12 or later were not found"; }

#endif
