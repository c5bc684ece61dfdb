cmake_minimum_required(VERSION 3.24)
project(warpfold VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Reductions at memory speed on NVIDIA GPUs and CPUs")

option(WARPFOLD_CLI "Build the warpfold command" ON)
option(WARPFOLD_PYTHON "Build the Python extension" OFF)
option(WARPFOLD_TESTS "Build the tests" OFF)
set(WARPFOLD_MLIR AUTO CACHE STRING "Build the MLIR passes: ON, OFF, or AUTO for where MLIR 22 is")
set(WARPFOLD_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A fused multiply-add rounds differently, and only some SIMD targets have one.
add_compile_options(-Wall -Wextra -ffp-contract=off)
if(WARPFOLD_SANITIZE)
  # Optimising instrumented SIMD code takes far longer than running the tests unoptimised.
  set(sanitizer_options -fsanitize=${WARPFOLD_SANITIZE} -fno-sanitize-recover=all -g1 -O0)
  add_compile_options(${sanitizer_options})
  add_link_options(-fsanitize=${WARPFOLD_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

# Static, and with header-only dependencies, so that whatever links it needs nothing else.
add_library(warpfold STATIC)
add_library(warpfold::warpfold ALIAS warpfold)
target_compile_features(warpfold PUBLIC cxx_std_20)
target_compile_definitions(warpfold PRIVATE WARPFOLD_VERSION="${PROJECT_VERSION}")
target_include_directories(warpfold PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
find_package(Threads REQUIRED)
target_link_libraries(warpfold PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(src/base)
add_subdirectory(src/gpu)
add_subdirectory(src/tensor)
add_subdirectory(src/layout)
add_subdirectory(src/net)
if(WARPFOLD_CLI OR WARPFOLD_TESTS)
  add_subdirectory(src/bend)
endif()
if(WARPFOLD_CLI)
  add_subdirectory(src/io)
  add_subdirectory(src/cli)
endif()
if(WARPFOLD_PYTHON)
  add_subdirectory(python)
endif()
# Wheels, sanitized builds and enclosing projects get the passes only by asking for them.
if(WARPFOLD_MLIR STREQUAL "AUTO" AND (SKBUILD OR WARPFOLD_SANITIZE OR NOT PROJECT_IS_TOP_LEVEL))
  set(WARPFOLD_MLIR OFF)
endif()
if(WARPFOLD_MLIR)
  add_subdirectory(src/mlir)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  add_subdirectory(benchmarks/lanes)
endif()
if(WARPFOLD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/install.cmake)
