warpfold_add_tests(tensor_cuda)
target_link_libraries(tensor_cuda_tests PRIVATE test_support)

warpfold_add_emulated_test(tensor_cuda.sort tensor_cuda_tests ARGS --gtest_filter=SortThresholds.*
  ENVIRONMENT WARPFOLD_REQUIRE_CUDA=1)
