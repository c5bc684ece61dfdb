# Not part of the default build: ninja -C build lanes_benchmark. nvcc links its runtime statically,
# so the program needs only a driver.
find_program(WARPFOLD_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
if(NOT WARPFOLD_NVCC)
  return()
endif()

set(WARPFOLD_LANES_ARCHITECTURE sm_90 CACHE STRING "The card that lanes_benchmark is built for")
set(program ${PROJECT_BINARY_DIR}/benchmarks/lanes_benchmark)
add_custom_command(
  OUTPUT ${program}
  COMMAND ${WARPFOLD_NVCC} -std=c++20 -O2 -arch=${WARPFOLD_LANES_ARCHITECTURE}
          -I${PROJECT_SOURCE_DIR}/include -MD -MF ${program}.d
          ${CMAKE_CURRENT_SOURCE_DIR}/main.cu -o ${program}
  DEPFILE ${program}.d
  COMMENT "Building lanes_benchmark with nvcc"
  VERBATIM)
add_custom_target(lanes_benchmark DEPENDS ${program})
