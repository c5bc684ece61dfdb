// The part of the CUDA driver API that warpfold uses, declared here so that it builds without a
// toolkit. tests/gpu/declarations_test.cpp compares all of it with NVIDIA's headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace warpfold::gpu::cu {

/// Functions are requested as they were in CUDA 12.0, whatever the driver's own version.
inline constexpr int kApiVersion = 12000;

// The enumerations have the width of the driver's.
enum class Result : unsigned {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kNoDevice = 100,
};

enum class DeviceAttribute : unsigned {
  kMultiprocessors = 16,
  kL2Bytes = 38,
  kThreadsPerMultiprocessor = 39,
  kMajor = 75,
  kMinor = 76,
  kSharedBytesPerMultiprocessor = 81,
  kSharedBytesPerBlockOptIn = 97,
  kMemoryPools = 115,
  kClusterLaunch = 120,
};

enum class FunctionAttribute : unsigned {
  kStaticSharedBytes = 1,
  kLocalBytes = 3,
  kRegisters = 4,
  kMaxDynamicSharedBytes = 8,
};

enum class LaunchAttributeId : unsigned { kClusterDimension = 4, kProgrammaticSerialization = 6 };
enum class CaptureMode : unsigned { kGlobal = 0, kThreadLocal = 1, kRelaxed = 2 };
enum class CaptureStatus : unsigned { kNone = 0, kActive = 1, kInvalidated = 2 };
enum class PoolAttribute : unsigned { kReleaseThreshold = 4 };

inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kUserObjectNoDestructorSync = 1;
inline constexpr unsigned kGraphUserObjectMove = 1;
inline constexpr unsigned kAllocationPinned = 1;
inline constexpr unsigned kLocationDevice = 1;

using Address = unsigned long long;
using Id = unsigned long long;
using Stream = void*;
using Event = void*;
using GraphInstance = void*;
using Context = struct OpaqueContext*;
using Library = struct OpaqueLibrary*;
using LibraryKernel = struct OpaqueLibraryKernel*;
using Function = struct OpaqueFunction*;
using Graph = struct OpaqueGraph*;
using Pool = struct OpaquePool*;
using UserObject = struct OpaqueUserObject*;

struct LaunchAttribute {
  LaunchAttributeId id;
  alignas(8) std::array<unsigned, 16> value;
};

struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  Stream stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct PoolProperties {
  unsigned allocation_type = kAllocationPinned;
  unsigned handle_types = 0;
  unsigned location_type = kLocationDevice;
  int device = 0;
  std::array<void*, 9> unused{};
};

/// The symbol cuGetProcAddress_v2, through which all the others are found.
using GetProcAddress = Result (*)(const char*, void**, int, std::uint64_t, unsigned*);

// X(name, the version of CUDA that gave it this form, parameters...). All return a Result.
#define WARPFOLD_DRIVER_FUNCTIONS(X)                                                              \
  X(cuInit, 2000, unsigned)                                                                       \
  X(cuGetErrorName, 6000, Result, const char**)                                                   \
  X(cuGetErrorString, 6000, Result, const char**)                                                 \
  X(cuDeviceGetCount, 2000, int*)                                                                 \
  X(cuDeviceGet, 2000, int*, int)                                                                 \
  X(cuDeviceGetName, 2000, char*, int, int)                                                       \
  X(cuDeviceGetAttribute, 2000, int*, DeviceAttribute, int)                                       \
  X(cuDeviceTotalMem, 3020, std::size_t*, int)                                                    \
  X(cuDevicePrimaryCtxRetain, 7000, Context*, int)                                                \
  X(cuCtxGetCurrent, 4000, Context*)                                                              \
  X(cuCtxPushCurrent, 4000, Context)                                                              \
  X(cuCtxPopCurrent, 4000, Context*)                                                              \
  X(cuLibraryLoadData, 12000, Library*, const void*, unsigned*, void**, unsigned, unsigned*,      \
    void**, unsigned)                                                                             \
  X(cuLibraryGetKernel, 12000, LibraryKernel*, Library, const char*)                              \
  X(cuLibraryGetGlobal, 12000, Address*, std::size_t*, Library, const char*)                      \
  X(cuKernelGetFunction, 12000, Function*, LibraryKernel)                                         \
  X(cuFuncGetAttribute, 2020, int*, FunctionAttribute, Function)                                  \
  X(cuFuncSetAttribute, 9000, Function, FunctionAttribute, int)                                   \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, int*, Function, int, std::size_t)          \
  X(cuLaunchKernelEx, 11060, const LaunchConfig*, Function, void**, void**)                       \
  X(cuMemGetInfo, 3020, std::size_t*, std::size_t*)                                               \
  X(cuMemAlloc, 3020, Address*, std::size_t)                                                      \
  X(cuMemFree, 3020, Address)                                                                     \
  X(cuMemPoolCreate, 11020, Pool*, const PoolProperties*)                                         \
  X(cuMemPoolSetAttribute, 11020, Pool, PoolAttribute, void*)                                     \
  X(cuMemAllocFromPoolAsync, 11020, Address*, std::size_t, Pool, Stream)                          \
  X(cuMemFreeAsync, 11020, Address, Stream)                                                       \
  X(cuMemcpyAsync, 4000, Address, Address, std::size_t, Stream)                                   \
  X(cuMemsetD32Async, 3020, Address, unsigned, std::size_t, Stream)                               \
  X(cuStreamCreate, 2000, Stream*, unsigned)                                                      \
  X(cuStreamGetId, 12000, Stream, Id*)                                                            \
  X(cuStreamSynchronize, 2000, Stream)                                                            \
  X(cuStreamIsCapturing, 10000, Stream, CaptureStatus*)                                           \
  X(cuStreamGetCaptureInfo, 11030, Stream, CaptureStatus*, std::uint64_t*, Graph*, void* const**, \
    std::size_t*)                                                                                 \
  X(cuStreamDestroy, 4000, Stream)                                                                \
  X(cuStreamBeginCapture, 10010, Stream, CaptureMode)                                             \
  X(cuStreamEndCapture, 10000, Stream, Graph*)                                                    \
  X(cuEventCreate, 2000, Event*, unsigned)                                                        \
  X(cuEventRecord, 2000, Event, Stream)                                                           \
  X(cuEventElapsedTime, 2000, float*, Event, Event)                                               \
  X(cuEventDestroy, 4000, Event)                                                                  \
  X(cuGraphInstantiateWithFlags, 11040, GraphInstance*, Graph, unsigned long long)                \
  X(cuGraphLaunch, 10000, GraphInstance, Stream)                                                  \
  X(cuGraphDestroy, 10000, Graph)                                                                 \
  X(cuGraphExecDestroy, 10000, GraphInstance)                                                     \
  X(cuThreadExchangeStreamCaptureMode, 10010, CaptureMode*)                                       \
  X(cuUserObjectCreate, 11030, UserObject*, void*, void (*)(void*), unsigned, unsigned)           \
  X(cuUserObjectRelease, 11030, UserObject, unsigned)                                             \
  X(cuGraphRetainUserObject, 11030, Graph, UserObject, unsigned, unsigned)

struct Functions {
#define WARPFOLD_DECLARE(name, version, ...) Result (*name)(__VA_ARGS__) = nullptr;
  WARPFOLD_DRIVER_FUNCTIONS(WARPFOLD_DECLARE)
#undef WARPFOLD_DECLARE
};

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

inline std::byte* pointer_to(Address address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace warpfold::gpu::cu
