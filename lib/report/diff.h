/* Compares two reports: see docs/regressions.md. */
#ifndef FP_LIB_REPORT_DIFF_H
#define FP_LIB_REPORT_DIFF_H
#include "lib/report/report.h"

enum fp_change { FP_NEW_FINDINGS, FP_FIXED, FP_UNCHANGED, FP_UNVERIFIED, FP_CHANGES };
extern const char *const fp_change_names[FP_CHANGES];

/* It borrows from both reports. */
struct fp_diff {
    fp_finding_list findings[FP_CHANGES];
    const struct fp_report *new;
    enum fp_verdict verdict;
};

/* Marks each finding of `report` as new or unchanged. One that has come to reach `threshold` is new.
 * The report borrows from the baseline. */
void fp_mark_baseline(struct fp_report *report, const struct fp_report *baseline, enum fp_severity threshold);

/* The caller ends the result with fp_diff_free. */
struct fp_diff fp_report_diff(struct fp_report *old, struct fp_report *new, enum fp_severity threshold);
void fp_diff_free(struct fp_diff *diff);

#endif
