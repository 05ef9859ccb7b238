/* Races between launches and copies that may overlap, the order that their flags give, and what that means for
 * advice. */
#ifndef FP_LIB_ANALYSIS_STREAMS_ERA_H
#define FP_LIB_ANALYSIS_STREAMS_ERA_H
#include "lib/analysis/analysis.h"
#include "lib/analysis/base/findings.h"
#include "lib/analysis/streams/claims.h"

/* What the analysis of one launch and that of its era tell each other. Either may come first. */
struct fp_era_launch {
    uint32_t era;    /* its index plus 1, or 0 for none */
    fp_claims hulls; /* if they are known already; the era takes them */
    /* The races that it has by itself, if fp_may_communicate. They stand unless it does communicate: then order may
     * leave it and come back, and the era finds its races anew. */
    fp_races held;
    bool clean; /* it is known to have none */
    bool communicates;
};

static inline bool fp_may_communicate(const struct fp_subject *subject)
{
    return subject->contents & FP_HAS_GLOBAL_STRONG && !subject->run.trace->header.unordered;
}

/* `launches` are all those of the trace. With `findings` NULL this only tells which of them communicate. Fails only if
 * the trace is damaged. */
bool fp_analyze_era(const struct fp_trace *trace, struct fp_host_order *order, struct fp_era era,
                    struct fp_era_launch *launches, const struct fp_analysis_options *options,
                    struct fp_findings *findings, struct fp_error *err);

#endif
