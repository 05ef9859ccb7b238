/* The first pass over a launch that is read in pieces. It learns what the launch as a whole holds, and does at once
 * all that needs only one cluster at a time, so that most launches need no second pass. */
#ifndef FP_LIB_ANALYSIS_SURVEY_H
#define FP_LIB_ANALYSIS_SURVEY_H
#include "lib/analysis/base/collector.h"
#include "lib/analysis/faults/memory_map.h"
#include "lib/analysis/schedule/prefiltered.h"

struct fp_survey {
    /* What to do. */
    struct fp_launch_source *source;
    struct fp_check_extent extent;
    bool check_lanes;
    bool checks_shared, gathers_uses;
    const fp_ranges *outside;
    const struct fp_memory_map *memory;
    struct fp_marks *marks; /* may be NULL */

    /* What was found. */
    struct fp_loaded_launch *outline; /* gets `contents`, `global_sites` and `cluster_count`; may be NULL */
    struct fp_collector shared_races;
    bool needs_global;          /* order through global memory might clear some of those, which are then left out */
    struct fp_collector faults; /* gathered with the uses */
    fp_uses uses;
    fp_block_ranges first_users; /* see fp_first_users */
    bool touches_outside;
};

void fp_survey_pieces(struct fp_survey *survey);
void fp_survey_free(struct fp_survey *survey);

#endif
