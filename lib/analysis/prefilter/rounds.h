/* A sieve for shared memory in clusters whose threads all keep meeting at one split barrier: the cluster's barrier, or
 * an mbarrier that each thread of the block arrives on and waits for in turn. The stretches between are rounds, and
 * accesses in different rounds are ordered just as those in different phases are. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_ROUNDS_H
#define FP_LIB_ANALYSIS_PREFILTER_ROUNDS_H
#include "lib/analysis/base/wordset.h"
#include "lib/analysis/prefilter/owners.h"

/* Adds the cluster's candidates to the set. Returns false, having added none, if it has no such barrier. The launch
 * must have no asynchronous access to shared memory. */
bool fp_prefilter_rounds(const struct fp_loaded_launch *loaded, size_t cluster, struct fp_owners *owners,
                         struct fp_wordset *candidates);

#endif
