/* A launch whose candidates in global and shared memory have been found. Block sets are made from it. */
#ifndef FP_LIB_ANALYSIS_SCHEDULE_PREFILTERED_H
#define FP_LIB_ANALYSIS_SCHEDULE_PREFILTERED_H
#include "lib/analysis/schedule/prepass.h"

/* A class of clusters that did just the same to their shared memory, so that checking the first checks them all. */
struct fp_cluster_class {
    uint32_t first, count;
    struct fp_wordset candidates;
};

struct fp_prefiltered {
    const struct fp_loaded_launch *loaded;
    struct fp_global_prefilter global;
    FP_VEC(struct fp_cluster_class) classes;
    /* Rough classes ignore the order and the values of strong accesses, which are costly to compare. That is enough to
     * show that a class is clean; if one is not, the classes are refined. */
    bool rough;
    uint32_t *class_of; /* for each cluster; NULL if no shared memory is written */
    struct fp_block_set whole;
    struct fp_prepass prepass; /* of `whole`, once it is asked for */
};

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

#endif
