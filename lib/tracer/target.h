/* How a kernel is described on both sides of the protocol. */
#ifndef FP_LIB_TRACER_TARGET_H
#define FP_LIB_TRACER_TARGET_H
#include "lib/ptx/target.h"

/* The tracer's own empty kernel. */
#define FP_TIMER_NAME "fencepost_timer"

enum fp_kernel_trait {
    FP_KERNEL_POLLS = 1,
    FP_KERNEL_WAITS_FIRST = 2, /* it waits for the launch before it, before it touches global memory */
    FP_KERNEL_FILTERED = 4,    /* the choice of source files left out some plain accesses */
    FP_KERNEL_UNWANTED = 8,    /* none of it is in those files */
};

#endif
