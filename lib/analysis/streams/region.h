/* Races between launches and copies that may overlap, the order that their flags give, and what that means for
 * advice. */
#ifndef FP_LIB_ANALYSIS_STREAMS_REGION_H
#define FP_LIB_ANALYSIS_STREAMS_REGION_H
#include "lib/analysis/analysis.h"
#include "lib/analysis/base/collector.h"
#include "lib/analysis/streams/footprints.h"

/* What the analysis of one launch and that of its region tell each other. Either may come first. */
struct fp_region_launch {
    uint32_t region;     /* its index plus 1, or 0 for none */
    fp_footprints hulls; /* if they are known already; the region takes them */
    /* The races that it has by itself, if fp_may_communicate. They stand unless it does communicate: then order may
     * leave it and come back, and the region finds its races anew. */
    fp_races held;
    bool clean; /* it is known to have none */
    bool communicates;
};

static inline bool fp_may_communicate(const struct fp_loaded_launch *loaded)
{
    return loaded->contents & FP_HAS_GLOBAL_STRONG && !loaded->run.trace->header.unordered;
}

/* Keeps advice from narrowing a launch whose flags another may read: its own records cannot show what they need. */
void fp_pin_for_other_launches(const struct fp_loaded_launch *loaded, struct fp_collector *findings);

/* `launches` are all those of the trace. With `findings` NULL this only tells which of them communicate. Fails only if
 * the trace is damaged. */
bool fp_analyze_region(const struct fp_trace *trace, struct fp_host_order *order, struct fp_concurrent_region region,
                       struct fp_region_launch *launches, const struct fp_analysis_options *options,
                       struct fp_collector *findings, struct fp_error *err);

#endif
