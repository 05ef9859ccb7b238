/* Launches the rewritten form of a kernel in place of the program's own, or else says why not. */
#ifndef FP_LIB_TRACER_PRELOAD_LAUNCH_H
#define FP_LIB_TRACER_PRELOAD_LAUNCH_H
#include "lib/tracer/preload/traced.h"

struct fp_launch_call {
    const CUlaunchConfig *config;
    CUfunction function; /* or a CUkernel */
    void **parameters, **extra;
    bool per_thread;
    /* The driver's function that the program called: one of these. */
    __typeof__(fp_driver.cuLaunchKernel) plain;
    __typeof__(fp_driver.cuLaunchCooperativeKernel) cooperative;
    __typeof__(fp_driver.cuLaunchKernelEx) extended;
};

CUresult fp_launch(const struct fp_launch_call *call);

/* A launch, made ready either to be recorded or to say why it is not. */
struct fp_choice {
    struct fp_kernel *kernel;
    struct fp_launch_notice notice; /* with a ticket if it is to be recorded */
    const char *why_not;
    CUfunction function;
    void **parameters; /* copies, and then the ticket, in one block for the caller to free */
};

/* Describes the call. With `traces` it also tries to make it ready. */
void fp_choose(const struct fp_launch_call *call, bool traces, struct fp_choice *choice);
/* After the driver has refused the rewritten form. */
void fp_choose_original(struct fp_choice *choice);
void fp_announce(const struct fp_choice *choice);

/* Whether --kernel lets it through. */
bool fp_is_wanted(struct fp_kernel *kernel);
/* Counts one launch of a wanted kernel, and says whether --launch-skip and --launch-count let it through. */
bool fp_take_turn(void);

#endif
