/* Work that has been handed to the device. Streams, events and graphs all come down to operations that wait for other
 * operations. Every kernel that waits for none runs at the same time. */
#ifndef FP_LIB_EMULATOR_DRIVER_OPERATIONS_H
#define FP_LIB_EMULATOR_DRIVER_OPERATIONS_H
#include "lib/emulator/driver/work.h"

struct fp_operation {
    struct fp_work work;
    CUcontext context;
    bool triggered, done;
    uint64_t end_ns;
    size_t references;
    size_t blockers;   /* what must happen before it starts */
    size_t unreleased; /* kernels that it may overlap, and that have not ended */
    FP_VEC(struct fp_follower {
        struct fp_operation *operation;
        bool overlaps;
    })
    followers;
    struct fp_grid *grid;
    uint64_t workspace;
    struct fp_operation *next_ready;
};

/* It takes the work. The operation cannot start before fp_operation_submit, after which only a reference keeps it. */
struct fp_operation *fp_operation_new(CUcontext context, struct fp_work work);
/* `earlier` may be NULL. With `overlaps`, a kernel may start once the earlier kernel has triggered. */
void fp_operation_follow(struct fp_operation *later, struct fp_operation *earlier, bool overlaps);
void fp_operation_submit(struct fp_operation *operation);
/* Makes a reference point to another operation. Either may be NULL. */
void fp_operation_refer(struct fp_operation **reference, struct fp_operation *operation);

size_t fp_unfinished_operations(void);
bool fp_has_host_calls(void);
/* Forgets an allocation, but keeps its bytes until the device is idle, so that work which still uses them does no harm.
 */
void fp_free_when_idle(struct fp_allocation *allocation);
size_t fp_retired_bytes(void);

/* Does all work but kernels and host functions that waits for nothing. Returns whether there was any. */
bool fp_run_copies(void);
/* Starts the kernels that can start, and runs them for a moment. Returns false if there are none, or if they seem only
 * to wait. */
bool fp_step_kernels(void);
/* See fp_engine_end_deadlock. */
void fp_end_deadlock(enum fp_writers stopped);

/* The next host function whose turn has come, or NULL. The caller calls it, and then finishes it. */
struct fp_operation *fp_next_host_call(void);
void fp_operation_finish(struct fp_operation *operation);

#endif
