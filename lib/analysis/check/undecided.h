/* For unordered traces, which do not show who read from whom: whether fences and flags could order two accesses. */
#ifndef FP_LIB_ANALYSIS_CHECK_UNDECIDED_H
#define FP_LIB_ANALYSIS_CHECK_UNDECIDED_H
#include "lib/analysis/scene/script.h"

/* All zeros but the scene is ready. */
struct fp_prospects {
    const struct fp_scene *scene;
    struct fp_block_prospects **blocks; /* made on first use */
    struct fp_map shared_flags;         /* by address and block */
    struct fp_arena arena;
};

/* Whether either could be released with at least `scope` and acquired before the other. */
bool fp_might_be_ordered(struct fp_prospects *prospects, const struct fp_move *a, const struct fp_move *b,
                         enum fp_scope scope);
void fp_prospects_free(struct fp_prospects *prospects);

#endif
