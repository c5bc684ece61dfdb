#include "emulator/fiber.hpp"

#ifdef __x86_64__
// Kernels leave the floating-point control registers alone, so those are not saved.
asm(R"(
  .pushsection .text
  .globl warpfold_switch_stack
  .hidden warpfold_switch_stack
  .type warpfold_switch_stack, @function
warpfold_switch_stack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");
#endif
