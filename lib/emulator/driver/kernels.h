/* One launch of a kernel: whether the GPU would take it, and its grid in the engine. */
#ifndef FP_LIB_EMULATOR_DRIVER_KERNELS_H
#define FP_LIB_EMULATOR_DRIVER_KERNELS_H
#include "lib/emulator/driver/modules.h"
#include "tracefmt/event.h"

struct fp_kernel_launch {
    CUfunction function;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* zeros unless the launch gives it */
    uint32_t shared_bytes;
    bool cooperative;
    bool overlaps; /* it may start once the kernel before it on the stream has triggered */
    int priority;
    /* One block that the launch owns: a pointer to each parameter, and then their bytes. */
    void **parameters;
    size_t parameter_count, parameter_bytes;
};

/* It has no parameters yet. */
struct fp_kernel_launch fp_launch_of(CUfunction function, const CUlaunchConfig *config);
void fp_launch_set_attribute(struct fp_kernel_launch *launch, unsigned id, const CUlaunchAttributeValue *value);
/* Copies them from a list of pointers, or else from the buffer that `extra` describes. */
CUresult fp_launch_take_parameters(struct fp_kernel_launch *launch, void **parameters, void **extra);
/* Gives a copy of a launch parameters of its own. */
void fp_launch_unshare(struct fp_kernel_launch *launch);

CUresult fp_launch_check(const struct fp_kernel_launch *launch);
/* The launch has passed its check. */
struct fp_grid *fp_launch_start(const struct fp_kernel_launch *launch, uint64_t workspace, bool depends);

/* Returns whether the launch or its function names a shape. Without one, it is a single block. */
bool fp_cluster_shape(const struct fp_kernel_launch *launch, uint32_t cluster[3]);
uint32_t fp_largest_cluster(CUfunction function);
uint32_t fp_blocks_per_multiprocessor(CUfunction function, uint32_t threads, size_t shared_bytes);
uint32_t fp_resident_blocks(const struct fp_kernel_launch *launch);

#endif
