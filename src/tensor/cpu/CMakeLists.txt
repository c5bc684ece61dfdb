file(GLOB sources CONFIGURE_DEPENDS *.cpp sort/*.cpp)
target_sources(warpfold PRIVATE ${sources})

# Only Highway's headers are used, so the library does not depend on libhwy.
warpfold_require(hwy)
if(TARGET hwy::hwy)
  set(highway hwy::hwy)
else()
  set(highway hwy)
endif()
get_target_property(highway_includes ${highway} INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(warpfold SYSTEM PRIVATE "$<BUILD_INTERFACE:${highway_includes}>")

# Every target is the same source. Two vector widths show a read past the end, and one shows a race.
if(WARPFOLD_SANITIZE MATCHES "thread")
  target_compile_definitions(warpfold PRIVATE "HWY_BROKEN_TARGETS=(HWY_AVX2|HWY_AVX3)")
elseif(WARPFOLD_SANITIZE)
  target_compile_definitions(warpfold PRIVATE HWY_BROKEN_TARGETS=HWY_AVX3)
endif()
