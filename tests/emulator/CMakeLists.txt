# Sanitizers cannot follow the switches between fibers, so the emulator is built without them.
function(warpfold_add_stand_in name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name} PRIVATE -O1 -fno-sanitize=all -fcf-protection=none)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

warpfold_add_stand_in(emulated_cuda driver.cpp fiber.cpp grid.cpp kernels.cpp memory.cpp
                      settings.cpp signals.cpp streams.cpp warp.cpp)

warpfold_add_stand_in(emulated_nvrtc compiler.cpp)
target_compile_definitions(emulated_nvrtc PRIVATE WARPFOLD_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
set(prelude abi.hpp prelude.hpp prelude_math.hpp)
list(TRANSFORM prelude PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
warpfold_embed(emulated_nvrtc warpfold::emulator::prelude_headers ${CMAKE_CURRENT_SOURCE_DIR}
               ${prelude})

file(COPY emulate DESTINATION ${PROJECT_BINARY_DIR}/tests)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS emulate)
add_custom_target(emulator)
add_dependencies(emulator emulated_cuda emulated_nvrtc)

warpfold_add_tests(emulator)
warpfold_add_emulated_test(emulator.h100 emulator_tests)
