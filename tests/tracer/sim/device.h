/* What the parts of the test driver share. It is written against the toolkit's own cuda.h.
 *
 * Settings in the environment:
 *   SIM_DEVICES=N       how many GPUs there are; 99 for none
 *   SIM_SM=N            their architecture (default 90)
 *   SIM_SEED=N          picks the order in which warps run
 *   SIM_SCATTER=1       lanes that diverged do not try to converge
 *   SIM_FAULT_AFTER=N   a launch faults after so many steps, wherever its warps are
 *   SIM_REFUSE=N        an enum refusal
 *   SIM_BLOCKING=1      a launch returns only when it has ended
 *   SIM_TELL=1          each launch says on standard error whether its kernel is rewritten
 *   SIM_OLD_RUNTIME=1   the runtime finds functions and loads modules as CUDA 11's does */
#ifndef FP_TESTS_TRACER_SIM_DEVICE_H
#define FP_TESTS_TRACER_SIM_DEVICE_H
#include "tests/tracer/sim/machine.h"

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

enum refusal { REFUSE_MODULE = 1, REFUSE_LAUNCH, REFUSE_RING, REFUSE_VARIABLE, REFUSE_VERSION };

/* One piece of work on a stream, or one node of a graph. */
struct work {
    CUgraphNodeType type;
    CUDA_KERNEL_NODE_PARAMS kernel;
    struct launch launch;
    CUDA_MEMCPY3D copy;
    CUDA_MEMSET_NODE_PARAMS fill;
    CUDA_HOST_NODE_PARAMS host;
    CUgraph child;
    size_t dependency_count;
    struct work *dependencies[8];
    struct work *origin; /* in an executable graph, the node that it is a copy of */
};

struct CUgraph_st {
    FP_VEC(struct work *) nodes;
};

/* Where a captured stream, or an event recorded on one, stands. */
struct capture {
    CUgraph graph;
    size_t count;
    struct work *last[8];
};

struct CUstream_st {
    CUcontext context;
    unsigned flags;
    bool used;
    struct capture capture;
};

struct CUevent_st {
    struct capture capture;
};

struct CUctx_st {
    CUdevice device;
    bool active;
};

/* All work runs on one thread, in the order of submission. On a stream that is being captured it becomes a node. */
CUresult sim_submit(CUstream stream, struct work work);
CUresult sim_wait(void);
bool sim_captures(CUstream stream);
/* Whether it waits for no other stream and has had no work: it then need not queue behind the others. */
bool sim_is_idle(CUstream stream);
/* Copies the parameters, as a driver does. */
CUresult sim_describe_kernel(struct work *work, const CUDA_KERNEL_NODE_PARAMS *parameters);
struct function *sim_function(void *handle);
void sim_forget_registrations(void);

#endif
