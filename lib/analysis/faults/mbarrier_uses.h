/* Follows the mbarriers of one cluster from init to inval, and finds the uses and the ordinary accesses that are not
 * ordered with those two. Internal to lifetimes.c. */
#ifndef FP_LIB_ANALYSIS_FAULTS_MBARRIER_USES_H
#define FP_LIB_ANALYSIS_FAULTS_MBARRIER_USES_H
#include "lib/analysis/faults/checks.h"
#include "lib/analysis/order/hb.h"

struct fp_mbarrier_uses {
    const struct fp_fault_check *check;
    const struct fp_schedule *schedule;
    struct fp_hb *hb;
    FP_VEC(struct fp_mbarrier_life) all;
    struct fp_map numbers;
    struct fp_wordset words;
};

/* Before the replay, for each address that the cluster initializes. */
void fp_add_mbarrier(struct fp_mbarrier_uses *uses, uint64_t address);
/* For each action, once `hb` has entered it. */
void fp_follow_mbarriers(struct fp_mbarrier_uses *uses, uint32_t time);
void fp_mbarrier_uses_free(struct fp_mbarrier_uses *uses);

#endif
