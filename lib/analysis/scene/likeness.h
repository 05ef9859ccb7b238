/* Tells which clusters did just the same to their shared memory. */
#ifndef FP_LIB_ANALYSIS_SCENE_LIKENESS_H
#define FP_LIB_ANALYSIS_SCENE_LIKENESS_H
#include "lib/analysis/base/subject.h"

typedef FP_VEC(uint32_t) fp_description;

/* Whether descriptions go through each turn, and so are costly. */
static inline bool fp_describes_turns(const struct fp_subject *subject, bool with_strong)
{
    return subject->contents & (FP_HAS_ORDERED_BARRIER | (with_strong ? FP_HAS_SHARED_STRONG : 0));
}

/* Two clusters with equal descriptions have the same races in shared memory, global memory left aside; and unless
 * `with_strong`, the order and the values of strong accesses too. Returns false if the cluster cannot be described. */
bool fp_describe_cluster(const struct fp_subject *subject, size_t cluster, bool with_strong,
                         fp_description *description);

#endif
