# One suite, with the kernels from NVRTC or the emulator in one program and from nvcc in another.
warpfold_add_tests(custom --gtest_filter=-*/cuda)
add_library(custom_from_nvrtc OBJECT nvrtc.cpp)
target_include_directories(custom_from_nvrtc PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(custom_from_nvrtc PRIVATE
                           WARPFOLD_TEST_REDUCERS="${CMAKE_CURRENT_SOURCE_DIR}/reducers.cuh")
target_link_libraries(custom_from_nvrtc PRIVATE warpfold)
target_link_libraries(custom_tests PRIVATE custom_from_nvrtc)
warpfold_add_emulated_test(custom.h100 custom_tests ARGS --gtest_filter=*/cuda
                           ENVIRONMENT WARPFOLD_REQUIRE_CUDA=1)
warpfold_add_emulated_test(custom.t4 custom_tests ARGS --gtest_filter=*.Stages*/cuda
                           ENVIRONMENT WARPFOLD_REQUIRE_CUDA=1 WARPFOLD_EMULATOR_CARDS=t4)

if(WARPFOLD_SANITIZE)
  return()
endif()

add_test(NAME custom.broken_reducer
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
                 ${CMAKE_CURRENT_SOURCE_DIR}/broken_reducer.cc)
set_tests_properties(custom.broken_reducer PROPERTIES
                     PASS_REGULAR_EXPRESSION "needs `State map.*needs `State merge"
                     FAIL_REGULAR_EXPRESSION "needs `State identity;needs `finish")

find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart_static)
  message(STATUS "custom_nvcc_tests is left out: it needs nvcc")
  return()
endif()

set(WARPFOLD_TEST_ARCHITECTURE 90 CACHE STRING "The GPU that custom_nvcc_tests is compiled for")
set(object ${CMAKE_CURRENT_BINARY_DIR}/nvcc.o)
add_custom_command(
  OUTPUT ${object}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O3 -arch=sm_${WARPFOLD_TEST_ARCHITECTURE}
          -fmad=false -Xcompiler=-fPIC,-ffp-contract=off -I${PROJECT_SOURCE_DIR}/include
          -I${PROJECT_SOURCE_DIR}/tests -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/nvcc.cu
          -o ${object}
  DEPENDS nvcc.cu
  DEPFILE ${object}.d
  COMMENT "Compiling the custom reductions with nvcc"
  VERBATIM)
add_library(custom_from_nvcc STATIC ${object})
set_target_properties(custom_from_nvcc PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(custom_from_nvcc INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(custom_from_nvcc PUBLIC warpfold CUDA::cudart_static)

warpfold_add_tests(custom_nvcc)
target_link_libraries(custom_nvcc_tests PRIVATE custom_from_nvcc)

add_executable(custom_sum_benchmark EXCLUDE_FROM_ALL sum_benchmark.cpp)
set_target_properties(custom_sum_benchmark PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(custom_sum_benchmark PRIVATE custom_from_nvcc)
