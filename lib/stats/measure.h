/* Measures launches. */
#ifndef FP_LIB_STATS_MEASURE_H
#define FP_LIB_STATS_MEASURE_H
#include "lib/stats/polls.h"
#include "lib/stats/stats.h"
#include "lib/stats/traffic.h"

/* Below this many records a launch is not worth dividing among threads. */
enum { FP_SMALL_LAUNCH = 20000 };

/* One thread's means of measuring blocks, which it keeps from launch to launch. Every sum commutes, so it changes
 * nothing which meter takes which block. */
struct fp_meter {
    const struct fp_stats_options *options;
    struct fp_totals totals;
    struct fp_site_tallies sites;

    struct fp_traffic traffic;
    struct fp_polls polls;
    struct fp_block_contention contention;
    char apart[128]; /* keeps the next meter off this one's cache lines */
};

/* The options must have a DRAM model. */
void fp_meter_init(struct fp_meter *meter, const struct fp_stats_options *options);
void fp_meter_free(struct fp_meter *meter);

/* Leaves the launch's statistics in the meter's `totals` and `sites`, which must be empty. */
bool fp_measure_launch(struct fp_meter *meter, const struct fp_trace *trace, uint32_t launch, struct fp_error *err);

#endif
