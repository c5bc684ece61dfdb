# warpfold_add_shards(NAME [SHARDS count] COMMAND word... [ENVIRONMENT NAME=value...] [LABELS label...])
# has CTest run a GoogleTest program as NAME, or in parts as NAME.0, NAME.1 and so on. Parts are for
# long programs, so they start first and the short ones fill the cores at the end.
function(warpfold_add_shards name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" SHARDS "COMMAND;ENVIRONMENT;LABELS")
  if(NOT test_SHARDS)
    add_test(NAME ${name} COMMAND ${test_COMMAND})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_ENVIRONMENT}" LABELS "${test_LABELS}")
    return()
  endif()
  math(EXPR last "${test_SHARDS} - 1")
  foreach(shard RANGE ${last})
    set(environment ${test_ENVIRONMENT} GTEST_TOTAL_SHARDS=${test_SHARDS} GTEST_SHARD_INDEX=${shard})
    add_test(NAME ${name}.${shard} COMMAND ${test_COMMAND})
    set_tests_properties(${name}.${shard} PROPERTIES
                         ENVIRONMENT "${environment}" LABELS "${test_LABELS}" COST 1000)
  endforeach()
endfunction()
