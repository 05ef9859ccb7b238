/* Turns one trace's result into a draft report, for lib/report to merge and finish. */
#ifndef FP_LIB_DESCRIBE_DRAFT_H
#define FP_LIB_DESCRIBE_DRAFT_H
#include "lib/analysis/analysis.h"
#include "lib/text/json.h"

struct fp_filters {
    enum fp_space space;  /* of the races to keep; NONE keeps all */
    const char *category; /* "race", "advice", or NULL for both */
};

/* `options` are those that gave `result`. Fails only if the trace is damaged. The caller ends *draft with
 * cJSON_Delete. */
bool fp_draft_report(const struct fp_trace *trace, const struct fp_analysis_options *options,
                     const struct fp_result *result, const struct fp_filters *filters, cJSON **draft,
                     struct fp_error *err);

#endif
