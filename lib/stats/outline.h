/* Counts once what all segments with one pattern have in common, and lists what is left to do for each. */
#ifndef FP_LIB_STATS_OUTLINE_H
#define FP_LIB_STATS_OUTLINE_H
#include "lib/stats/site_tallies.h"
#include "tracefmt/run.h"

/* One warp's epochs in a pattern. Those that lie wholly inside it are counted already. */
struct fp_stretch {
    uint32_t epoch_ends;
    uint32_t leading, trailing; /* accesses before the first end and after the last; with no end, all are trailing */
    uint32_t first_end_site, last_site;
    uint8_t warp;
};

struct fp_outline {
    const uint32_t *steps; /* whose statistics depend on the segment: global, strong and ranged accesses */
    const struct fp_stretch *stretches;
    uint32_t step_count, stretch_count;
};

/* The outline borrows from `arena`. */
struct fp_outline fp_outline(const struct fp_trace *trace, const struct fp_pattern *pattern,
                             struct fp_site_tallies *tallies, struct fp_arena *arena);

/* An atomic has two records, and is counted by its first. */
static inline bool fp_is_second_record(const struct fp_site *site, const struct fp_step *step)
{
    return site->op == FP_OP_ATOMIC && step->has_result;
}

#endif
