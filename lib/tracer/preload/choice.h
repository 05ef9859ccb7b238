/* Decides whether a launch is recorded, and makes it ready. */
#ifndef FP_LIB_TRACER_PRELOAD_CHOICE_H
#define FP_LIB_TRACER_PRELOAD_CHOICE_H
#include "lib/tracer/preload/traced.h"

/* A launch as the program asked for it. */
struct fp_launch_request {
    const CUlaunchConfig *config;
    CUfunction function; /* or a CUkernel */
    void **parameters, **extra;
    bool cooperative; /* by the call that it was made with; an attribute may say so too */
};

/* A launch, made ready either to be recorded or to say why it is not. */
struct fp_choice {
    struct fp_kernel *kernel;
    struct fp_launch_notice notice; /* with a ticket if it is to be recorded */
    const char *why_not;
    CUfunction function;
    void **parameters; /* copies, and then the ticket, in one block for the caller to free */
};

/* Describes the request. With `traces` it also tries to make it ready. */
void fp_choose(const struct fp_launch_request *request, bool traces, struct fp_choice *choice);
/* After the driver has refused the rewritten form. */
void fp_choose_original(struct fp_choice *choice);
void fp_give_ticket(struct fp_launch_notice *notice, const struct fp_traced *traced);
void fp_announce(const struct fp_choice *choice);

/* Whether --kernel lets it through. */
bool fp_is_wanted(struct fp_kernel *kernel);
/* Counts one launch of a wanted kernel, and says whether --launch-skip and --launch-count let it through. */
bool fp_take_turn(void);

#endif
