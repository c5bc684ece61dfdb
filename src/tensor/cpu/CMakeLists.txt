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
