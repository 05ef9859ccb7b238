/* How each of a report's lists is folded and sorted. */
#ifndef FP_LIB_REPORT_SECTIONS_H
#define FP_LIB_REPORT_SECTIONS_H
#include "lib/report/report.h"

/* There is no advice among them yet. */
void fp_fold_findings(struct fp_report *report);
void fp_fold_unchecked(struct fp_report *report);
void fp_sort_postmortems(struct fp_report *report);
void fp_fold_kernels(struct fp_report *report);
/* A trace that has all of its shards stops being sharded. */
void fp_fold_traces(struct fp_report *report);
void fp_fold_evidence(struct fp_report *report);

#endif
