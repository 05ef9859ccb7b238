/* Tells which clusters did just the same to their shared memory. */
#ifndef FP_LIB_ANALYSIS_SCHEDULE_SIGNATURE_H
#define FP_LIB_ANALYSIS_SCHEDULE_SIGNATURE_H
#include "lib/analysis/base/loaded_launch.h"

typedef FP_VEC(uint32_t) fp_signature;

/* Whether signatures go through each turn, and so are costly. */
static inline bool fp_signature_has_turns(const struct fp_loaded_launch *loaded, bool with_strong)
{
    return loaded->contents & (FP_HAS_ORDERED_BARRIER | (with_strong ? FP_HAS_SHARED_STRONG : 0));
}

/* Two clusters with equal signatures have the same races in shared memory, global memory left aside; and unless
 * `with_strong`, the order and the values of strong accesses too. Returns false if the cluster cannot be described. */
bool fp_cluster_signature(const struct fp_loaded_launch *loaded, size_t cluster, bool with_strong,
                          fp_signature *signature);

#endif
