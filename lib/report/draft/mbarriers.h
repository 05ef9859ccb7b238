/* What the mbarriers of a launch that stopped were still waiting for. */
#ifndef FP_LIB_REPORT_DRAFT_MBARRIERS_H
#define FP_LIB_REPORT_DRAFT_MBARRIERS_H
#include "lib/report/draft/drafting.h"
#include "tracefmt/run.h"

/* Lists those of the clusters that are keys of `unfinished`. Among those whose phase has not begun, any at the address
 * `suspect` come first. */
void fp_draft_mbarriers(struct fp_drafting *drafting, const struct fp_run *run, const struct fp_map *unfinished,
                        uint64_t suspect, struct fp_postmortem *postmortem);
/* Gives a group of threads at an mbarrier its `cause`, from the first mbarriers of that list. */
void fp_explain_mbarrier_wait(struct fp_store *store, const struct fp_postmortem *postmortem,
                              struct fp_stopped_threads *group);

#endif
