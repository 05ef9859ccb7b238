/* How functions are entered and left.
 *
 * Registers are in a frame of rows above the caller's. Everything else is in the thread's local memory: the caller puts
 * the results' and the arguments' slots at the top of its stack, and the callee's variables follow those. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_CALLS_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_CALLS_H
#include "lib/emulator/engine/instructions/instructions.h"

/* Gives the function's parameters and local variables their homes, and emits its entry. Returns the most local memory
 * that one call of it takes, without its own callees. */
uint32_t fp_emit_prologue(struct fp_decoder *decoder);
/* A kernel's is an exit. */
void fp_emit_return(struct fp_decoder *decoder);

#endif
