/* The edits that might help to cure a race, guessed from what its threads ran around the two accesses. */
#ifndef FP_LIB_ANALYSIS_REPAIR_CANDIDATES_H
#define FP_LIB_ANALYSIS_REPAIR_CANDIDATES_H
#include "lib/analysis/repair/edit.h"
#include "lib/analysis/repair/excerpt.h"

/* Candidates are tried tier by tier, and within a tier the earlier ones are preferred. */
enum fp_tier {
    FP_TIER_NEARBY, /* all but barriers, at the instructions that are nearest to the accesses */
    FP_TIER_WARP,
    FP_TIER_BLOCK,
    FP_TIER_DISTANT, /* the flags of other threads, through which order may have to pass */
    FP_TIER_WIDE,
    FP_TIERS
};

/* All zeros but the excerpt is an empty one. */
struct fp_candidate_edits {
    const struct fp_excerpt *excerpt;

    fp_edits tiers[FP_TIERS];
    fp_edits rejected;
    size_t tried; /* how often edits were applied to the excerpt, to see whether they can be */
};

/* Adds those for one race of the excerpt. Returns whether any is new. */
bool fp_add_candidate_edits(struct fp_candidate_edits *candidates, const struct fp_race *race);
void fp_candidate_edits_free(struct fp_candidate_edits *candidates);

/* Whether some thread runs the lines of both accesses. */
bool fp_one_thread_runs_both(const struct fp_excerpt *excerpt, const struct fp_race *race);

#endif
