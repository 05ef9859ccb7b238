/* The functions that the driver provides to kernels: vprintf, __assertfail, malloc and free. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_SYSTEM_CALLS_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_SYSTEM_CALLS_H
#include "lib/emulator/engine/instructions/instructions.h"

/* Where a call has put its arguments, counted from the top of the stack. Any result goes before them. */
struct fp_system_slots {
    uint32_t first_argument, end, size;
};

/* Refuses any other function. */
void fp_emit_system_call(struct fp_decoder *decoder, const struct fp_token *name, struct fp_system_slots slots);

#endif
