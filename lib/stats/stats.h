/* A trace's memory statistics, as JSON: see docs/stats.md. */
#ifndef FP_LIB_STATS_STATS_H
#define FP_LIB_STATS_STATS_H
#include "lib/stats/dram.h"
#include "lib/text/json.h"
#include "tracefmt/trace.h"

/* Of more launches than the first, the document lists only so many of the largest. */
enum { FP_MOST_LISTED_LAUNCHES = 1000, FP_LARGEST_LAUNCHES = 100 };

/* All zeros covers the whole trace, with the default address mapping. */
struct fp_stats_options {
    const bool *skip;       /* NULL, or for each launch whether to leave it out */
    const uint64_t *stream; /* NULL, or the only stream to cover */
    const bool *sites;      /* NULL, or for each site whether to cover it */
    const struct fp_dram_model *dram;
    /* If set, the document has no launches: this takes over each one's object in turn, however many there are. */
    void (*take_launch)(void *context, cJSON *launch);
    void *context;
    void (*progress)(uint64_t done, uint64_t total); /* in records; may be NULL */
};

/* Runs on the worker threads, with the same result for any number of them. Fails if the trace is damaged, or if there
 * is no room. */
bool fp_stats(const struct fp_trace *trace, const struct fp_stats_options *options, cJSON **stats,
              struct fp_error *err);

enum fp_stats_group { FP_BY_STREAM, FP_BY_KERNEL, FP_BY_LAUNCH, FP_BY_LINE, FP_STATS_GROUPS };

#endif
