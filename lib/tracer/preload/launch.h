/* Launches the form of a kernel that records, in place of the program's own, or else says why not. */
#ifndef FP_LIB_TRACER_PRELOAD_LAUNCH_H
#define FP_LIB_TRACER_PRELOAD_LAUNCH_H
#include "lib/tracer/preload/choice.h"

struct fp_launch_call {
    struct fp_launch_request request;
    bool per_thread;
    /* The driver's function that the program called: one of these. */
    __typeof__(fp_driver.cuLaunchKernel) plain;
    __typeof__(fp_driver.cuLaunchCooperativeKernel) cooperative;
    __typeof__(fp_driver.cuLaunchKernelEx) extended;
};

CUresult fp_launch(const struct fp_launch_call *call);

#endif
