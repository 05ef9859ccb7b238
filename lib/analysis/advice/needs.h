/* Finds what a block set needs of its fences and atomics, in one pass and without clocks.
 *
 * The firm clauses keep a bare order: each strong write still releases, and each strong read still acquires, all that
 * it did at the scope at which its address is shared. Order beyond that (through a narrower fence, from taking a lock,
 * adding zero or counting, to a failed compare-and-swap) is kept by the clauses marked FP_IF_USED. */
#ifndef FP_LIB_ANALYSIS_ADVICE_NEEDS_H
#define FP_LIB_ANALYSIS_ADVICE_NEEDS_H
#include "lib/analysis/advice/clauses.h"

/* `outside` is the memory that the host or another device may use. */
void fp_find_clauses(const struct fp_prepass *prepass, const fp_ranges *outside, struct fp_clauses *clauses);

/* Whether advice could name the step's site. */
static inline bool fp_is_advisable(const struct fp_step *step, const struct fp_site *site)
{
    return site->op == FP_OP_FENCE ||
           (fp_is_atomic(site) && step->space == FP_SPACE_GLOBAL && fp_is_access(step, site));
}

#endif
