warpfold_require(GTest)
warpfold_require(rapidcheck)
include(shards.cmake)
include(emulator/emulator.cmake)

# The sanitizers are there for the library. What is compiled without them is the same object as in
# a plain build, which ccache already has.
get_directory_property(options COMPILE_OPTIONS)
list(REMOVE_ITEM options ${sanitizer_options} "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

add_library(no_tuning_record OBJECT no_tuning_record.cpp)

# The C++ tests of a folder of src/ form one program, build/tests/<name>_tests. CTest passes it
# any further arguments, and runs it in SHARDS parts.
function(warpfold_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" SHARDS "")
  set(program ${name}_tests)
  add_executable(${program} $<TARGET_OBJECTS:no_tuning_record>)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Optimising test code takes longer than running it.
  target_compile_options(${program} PRIVATE -O0)
  target_link_libraries(${program} PRIVATE warpfold GTest::gtest_main GTest::gmock rapidcheck)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
  if(WARPFOLD_SANITIZE MATCHES "thread")
    warpfold_add_threaded_tests(${name} ${sources})
  else()
    target_sources(${program} PRIVATE ${sources})
    warpfold_add_shards(${name} SHARDS ${test_SHARDS} COMMAND ${program} ${test_UNPARSED_ARGUMENTS})
  endif()
endfunction()

# Only a test that uses threads can show a race, and its name says so. ThreadSanitizer has to see
# how the test synchronises them, so it is instrumented too.
function(warpfold_add_threaded_tests name)
  set(program ${name}_tests)
  set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} threaded REGEX "^TEST.*(Thread|Concurrent|ParallelFor)")
    if(threaded)
      target_sources(${program} PRIVATE ${source})
      set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL OFF)
    endif()
  endforeach()
  get_target_property(excluded ${program} EXCLUDE_FROM_ALL)
  if(NOT excluded)
    target_compile_options(${program} PRIVATE ${sanitizer_options})
    add_dependencies(${program} emulator)
    warpfold_add_shards(${name} SHARDS 2 COMMAND ${WARPFOLD_EMULATE} $<TARGET_FILE:${program}>
                        --gtest_filter=*Thread*:*Concurrent*:ParallelFor.*:-*Blocks/cuda)
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
if(WARPFOLD_SANITIZE)
  # These test device code, other programs or sheer size.
  list(FILTER folders EXCLUDE REGEX "/(attention|device|install|large|mlir)/CMakeLists.txt$")
endif()
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
