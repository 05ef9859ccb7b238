/* A launch whose candidates have been found. Block sets are made from it.
 *
 * The prefilter is the cheap passes that come before the exact check. They clear the memory on which no finding is
 * possible: what is only read, is used by one thread, changes hands only at barriers, or is touched by well-scoped
 * atomics alone. The words that remain are the candidates, and only accesses to those get the exact check. */
#ifndef FP_LIB_ANALYSIS_SCHEDULE_PREFILTERED_H
#define FP_LIB_ANALYSIS_SCHEDULE_PREFILTERED_H
#include "lib/analysis/schedule/prepass.h"

/* A class of clusters that did just the same to their shared memory, so that checking the first checks them all. */
struct fp_cluster_class {
    uint32_t first, count; /* other shards' clusters are one class, whose count is 0 */
    struct fp_wordset candidates;
};

struct fp_prefiltered {
    const struct fp_loaded_launch *loaded;
    struct fp_check_extent extent;
    struct fp_global_prefilter global;
    bool has_shared; /* shared memory has been prefiltered */
    bool is_wide;    /* see fp_prefiltered_widen */
    FP_VEC(struct fp_cluster_class) classes;
    /* Rough classes ignore the order and the values of strong accesses, which are costly to compare. That is enough to
     * show that a class is clean; if one is not, the classes are refined. */
    bool rough;
    uint32_t *class_of; /* for each cluster; NULL if no shared memory is written */
    struct fp_block_set whole;
    struct fp_prepass prepass; /* of `whole`, once it is asked for */
};

/* Starts with no candidates. The next two give it those of each space; the second takes over their words. */
void fp_prefiltered_start(struct fp_prefiltered *prefiltered, const struct fp_loaded_launch *loaded,
                          struct fp_check_extent extent);
void fp_prefilter_shared(struct fp_prefiltered *prefiltered);
void fp_prefiltered_set_global(struct fp_prefiltered *prefiltered, struct fp_candidates *candidates);
/* Makes the candidates all that barriers do not clear, whatever flags, known errors and shards would. That is what a
 * replay under other rules must look at. */
void fp_prefiltered_widen(struct fp_prefiltered *prefiltered);
/* Starts and widens. */
void fp_prefiltered_init(struct fp_prefiltered *prefiltered, const struct fp_loaded_launch *loaded);
/* Sorts the clusters again, not roughly. */
void fp_prefiltered_refine(struct fp_prefiltered *prefiltered);
void fp_prefiltered_free(struct fp_prefiltered *prefiltered);

/* Starts a block set of the launch, with its global memory and no cluster yet. */
void fp_prefiltered_start_set(const struct fp_prefiltered *prefiltered, struct fp_block_set *block_set);
/* Adds the launch to a block set of several, in which all its own candidate memory is then checked. */
void fp_prefiltered_join(const struct fp_prefiltered *prefiltered, struct fp_block_set *block_set,
                         struct fp_launch_member launch);
/* The prepass of a block set with every cluster. Until the next call, that set checks the shared memory of the classes
 * that `with_shared` marks, or of all if it is NULL. */
const struct fp_prepass *fp_prefiltered_whole(struct fp_prefiltered *prefiltered, const bool *with_shared);
/* The same, with no shared memory checked. */
const struct fp_prepass *fp_prefiltered_global(struct fp_prefiltered *prefiltered);

#endif
