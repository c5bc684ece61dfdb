warpfold_add_tests(net)
target_sources(net_tests PRIVATE
  random_nets.cpp random_programs.cpp reference_net.cpp reference_numbers.cpp)
