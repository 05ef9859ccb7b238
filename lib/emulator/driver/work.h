/* One thing for the device to do, whether a stream has queued it or a graph holds it as a node. */
#ifndef FP_LIB_EMULATOR_DRIVER_WORK_H
#define FP_LIB_EMULATOR_DRIVER_WORK_H
#include "lib/emulator/driver/allocations.h"
#include "lib/emulator/driver/kernels.h"

struct fp_host_call {
    CUhostFn function;
    CUstreamCallback callback; /* in place of the function. It is called even if its context has failed. */
    void *data;
    CUstream stream;
};

struct fp_work {
    unsigned type; /* CU_GRAPH_NODE_TYPE_* */
    union {
        struct fp_kernel_launch kernel;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        struct fp_host_call host;
        CUgraph child; /* the node that holds the work owns it */
        CUevent event;
        struct fp_allocation *allocation; /* of a graph */
    };
    void *staged; /* what a copy has read already */
};

#define FP_NO_WORK ((struct fp_work){.type = CU_GRAPH_NODE_TYPE_EMPTY})

struct fp_work fp_work_copy(const struct fp_work *work);
void fp_work_free(struct fp_work *work);

/* For a node that allocates or frees memory. */
struct fp_work fp_memory_work(unsigned type, struct fp_allocation *allocation);

#endif
