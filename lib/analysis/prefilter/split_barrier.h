/* Recognizes a split barrier at which all threads of a cluster meet, again and again: see rounds.h. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_SPLIT_BARRIER_H
#define FP_LIB_ANALYSIS_PREFILTER_SPLIT_BARRIER_H
#include "lib/analysis/base/loaded_launch.h"

struct fp_split_barrier {
    bool of_cluster;
    uint64_t address; /* if not, of the mbarrier */
};

enum fp_half { FP_NEITHER_HALF, FP_ARRIVES, FP_WAITS };

static inline enum fp_half fp_half_of(const struct fp_split_barrier *barrier, const struct fp_step *step,
                                      const struct fp_site *site)
{
    if (barrier->of_cluster)
        return site->op == FP_OP_CLUSTER_ARRIVE ? FP_ARRIVES
               : site->op == FP_OP_CLUSTER_WAIT ? FP_WAITS
                                                : FP_NEITHER_HALF;
    if (!(site->traits & FP_ON_MBARRIER) || step->address != barrier->address)
        return FP_NEITHER_HALF;
    return site->op == FP_OP_MBARRIER_ARRIVE ? FP_ARRIVES
           : site->op == FP_OP_MBARRIER_WAIT ? FP_WAITS
                                             : FP_NEITHER_HALF;
}

/* Whether the cluster has one. If so, each warp arrives and waits by turns with all its lanes, and its N-th wait
 * follows the N-th arrival of every warp. */
bool fp_find_split_barrier(const struct fp_loaded_launch *loaded, size_t cluster, struct fp_split_barrier *barrier);

#endif
