/* Cheap passes that come before any clock is kept. They clear the memory on which no finding is possible: what is only
 * read, is used by one thread, changes hands only at block barriers, or is touched by well-scoped atomics alone. The
 * words that remain are the candidates, and only accesses to those get the exact check. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_PREFILTER_H
#define FP_LIB_ANALYSIS_PREFILTER_PREFILTER_H
#include "lib/analysis/base/loaded_launch.h"
#include "lib/analysis/base/wordset.h"
#include "lib/support/parallel.h"

struct fp_global_prefilter {
    struct fp_wordset candidates;
    bool *risky_patterns; /* false: no step of the pattern touches a candidate word */
    bool *risky_sites;    /* likewise, for each of the launch's `global_sites` */
};

void fp_prefilter_global(const struct fp_loaded_launch *loaded, struct fp_global_prefilter *prefilter);
void fp_global_prefilter_free(struct fp_global_prefilter *prefilter);

struct fp_shared_prefilter {
    const struct fp_loaded_launch *loaded;
    fp_ranges *of_pattern;                    /* candidate in a phase that is this pattern alone */
    struct fp_owners *owners[FP_MAX_WORKERS]; /* made on first use */
    size_t tasks;
};

void fp_shared_prefilter_init(struct fp_shared_prefilter *prefilter, const struct fp_loaded_launch *loaded);
/* Adds the candidate words of a cluster's shared memory to an empty set. Each worker may call it at once. */
void fp_prefilter_cluster(struct fp_shared_prefilter *prefilter, size_t cluster, unsigned worker,
                          struct fp_wordset *candidates);
void fp_shared_prefilter_free(struct fp_shared_prefilter *prefilter);

#endif
