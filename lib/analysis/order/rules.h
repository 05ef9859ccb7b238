/* The rules of order of docs/model.md, a file for each. A function performs the action that the state has entered. */
#ifndef FP_LIB_ANALYSIS_ORDER_RULES_H
#define FP_LIB_ANALYSIS_ORDER_RULES_H
#include "lib/analysis/order/state.h"

/* barriers.c */
void fp_leave_barriers(struct fp_hb *hb);
void fp_arrive_at_barrier(struct fp_hb *hb);
void fp_barriers_free(struct fp_barriers *barriers);

/* cluster_barriers.c */
void fp_cluster_arrive(struct fp_hb *hb);
void fp_cluster_wait(struct fp_hb *hb);
void fp_cluster_barriers_free(struct fp_cluster_barriers *barriers);

/* release_acquire.c */
void fp_fence(struct fp_hb *hb);
/* Before fp_released_by, for lanes that write or arrive. */
void fp_release_here(struct fp_hb *hb, uint32_t mask);
/* The clock that a lane's write releases to the threads of a level. */
fp_node fp_released_by(struct fp_hb *hb, unsigned lane, unsigned channel, unsigned level);
/* Some lanes have read a write that released this clock. They acquire it now, or at their next fence. */
void fp_receive(struct fp_hb *hb, uint32_t mask, unsigned channel, unsigned level, fp_node released);

/* sequences.c */
static inline bool fp_may_continue(const struct fp_hb *hb, uint32_t sync_var)
{
    return hb->schedule->prepass->sync_vars.at[sync_var].orders & (FP_SEEN_RELEASE | FP_SEEN_ACQUIRE);
}

/* Adds to `released`, by level, what the thread's earlier release write to the same address did. */
void fp_continue_release(struct fp_hb *hb, unsigned lane, uint32_t sync_var, fp_node released[FP_LEVELS][FP_CHANNELS]);
/* Given what a read observed at a level, adds what the thread's earlier reads of the address did, if this one acquires.
 */
fp_node fp_continue_acquire(struct fp_hb *hb, unsigned lane, uint32_t sync_var, unsigned level, fp_node observed);
void fp_sequences_free(struct fp_sequences *sequences);

/* reads_from.c */
void fp_strong_access(struct fp_hb *hb);
void fp_reads_from_free(struct fp_reads_from *reads_from);

/* mbarriers.c */
void fp_mbarrier(struct fp_hb *hb);
void fp_mbarriers_free(struct fp_mbarriers *mbarriers);

/* async_waits.c */
void fp_commit(struct fp_hb *hb);
void fp_wait_for_groups(struct fp_hb *hb);
void fp_wait_for_tensor_memory(struct fp_hb *hb);

/* wgmma.c */
void fp_wgmma(struct fp_hb *hb);
void fp_warpgroups_free(struct fp_warpgroups *warpgroups);

/* proxies.c */
void fp_proxy_fence(struct fp_hb *hb);

/* heap.c */
void fp_heap_call(struct fp_hb *hb);

/* launches.c */
void fp_dependent_wait(struct fp_hb *hb);

#endif
