/* Finds known errors (base/known_errors.h) by checking a little of a large launch. Each sample is a part of the run
 * with all the order that bears on it, so an error in it is an error. The samples depend on the launch alone, and not
 * on threads, shards or the memory limit. */
#ifndef FP_LIB_ANALYSIS_RACES_SAMPLES_H
#define FP_LIB_ANALYSIS_RACES_SAMPLES_H
#include "lib/analysis/schedule/prefiltered.h"

/* Whether no order can pass through other blocks, so that some clusters can be checked without the rest. */
bool fp_clusters_stand_alone(unsigned contents);

/* Checks the launch's first few clusters. What this learns holds only if fp_clusters_stand_alone for the launch. */
void fp_sample_clusters(struct fp_launch_source *source, bool check_lanes, struct fp_known_errors *known);
/* Checks the first accesses to a few of the candidates in global memory. Returns whether it learnt anything. */
bool fp_sample_candidates(struct fp_prefiltered *prefiltered, bool check_lanes, struct fp_known_errors *known);

#endif
