/* Turns one function into uops that are ready to run. */
#ifndef FP_LIB_EMULATOR_ENGINE_COMPILE_FUNCTION_H
#define FP_LIB_EMULATOR_ENGINE_COMPILE_FUNCTION_H
#include "lib/emulator/engine/code/registers.h"
#include "lib/emulator/engine/decode/decoder.h"

struct fp_function {
    struct fp_plan plan;
    struct fp_home *homes; /* by local. Those of shared variables and of a kernel's parameters are given. */
    const char *text;      /* of its unit */
    /* The results. */
    struct fp_frame_layout frame;
    uint32_t local_bytes; /* with the slots of its calls */
};

/* Leaves the uops in decoder->uops, or sets decoder->refusal. */
void fp_compile_function(struct fp_decoder *decoder, struct fp_function *function);

#endif
