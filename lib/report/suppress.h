/* Suppressions: see docs/regressions.md. A report carries its rules as JSON, so that a merge can apply them again. */
#ifndef FP_LIB_REPORT_SUPPRESS_H
#define FP_LIB_REPORT_SUPPRESS_H
#include "lib/support/error.h"
#include "lib/text/json.h"

/* Appends the rules in a file's text to the array `rules`. `path` is for messages. */
bool fp_suppressions_parse(const char *path, const char *text, size_t size, cJSON *rules, struct fp_error *err);
bool fp_suppressions_load(const char *path, cJSON *rules, struct fp_error *err);

/* Moves what the report's "suppressions" match from its "findings" to its "suppressed", and counts each rule's uses. */
bool fp_report_suppress(cJSON *report, struct fp_error *err);

#endif
