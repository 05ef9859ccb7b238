/* Where threads wait for one another: among the members of a warp, in a block, and in a cluster. A thread that has
 * exited is never waited for. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_BARRIERS_H
#define FP_LIB_EMULATOR_ENGINE_RUN_BARRIERS_H
#include "lib/emulator/engine/run/state.h"

/* The uop of a shuffle, a vote or the like has its member mask in refs[0], and what it offers the others in refs[1] and
 * refs[2]. Members may be at different uops. Its `detail` is this, which sets the results of the lanes of `mask`. */
struct fp_collective {
    void (*finish)(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask, const uint32_t *low,
                   const uint32_t *high);
};

/* For when some members are not in the running path. */
fp_handler fp_wait_for_members;

enum fp_barrier_mode { FP_BARRIER_SYNC, FP_BARRIER_ARRIVE, FP_BARRIER_POPC, FP_BARRIER_AND, FP_BARRIER_OR };
/* Its refs are the barrier's number, its threads or 0, and for a reduction the predicate and a row for the result. */
fp_handler fp_block_barrier;
fp_handler fp_cluster_arrive, fp_cluster_wait;
fp_handler fp_exit;
/* griddepcontrol */
fp_handler fp_trigger_dependents, fp_wait_for_grids;

#endif
