/* The races and faults within one launch, and its evidence for advice. */
#ifndef FP_LIB_ANALYSIS_LAUNCH_H
#define FP_LIB_ANALYSIS_LAUNCH_H
#include "lib/analysis/analysis.h"
#include "lib/analysis/base/collector.h"
#include "lib/analysis/base/shard.h"
#include "lib/analysis/faults/memory_map.h"
#include "lib/analysis/streams/footprints.h"

/* From this size up, every shard checks a part of a launch. */
enum { FP_DIVIDED_RECORDS = 1 << 16 };

struct fp_launch_job {
    const struct fp_trace *trace;
    const struct fp_analysis_options *options;
    const fp_ranges *outside; /* from fp_outside_memory */
    const struct fp_memory_map *memory;
    uint32_t launch;
    struct fp_shard shard;
    bool in_region; /* others may run beside it */

    /* What it finds. All zeros at first. */
    struct fp_collector findings;
    fp_footprints hulls;
    /* With `in_region`. The races of a launch that may communicate are held here, and are not in the findings. */
    bool may_communicate;
    fp_races held;
    bool damaged;
    struct fp_error *err; /* set this too: it gets the cause of the damage */
};

/* Takes a struct fp_launch_job, as fp_attempt passes it. */
void fp_analyze_launch(void *job);

#endif
