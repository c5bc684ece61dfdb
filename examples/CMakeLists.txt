# A project of its own, against an installed warpfold:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=DIR && cmake --build build-examples
cmake_minimum_required(VERSION 3.24)
project(warpfold_examples LANGUAGES CXX)

find_package(warpfold 0.1 REQUIRED)

add_executable(scores scores.cpp)
target_link_libraries(scores PRIVATE warpfold::warpfold)

add_executable(own_reductions own_reductions.cpp)
target_link_libraries(own_reductions PRIVATE warpfold::warpfold)

add_executable(fibonacci_net fibonacci_net.cpp)
target_link_libraries(fibonacci_net PRIVATE warpfold::warpfold)
