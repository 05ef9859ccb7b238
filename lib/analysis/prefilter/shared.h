/* Finds the candidates in shared memory. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_SHARED_H
#define FP_LIB_ANALYSIS_PREFILTER_SHARED_H
#include "lib/analysis/base/loaded_launch.h"
#include "lib/analysis/base/wordset.h"
#include "lib/support/parallel.h"

struct fp_shared_prefilter {
    const struct fp_loaded_launch *loaded;
    const bool *harmless_sites;               /* see fp_find_harmless_shared_sites */
    fp_ranges *of_pattern;                    /* candidate in a phase that is this pattern alone */
    struct fp_owners *owners[FP_MAX_WORKERS]; /* made on first use */
    size_t tasks;
};

void fp_shared_prefilter_init(struct fp_shared_prefilter *prefilter, const struct fp_loaded_launch *loaded,
                              const bool *harmless_sites);
/* Adds the candidate words of a cluster's shared memory to an empty set. Each worker may call it at once. */
void fp_prefilter_cluster(struct fp_shared_prefilter *prefilter, size_t cluster, unsigned worker,
                          struct fp_wordset *candidates);
void fp_shared_prefilter_free(struct fp_shared_prefilter *prefilter);

#endif
