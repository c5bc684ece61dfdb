if(WARPFOLD_SANITIZE)
  # The tests of generated code spend their time inside NVRTC.
  warpfold_add_tests(tensor_cuda --gtest_filter=-*Nvrtc*)
else()
  warpfold_add_tests(tensor_cuda SHARDS 2)
endif()
target_link_libraries(tensor_cuda_tests PRIVATE test_support)

warpfold_add_emulated_test(tensor_cuda.sort tensor_cuda_tests ARGS --gtest_filter=SortThresholds.*
  ENVIRONMENT WARPFOLD_REQUIRE_CUDA=1)
