/* One finding for each pair of call paths that race, and for each path with faults of one kind. */
#ifndef FP_LIB_REPORT_DRAFT_FINDINGS_H
#define FP_LIB_REPORT_DRAFT_FINDINGS_H
#include "lib/report/draft/context.h"

/* A finding that still lacks what only the records can tell: its accesses' contexts, and its allocation. */
struct fp_open_finding {
    struct fp_finding *finding;
    struct fp_context sides[2]; /* as its accesses */
    /* Its example, which is one or the other. */
    const struct fp_race *race;
    const struct fp_fault *fault;
};

typedef FP_VEC(struct fp_open_finding) fp_open_findings;

/* Adds to the draft's findings, and to `open`. */
void fp_open_findings_of(struct fp_drafting *drafting, fp_open_findings *open);
/* Once it has its contexts: says which access came first, and puts the finding in words. */
void fp_close_finding(struct fp_drafting *drafting, const struct fp_open_finding *open);

#endif
