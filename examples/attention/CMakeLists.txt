# libattention.so, for compare.py. It needs only nvcc and the device headers, so this folder also
# works as a project of its own:
#   cmake -S examples/attention -B build-attention && cmake --build build-attention -t attention
cmake_minimum_required(VERSION 3.24)
project(warpfold_attention LANGUAGES CXX)

find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "The target attention is left out: it needs nvcc 12 or later")
  return()
endif()

set(WARPFOLD_ATTENTION_ARCHITECTURE 90 CACHE STRING "The GPU to compile attention for: 80 or later")
set(library ${CMAKE_BINARY_DIR}/libattention.so)
add_custom_command(
  OUTPUT ${library}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O3 -arch=sm_${WARPFOLD_ATTENTION_ARCHITECTURE}
          -Xptxas=-warn-spills -shared -cudart=static -Xcompiler=-fPIC
          -I${CMAKE_CURRENT_SOURCE_DIR}/../../include -MD -MF ${library}.d
          ${CMAKE_CURRENT_SOURCE_DIR}/library.cu -o ${library}
  DEPENDS library.cu
  DEPFILE ${library}.d
  COMMENT "Compiling attention with nvcc"
  VERBATIM)
add_custom_target(attention DEPENDS ${library})
