/* The exact check of a block set. */
#ifndef FP_LIB_ANALYSIS_RACES_RACES_H
#define FP_LIB_ANALYSIS_RACES_RACES_H
#include "lib/analysis/base/collector.h"
#include "lib/analysis/order/hb.h"
#include "lib/analysis/schedule/prefiltered.h"

/* Adds the block set's races to the findings. `check_lanes` is the option of that name in analysis.h. */
void fp_check_block_set(const struct fp_block_set *block_set, bool check_lanes, struct fp_collector *findings);
void fp_check_after_prepass(const struct fp_prepass *prepass, bool check_lanes, struct fp_collector *findings);
/* Those within a launch, as if no other ran beside it. */
void fp_check_launch(struct fp_prefiltered *prefiltered, bool check_lanes, struct fp_collector *findings);
/* Those of them in shared memory that each cluster shows by itself. Returns NULL, or for each class whether order
 * through global memory might clear its races, which are then left out; the caller frees that. */
bool *fp_check_shared(struct fp_prefiltered *prefiltered, bool check_lanes, struct fp_collector *findings);
/* The test for that, given what the launch holds. */
bool fp_may_order_through_global(unsigned contents, const struct fp_collector *found);

/* Whether each candidate word is only ever touched under one lock that is used properly, so that no replay can find
 * anything. */
bool fp_all_guarded(const struct fp_prepass *prepass);
/* The same for every word of global memory that a risky site touches, which spares the sieves. It is tried only if the
 * launch's first cluster takes a lock, and once its shared memory has been prefiltered. */
bool fp_launch_is_guarded(struct fp_prefiltered *prefiltered);

/* Names the fences and atomics that are too narrow to order one lane's access before another's, at a later time. */
void fp_blame(const struct fp_schedule *schedule, const uint32_t times[2], const uint32_t lanes[2],
              uint64_t *actions_allowed, struct fp_race *race);

enum fp_loss {
    FP_ANY_LOSS,
    FP_LOSS_FOR_PLAIN, /* disregards conflicts whose later access is strong and in another block */
};

/* Whether every conflict that is ordered stays so under other rules. If that would take too long to tell, false. */
bool fp_keeps_order(const struct fp_schedule *schedule, const struct fp_variant_rules *rules, enum fp_loss loss);

#endif
