/* Checks a trace against the rules in docs/model.md. */
#ifndef FP_LIB_ANALYSIS_ANALYSIS_H
#define FP_LIB_ANALYSIS_ANALYSIS_H
#include "lib/analysis/result.h"
#include "tracefmt/trace.h"

/* All zeros asks for everything but speculation. */
struct fp_analysis_options {
    const bool *skip; /* NULL, or for each launch whether to leave it out */
    /* Launches, and groups of launches that may overlap, are dealt out to `shards` shards; this is number `shard`,
     * from 0. Over all shards every race is counted once. */
    uint32_t shard, shards;
    bool no_advice;
    bool speculative;
    bool first;       /* stop after the first launch with an error or a warning */
    bool check_lanes; /* in an unordered trace, also report races between lanes of one warp */
    /* Called now and then, from one thread at a time, with the records done and the records in all. May be NULL. */
    void (*progress)(uint64_t done, uint64_t total);
};

/* Runs on the worker threads (lib/support/parallel.h). Fails only if the trace is damaged. On success the caller
 * ends *result with fp_result_free. */
bool fp_analyze(const struct fp_trace *trace, const struct fp_analysis_options *options, struct fp_result *result,
                struct fp_error *err);

#endif
