warpfold_add_tests(partial --gtest_filter=-*/cuda)
target_link_libraries(partial_tests PRIVATE test_support)

warpfold_add_emulated_test(partial.h100 partial_tests ARGS --gtest_filter=*/cuda
  ENVIRONMENT WARPFOLD_REQUIRE_CUDA=1)
