warpfold_add_tests(bend SHARDS 2)
target_link_libraries(bend_tests PRIVATE warpfold_bend)
target_sources(bend_tests PRIVATE
  program_generator.cpp ../net/reference_net.cpp ../net/reference_numbers.cpp)
