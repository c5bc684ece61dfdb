# Installs the build, moves the installation, and builds and runs examples/ against it alone.
set(work ${BUILD}/tests/install/work)
file(REMOVE_RECURSE ${work})

macro(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY
                  ECHO_OUTPUT_VARIABLE)
endmacro()

run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/staged)
file(RENAME ${work}/staged ${work}/prefix)
run(${CMAKE_COMMAND} -S ${SOURCE}/examples -B ${work}/examples -G ${GENERATOR}
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${work}/prefix)
run(${CMAKE_COMMAND} --build ${work}/examples)
run(${work}/examples/scores)

string(CONCAT expected "best of each row: 1 0\n" "totals of the outer columns: 10 12\n"
       "sum: axis 2 is out of range for shape (2, 3); use -2 to 1\n")
if(NOT output STREQUAL expected)
  message(FATAL_ERROR "The example should have printed:\n${expected}")
endif()

run(${work}/examples/fibonacci_net)
if(NOT output MATCHES "= 6765, .* = 832040")
  message(FATAL_ERROR "The net should have given 6765 and 832040")
endif()
