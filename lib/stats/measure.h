/* Measures one launch. */
#ifndef FP_LIB_STATS_MEASURE_H
#define FP_LIB_STATS_MEASURE_H
#include "lib/stats/dram.h"
#include "lib/stats/site_tallies.h"
#include "lib/stats/totals.h"
#include "tracefmt/trace.h"

/* Below this many records a launch is not worth dividing among threads. */
enum { FP_SMALL_LAUNCH = 20000 };

/* `totals` and `sites` start empty; the caller frees them. */
bool fp_measure_launch(const struct fp_trace *trace, uint32_t launch, const struct fp_dram_model *dram,
                       struct fp_totals *totals, struct fp_site_tallies *sites, struct fp_error *err);

#endif
