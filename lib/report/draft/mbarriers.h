/* What the mbarriers of a launch that stopped were still waiting for. */
#ifndef FP_LIB_REPORT_DRAFT_MBARRIERS_H
#define FP_LIB_REPORT_DRAFT_MBARRIERS_H
#include "lib/report/draft/drafting.h"
#include "tracefmt/run.h"

/* Lists those of the clusters that are keys of `unfinished`. */
void fp_draft_mbarriers(struct fp_drafting *drafting, const struct fp_run *run, const struct fp_map *unfinished,
                        struct fp_postmortem *postmortem);

#endif
