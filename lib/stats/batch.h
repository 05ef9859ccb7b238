/* Launches that one task measures in a row. What they have in common is summed there, so that a trace of a million
 * tiny launches leaves little to do in order. */
#ifndef FP_LIB_STATS_BATCH_H
#define FP_LIB_STATS_BATCH_H
#include "lib/stats/measure.h"

struct fp_chosen_launch {
    uint32_t index;
    bool listed; /* its own statistics are wanted */
};

/* One listed launch, or the batch's other launches of one kernel in one stream. */
struct fp_launch_sum {
    struct fp_chosen_launch first;
    struct fp_totals totals;
};

/* Set the first two and zero the rest. */
struct fp_launch_batch {
    const struct fp_chosen_launch *launches;
    size_t count;

    FP_VEC(struct fp_launch_sum) sums; /* in the order of their first launches */
    struct fp_site_tallies sites;
    bool ok;
    struct fp_error err;
};

void fp_measure_batch(struct fp_launch_batch *batch, const struct fp_trace *trace,
                      const struct fp_stats_options *options);
void fp_launch_batch_free(struct fp_launch_batch *batch);

#endif
