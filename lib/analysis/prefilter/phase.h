/* A block's phases: the stretches between its whole-block barriers. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_PHASE_H
#define FP_LIB_ANALYSIS_PREFILTER_PHASE_H
#include "lib/analysis/base/loaded_launch.h"

struct fp_phase {
    const struct fp_segment *first, *end;
    /* A lane is settled if it took part in every barrier so far and in the one that ends the phase, if one does: its
     * accesses are then ordered against all settled accesses of the block's other phases. */
    bool all_settled; /* of those that access memory; `settled` is then not to be read */
    uint32_t settled[FP_MAX_WARPS];
    bool all_present;
    const struct fp_segment *block_end;
};

static inline void fp_phases_begin(struct fp_phase *phase, const struct fp_block *block)
{
    phase->end = block->segments;
    phase->block_end = block->segments + block->segment_count;
    phase->all_present = true;
}

void fp_phase_settle(struct fp_phase *phase, const struct fp_loaded_launch *loaded);

/* Moves to the next phase, or returns false. */
static inline bool fp_phases_next(struct fp_phase *phase, const struct fp_loaded_launch *loaded)
{
    if (phase->end == phase->block_end)
        return false;
    for (phase->first = phase->end++; phase->end < phase->block_end && !phase->end[-1].ends_phase;)
        phase->end++;
    phase->all_settled =
        phase->all_present && (phase->end == phase->block_end || fp_digest_of(loaded, phase->first)->all_arrive);
    if (!phase->all_settled)
        fp_phase_settle(phase, loaded);
    return true;
}

static inline uint32_t fp_unsettled_lanes(const struct fp_phase *phase, const struct fp_step *step)
{
    return phase->all_settled ? 0 : step->mask & ~phase->settled[step->warp];
}

#endif
