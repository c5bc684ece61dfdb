if(NOT NVCC)
  message("Skipped: nvcc is not installed")
  return()
endif()

function(nvcc)
  execute_process(
    COMMAND ${NVCC} -std=c++20 -Werror=all-warnings -I${INCLUDE} ${ARGN}
            ${CMAKE_CURRENT_LIST_DIR}/user_kernels.cu
    COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# A local array means that a tile has left the registers.
set(strict -Xptxas=--warn-on-local-memory-usage,--warning-as-error)
nvcc(-arch=sm_75 -cubin ${strict} -o user_kernels.cubin)
nvcc(-arch=sm_80 -cubin ${strict} -o user_kernels.cubin)
nvcc(-arch=sm_90 -c ${strict} -o user_kernels.o)

nvcc(-arch=sm_90 -ptx -DSHAPES_ONLY -o user_kernels.ptx)
file(READ user_kernels.ptx ptx)

function(expect_count kernel instruction expected)
  string(FIND "${ptx}" ".entry ${kernel}(" start)
  if(start EQUAL -1)
    message(FATAL_ERROR "There is no kernel ${kernel}")
  endif()
  string(SUBSTRING "${ptx}" ${start} -1 rest)
  string(FIND "${rest}" "\tret;" end)
  string(SUBSTRING "${rest}" 0 ${end} body)
  string(REGEX MATCHALL "[\t ]${instruction}" found "${body}")
  list(LENGTH found count)
  if(NOT count EQUAL expected)
    message(SEND_ERROR "${kernel} has ${count} of ${instruction}, not ${expected}")
  endif()
endfunction()

# Only an addition with an explicit rounding mode is safe from being fused.
expect_count(sum_of_squares add.rn.f32 5)
expect_count(sum_of_squares fma 0)
expect_count(five_halves shfl 6)
expect_count(every_lane shfl 62)
expect_count(every_lane bra 0)
expect_count(scattered shfl 28)
expect_count(scattered selp 56)
expect_count(double_argmax shfl 15)
expect_count(whole_warp_integers shfl 0)
expect_count(attention_rows shfl 4)
expect_count(attention_rows bar 0)
