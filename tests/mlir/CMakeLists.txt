# The tests of this folder are pytest's.
if(NOT TARGET warpfold-opt)
  return()
endif()

add_executable(print_mlir print_mlir.cpp)
target_compile_options(print_mlir PRIVATE -O0)
target_link_libraries(print_mlir PRIVATE warpfold_layout)
set_target_properties(print_mlir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

get_target_property(stock_tools warpfold-opt STOCK_TOOLS)
file(CREATE_LINK ${stock_tools}/mlir-opt ${PROJECT_BINARY_DIR}/tests/mlir-opt SYMBOLIC)

# `python build/mlir-gpu/run_on_gpu.py` runs these, on this machine or another.
if(Python_EXECUTABLE)
  add_custom_target(mlir-gpu
    COMMAND ${CMAKE_COMMAND} -E env WARPFOLD_BUILD=${PROJECT_BINARY_DIR} ${Python_EXECUTABLE}
            ${CMAKE_CURRENT_SOURCE_DIR}/gpu_cases.py ${PROJECT_BINARY_DIR}/mlir-gpu
    DEPENDS warpfold-opt VERBATIM)
endif()
