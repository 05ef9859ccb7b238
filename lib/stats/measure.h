/* Measures one launch. */
#ifndef FP_LIB_STATS_MEASURE_H
#define FP_LIB_STATS_MEASURE_H
#include "lib/stats/site_tallies.h"
#include "lib/stats/stats.h"
#include "lib/stats/totals.h"

/* Below this many records a launch is not worth dividing among threads. */
enum { FP_SMALL_LAUNCH = 20000 };

/* The options must have a DRAM model. `totals` and `sites` start empty; the caller frees them. */
bool fp_measure_launch(const struct fp_trace *trace, uint32_t launch, const struct fp_stats_options *options,
                       struct fp_totals *totals, struct fp_site_tallies *sites, struct fp_error *err);

#endif
