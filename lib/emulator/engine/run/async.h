/* Asynchronous copies. Without a seed each is done when it is issued. With one it finishes at a random time up to the
 * latest that is allowed, so a program that does not wait for it gets stale data. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_ASYNC_H
#define FP_LIB_EMULATOR_ENGINE_RUN_ASYNC_H
#include "lib/emulator/engine/run/state.h"

/* Which commits and waits apply to an operation. */
enum fp_async_group { FP_NO_GROUP, FP_COPY_GROUP, FP_BULK_GROUP, FP_TENSOR_CORE_GROUP };

struct fp_async_work {
    /* Its addresses were checked at the issue. Of `exec` it may use only the flags that say what has changed. */
    void (*finish)(struct fp_exec *exec, const void *data);
    const void *data; /* copied */
    size_t size;
    enum fp_async_group group;
    bool in_order; /* it finishes after all that its warp issued earlier in this group */
};

void fp_issue_async(struct fp_exec *exec, uint32_t mask, const struct fp_async_work *work);

/* `mode` is the group. A wait has in `number` how many of the newest commits may stay in flight. */
fp_handler fp_async_commit, fp_async_wait;

/* Finishes a random few of the cluster's operations, or all. */
void fp_finish_some_async(struct fp_exec *exec, struct fp_cluster *cluster);
void fp_finish_all_async(struct fp_exec *exec, struct fp_cluster *cluster);

#endif
