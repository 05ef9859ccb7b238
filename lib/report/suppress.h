/* Suppressions: see docs/regressions.md. A report carries its rules as text, so that a merge can apply them again. */
#ifndef FP_LIB_REPORT_SUPPRESS_H
#define FP_LIB_REPORT_SUPPRESS_H
#include "lib/report/report.h"

/* These add the rules in a file, or in its text, to the `suppressions` of `rules`. */
bool fp_suppressions_load(const char *path, struct fp_report *rules, struct fp_error *err);
bool fp_suppressions_parse(const char *path, const char *text, size_t size, struct fp_report *rules,
                           struct fp_error *err);
/* Gives `report` the suppressions of `rules` in place of its own, and ends `rules`. */
void fp_replace_suppressions(struct fp_report *report, struct fp_report *rules);

/* Moves what the report's `suppressions` match from its `findings` to its `suppressed`, and counts each rule's uses. */
bool fp_report_suppress(struct fp_report *report, struct fp_error *err);

#endif
