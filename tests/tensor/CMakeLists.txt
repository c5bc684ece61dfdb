set(needs_gpu */cuda:MissingLibrary.Nvrtc)
warpfold_add_tests(tensor SHARDS 5 --gtest_filter=-${needs_gpu})
target_link_libraries(tensor_tests PRIVATE test_support)

warpfold_add_emulated_test(tensor.h100 tensor_tests SHARDS 8 ARGS --gtest_filter=${needs_gpu}
  ENVIRONMENT WARPFOLD_REQUIRE_CUDA=1)

# An older card has other limits, and needs other plans for long rows since it has no clusters.
warpfold_add_emulated_test(tensor.t4 tensor_tests
  ARGS --gtest_filter=*/Operations.OverOne*/cuda:*/Forced.Cluster/cuda:Streams.AGraph*
  ENVIRONMENT WARPFOLD_REQUIRE_CUDA=1 WARPFOLD_EMULATOR_CARDS=t4)
