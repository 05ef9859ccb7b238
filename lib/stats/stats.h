/* A trace's memory statistics, as JSON: see docs/stats.md. */
#ifndef FP_LIB_STATS_STATS_H
#define FP_LIB_STATS_STATS_H
#include "lib/stats/dram.h"
#include "lib/text/json.h"
#include "tracefmt/trace.h"

/* All zeros covers the whole trace, with the default address mapping. */
struct fp_stats_options {
    const bool *skip;       /* NULL, or for each launch whether to leave it out */
    const uint64_t *stream; /* NULL, or the only stream to cover */
    const bool *sites;      /* NULL, or for each site whether to cover it */
    const struct fp_dram_model *dram;
    /* A trace may have very many launches, so each keeps only what lib/render/stats shows. With this each has
     * everything, but as raw text, which only fp_json_print can use. */
    bool for_printing;
    void (*progress)(uint64_t done, uint64_t total); /* in records; may be NULL */
};

/* Runs on the worker threads, with the same result for any number of them. Fails only if the trace is damaged. */
bool fp_stats(const struct fp_trace *trace, const struct fp_stats_options *options, cJSON **stats,
              struct fp_error *err);

enum fp_stats_group { FP_BY_STREAM, FP_BY_KERNEL, FP_BY_LAUNCH, FP_BY_LINE, FP_STATS_GROUPS };

#endif
