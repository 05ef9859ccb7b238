/* For unordered traces, which do not show who read from whom: whether fences and flags could order two accesses. */
#ifndef FP_LIB_ANALYSIS_RACES_UNDECIDED_H
#define FP_LIB_ANALYSIS_RACES_UNDECIDED_H
#include "lib/analysis/schedule/schedule.h"

/* All zeros but the block set is ready. */
struct fp_possible_order {
    const struct fp_block_set *block_set;
    struct fp_block_flags **blocks; /* made on first use */
    struct fp_map shared_flags;     /* by address and block */
    struct fp_arena arena;
};

/* Whether either could be released with at least `scope` and acquired before the other. */
bool fp_might_be_ordered(struct fp_possible_order *possible_order, const struct fp_action *a, const struct fp_action *b,
                         enum fp_scope scope);
void fp_possible_order_free(struct fp_possible_order *possible_order);

#endif
