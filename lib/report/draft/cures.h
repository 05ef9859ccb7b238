/* Asks the analysis for the edits that cure a race, and restates them in terms of the source. */
#ifndef FP_LIB_REPORT_DRAFT_CURES_H
#define FP_LIB_REPORT_DRAFT_CURES_H
#include "lib/report/draft/drafting.h"

/* Gives the finding, whose example is `race`, its `cure` if one is found, and its message and fix. */
void fp_draft_cure(struct fp_drafting *drafting, const struct fp_race *race, struct fp_finding *finding);
/* Whether both accesses are stores that always write one and the same value. */
bool fp_stores_same_value(const struct fp_trace *trace, const struct fp_race *race);

#endif
