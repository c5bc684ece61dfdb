if(WARPFOLD_SANITIZE MATCHES "address")
  # Unoptimised, each type takes seconds, so these sweeps take a narrow one and a wide one.
  warpfold_add_tests(tensor_cpu --gtest_filter=-Types/*:EveryType/*:Float64/*)
  warpfold_add_shards(tensor_cpu.sweeps SHARDS 2
                      COMMAND tensor_cpu_tests --gtest_filter=*/float16:EveryType/*/int64)
else()
  warpfold_add_tests(tensor_cpu SHARDS 2)
endif()
