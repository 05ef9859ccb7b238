/* Why threads that spin on an address never saw it change. */
#ifndef FP_LIB_REPORT_DRAFT_SPINS_H
#define FP_LIB_REPORT_DRAFT_SPINS_H
#include "lib/report/draft/allocations.h"
#include "lib/report/draft/stopped.h"

/* Gives the group its `writer`, and its `cause` unless the spin may just have been about to end. `spinner` is one of
 * its threads, in `block`. */
void fp_explain_spin(struct fp_drafting *drafting, const struct fp_run *run, const struct fp_allocations *live,
                     const struct fp_block *block, const struct fp_stopped_lane *spinner,
                     struct fp_stopped_threads *group);

#endif
