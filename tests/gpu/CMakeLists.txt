warpfold_add_tests(gpu)
warpfold_add_emulated_test(gpu.h100 gpu_tests)
warpfold_add_emulated_test(gpu.two_t4 gpu_tests
                           ENVIRONMENT WARPFOLD_EMULATOR_CARDS=t4,t4 WARPFOLD_EMULATOR_POOLS=0)

# Only declarations_test.cpp reads NVIDIA's headers, and it is skipped without them.
find_path(WARPFOLD_CUDA_HEADERS cudaTypedefs.h
          HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(WARPFOLD_CUDA_HEADERS)
  target_include_directories(gpu_tests SYSTEM PRIVATE ${WARPFOLD_CUDA_HEADERS})
endif()
