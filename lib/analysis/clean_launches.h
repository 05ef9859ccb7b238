/* Launches that were found clean, by what they did. A loop on the host runs the same kernels on the same addresses
 * again and again, and such a launch is checked only once. Each of its repeats is held against the allocations of its
 * own time. */
#ifndef FP_LIB_ANALYSIS_CLEAN_LAUNCHES_H
#define FP_LIB_ANALYSIS_CLEAN_LAUNCHES_H
#include "lib/analysis/launch.h"

struct fp_clean_launch {
    uint32_t launch;
    size_t first_hull, end_hull;
};

/* All zeros is empty. One thread at a time. */
struct fp_clean_launches {
    struct fp_map numbers;
    FP_VEC(struct fp_clean_launch) all;
    fp_footprints hulls;
};

/* After fp_analyze_launch. It keeps only those that gave nothing to report, not even evidence for advice. */
void fp_remember_if_clean(struct fp_clean_launches *clean, const struct fp_launch_job *job);
/* If the launch repeats one of them, does the job as fp_analyze_launch would, and returns true. */
bool fp_repeat_clean_launch(const struct fp_clean_launches *clean, struct fp_launch_job *job);
void fp_clean_launches_free(struct fp_clean_launches *clean);

#endif
