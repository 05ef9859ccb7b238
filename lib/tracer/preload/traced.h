/* The form of a kernel that records, beside the program's own in one context: rewritten and loaded, or the emulator's.
 */
#ifndef FP_LIB_TRACER_PRELOAD_TRACED_H
#define FP_LIB_TRACER_PRELOAD_TRACED_H
#include "lib/tracer/preload/modules.h"

struct fp_traced {
    struct fp_gpu_context *context;
    char *failure; /* why the program's own must run instead, or NULL */
    CUmodule module;
    CUfunction function;
    uint32_t number, traits, parameter_count;
    struct fp_portion *parameters;
    struct fp_traced *next;
};

/* Prepares it at the first call in the current context. `original` is the kernel as a function there, if
 * it is the program's. Returns NULL if there is no context or no memory. */
const struct fp_traced *fp_traced_of(struct fp_kernel *kernel, CUfunction original);

#endif
