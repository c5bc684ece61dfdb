if(WARPFOLD_SANITIZE)
  # That test spends its time inside NVRTC.
  warpfold_add_tests(net --gtest_filter=-*Nvrtc*)
else()
  warpfold_add_tests(net)
  warpfold_add_emulated_test(net.cuda net_tests ARGS --gtest_filter=Cuda.*
    ENVIRONMENT WARPFOLD_REQUIRE_CUDA=1 WARPFOLD_EMULATOR_MULTIPROCESSORS=3)
endif()
target_sources(net_tests PRIVATE
  random_nets.cpp random_programs.cpp reference_net.cpp reference_numbers.cpp)
