warpfold_add_tests(device)
target_sources(device_tests PRIVATE batch.cpp reference.cpp)
target_link_libraries(device_tests PRIVATE warpfold_layout)
warpfold_add_emulated_test(device.emulated device_tests ARGS --gtest_filter=*/lanes*)

# A user's file, with CUDA's own types, through nvcc for cards with and without each instruction.
find_program(WARPFOLD_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
add_test(NAME device.nvcc COMMAND ${CMAKE_COMMAND} -DNVCC=${WARPFOLD_NVCC}
         -DINCLUDE=${PROJECT_SOURCE_DIR}/include -P ${CMAKE_CURRENT_SOURCE_DIR}/nvcc_test.cmake)
set_tests_properties(device.nvcc PROPERTIES SKIP_REGULAR_EXPRESSION "nvcc is not installed")
