/* How a kernel is described on both sides of the protocol. */
#ifndef FP_LIB_TRACER_TARGET_H
#define FP_LIB_TRACER_TARGET_H
#include <stdint.h>

/* The code that the driver took for a kernel: compiled from PTX for `virtual_sm`, to run on `sm`. */
struct fp_gpu_target {
    uint32_t virtual_sm, sm;
};

struct fp_portion {
    uint32_t first, count;
};

/* The tracer's own empty kernel. */
#define FP_TIMER_NAME "fencepost_timer"

enum fp_kernel_trait {
    FP_KERNEL_POLLS = 1,
    FP_KERNEL_WAITS_FIRST = 2, /* it waits for the launch before it, before it touches global memory */
    FP_KERNEL_FILTERED = 4,    /* the choice of source files left out some plain accesses */
    FP_KERNEL_UNWANTED = 8,    /* none of it is in those files */
};

#endif
