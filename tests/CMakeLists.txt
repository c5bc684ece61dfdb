warpfold_require(GTest)
warpfold_require(rapidcheck)
include(emulator/emulator.cmake)

# AddressSanitizer is there for the library. Tests compiled without it are the same objects as in
# a plain build, which ccache already has. ThreadSanitizer has to see every access.
if(NOT WARPFOLD_SANITIZE MATCHES "thread")
  get_directory_property(options COMPILE_OPTIONS)
  list(REMOVE_ITEM options ${sanitizer_options} "")
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
endif()

add_library(no_tuning_record OBJECT no_tuning_record.cpp)

# The C++ tests of a folder of src/ form one program, build/tests/<name>_tests. CTest passes it
# any further arguments.
function(warpfold_add_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
  if(WARPFOLD_SANITIZE MATCHES "thread")
    # Only a file that starts threads, or asks the library for them, can show a race.
    foreach(source IN LISTS sources)
      file(STRINGS ${source} threaded REGEX "std::j?thread|\\.threads|parallel_for")
      if(NOT threaded)
        list(REMOVE_ITEM sources ${source})
      endif()
    endforeach()
    if(NOT sources)
      file(CONFIGURE OUTPUT no_tests.cpp CONTENT "")
      set(sources ${CMAKE_CURRENT_BINARY_DIR}/no_tests.cpp)
    endif()
  endif()
  add_executable(${name}_tests ${sources} $<TARGET_OBJECTS:no_tuning_record>)
  set_target_properties(${name}_tests PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Optimising test code takes longer than running it.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE warpfold GTest::gtest_main GTest::gmock rapidcheck)
  add_test(NAME ${name} COMMAND ${name}_tests ${ARGN})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
