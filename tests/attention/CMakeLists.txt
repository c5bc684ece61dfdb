add_subdirectory(${PROJECT_SOURCE_DIR}/examples/attention example)

warpfold_add_tests(attention)
target_include_directories(attention_tests PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(attention_tests PRIVATE
                           WARPFOLD_ATTENTION_SOURCES="${PROJECT_SOURCE_DIR}/examples/attention/")
warpfold_add_emulated_test(attention.h100 attention_tests ENVIRONMENT WARPFOLD_REQUIRE_CUDA=1)

find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_NVCC_EXECUTABLE OR WARPFOLD_SANITIZE)
  message(STATUS "attention.registers is left out: it needs nvcc 13, and no sanitizer")
  return()
endif()
add_test(NAME attention.registers
         COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -arch=sm_90 -cubin -o registers.cubin
                 -Xptxas=-warn-spills,-warn-lmem-usage,-Werror -I${PROJECT_SOURCE_DIR}/include
                 -I${PROJECT_SOURCE_DIR}/examples ${CMAKE_CURRENT_SOURCE_DIR}/registers.cu)
