/* Compares two reports: see docs/regressions.md. */
#ifndef FP_LIB_REPORT_DIFF_H
#define FP_LIB_REPORT_DIFF_H
#include "lib/report/terms.h"

/* Gives each finding of `report` a "baseline" of "new" or "unchanged". One that has come to reach `threshold` is new.
 */
void fp_mark_baseline(cJSON *report, const cJSON *baseline, enum fp_severity threshold);

/* Moves the findings of both reports into a new document, which the caller ends with cJSON_Delete. */
cJSON *fp_report_diff(cJSON *old, cJSON *new, enum fp_severity threshold);

#endif
