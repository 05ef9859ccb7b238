/* Turns one trace's result into a draft report, to be added to a pool and finished. */
#ifndef FP_LIB_REPORT_DRAFT_DRAFT_H
#define FP_LIB_REPORT_DRAFT_DRAFT_H
#include "lib/analysis/analysis.h"
#include "lib/report/report.h"

/* Each of these fails only if the trace is damaged. The caller ends *draft with fp_report_free, even after a failure.
 * The draft does not refer to the trace. */

/* `options` are those that gave `result`. */
bool fp_draft_report(const struct fp_trace *trace, const struct fp_analysis_options *options,
                     const struct fp_result *result, const struct fp_filters *filters, struct fp_report *draft,
                     struct fp_error *err);
/* Without analyzing the trace, gives a draft whose `unchecked` says what went unrecorded. */
bool fp_draft_inventory(const struct fp_trace *trace, struct fp_report *draft, struct fp_error *err);
/* The `id` of its draft's trace. `skip` is as in the options. The caller frees it. */
char *fp_trace_id(const struct fp_trace *trace, const bool *skip);

/* Marks each site that a race or fault with this fingerprint, or its start, could be about. Those are few. */
void fp_mark_sites_of_fingerprint(const struct fp_trace *trace, const char *fingerprint, bool *marked);

#endif
