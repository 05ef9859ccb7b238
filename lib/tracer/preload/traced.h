/* The form of a kernel that records, beside the program's own in one context: rewritten, or else the emulator's. */
#ifndef FP_LIB_TRACER_PRELOAD_TRACED_H
#define FP_LIB_TRACER_PRELOAD_TRACED_H
#include "lib/tracer/preload/modules.h"

/* A rewritten kernel is compiled again if a launch allows it fewer registers than it has. */
struct fp_compiled {
    CUmodule module; /* NULL for the emulator's */
    CUfunction function;
    unsigned registers;
    struct fp_compiled *older;
};

struct fp_traced {
    struct fp_gpu_context *context;
    char *failure; /* why the program's own must run instead, or NULL */
    uint32_t number, traits, parameter_count;
    struct fp_portion *parameters; /* the start of `record`'s answer, which also holds the text */
    char *text;
    struct fp_control *control;
    size_t control_bytes;
    struct fp_compiled *compiled;
    struct fp_traced *next;
};

/* Prepares it at the first call in the current context. `original` is the kernel as a function there, if it is the
 * program's. Returns NULL if there is no context or no memory. */
struct fp_traced *fp_traced_of(struct fp_kernel *kernel, CUfunction original);
/* Sets *function to a form with at most so many registers for each thread. Returns NULL, or why there is none. */
const char *fp_traced_function(struct fp_traced *traced, const char *name, unsigned registers, CUfunction *function);

/* Before the driver unloads a module or a library. */
void fp_unload_traced(void *handle);

#endif
