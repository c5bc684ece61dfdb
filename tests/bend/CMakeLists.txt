warpfold_add_tests(bend)
target_link_libraries(bend_tests PRIVATE warpfold_bend)
target_sources(bend_tests PRIVATE ../net/reference_net.cpp ../net/reference_numbers.cpp)
