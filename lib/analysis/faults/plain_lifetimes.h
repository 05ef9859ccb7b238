/* Spares the replay of lifetimes.c for a cluster that takes the usual precautions: a barrier between the inits of its
 * mbarriers and their uses, and cluster barriers before and after all it does in another block's memory. It errs only
 * towards the replay. */
#ifndef FP_LIB_ANALYSIS_FAULTS_PLAIN_LIFETIMES_H
#define FP_LIB_ANALYSIS_FAULTS_PLAIN_LIFETIMES_H
#include "lib/analysis/base/loaded_launch.h"
#include "lib/support/map.h"

/* What is remembered from one cluster of a launch to the next. All zeros is empty. */
struct fp_plain_lifetimes {
    struct fp_range offsets;      /* the hull of a block's mbarriers */
    struct fp_map clear_patterns; /* whose accesses stay out of that */
};

bool fp_has_plain_lifetimes(struct fp_plain_lifetimes *known, const struct fp_loaded_launch *loaded, size_t cluster);

#endif
