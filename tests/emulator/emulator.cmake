# Put this before a command to run it on the emulated GPU. It needs the target `emulator`.
set(WARPFOLD_EMULATE ${PROJECT_BINARY_DIR}/tests/emulate)

# warpfold_add_emulated_test(NAME PROGRAM [SHARDS count] [ARGS word...] [ENVIRONMENT NAME=value...])
function(warpfold_add_emulated_test name program)
  # There, warpfold_add_tests already runs each program on the emulator.
  if(WARPFOLD_SANITIZE MATCHES "thread")
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 2 test "" SHARDS "ARGS;ENVIRONMENT")
  add_dependencies(${program} emulator)
  warpfold_add_shards(${name} SHARDS ${test_SHARDS} ENVIRONMENT ${test_ENVIRONMENT} LABELS emulator
                      COMMAND ${WARPFOLD_EMULATE} $<TARGET_FILE:${program}> ${test_ARGS})
endfunction()
