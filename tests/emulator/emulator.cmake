# Put this before a command to run it on the emulated GPU. It needs the target `emulator`.
set(WARPFOLD_EMULATE ${PROJECT_BINARY_DIR}/tests/emulate)

# warpfold_add_emulated_test(NAME PROGRAM [ARGS argument...] [ENVIRONMENT NAME=value...])
function(warpfold_add_emulated_test name program)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" "ARGS;ENVIRONMENT")
  add_dependencies(${program} emulator)
  add_test(NAME ${name} COMMAND ${WARPFOLD_EMULATE} $<TARGET_FILE:${program}> ${test_ARGS})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_ENVIRONMENT}" LABELS emulator)
endfunction()
