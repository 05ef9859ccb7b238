/* Where the warps of a launch stood when it died or its trace stopped. */
#ifndef FP_LIB_REPORT_DRAFT_POSTMORTEM_H
#define FP_LIB_REPORT_DRAFT_POSTMORTEM_H
#include "lib/report/draft/allocations.h"
#include "lib/report/draft/drafting.h"
#include "tracefmt/run.h"

/* Adds one to the draft. `live` stands at the launch. */
void fp_draft_postmortem(struct fp_drafting *drafting, const struct fp_run *run, const struct fp_allocations *live);

#endif
