warpfold_add_tests(tuning)
target_compile_definitions(tuning_tests PRIVATE
                           WARPFOLD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
warpfold_add_emulated_test(tuning.h100 tuning_tests ARGS --gtest_filter=OnGpu.*:-*.EveryOperation*)
warpfold_add_emulated_test(tuning.operations tuning_tests ARGS --gtest_filter=*.EveryOperation*)
