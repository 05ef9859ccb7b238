/* Finds the items of a report that a user names: by a fingerprint, by its start, or as FILE:LINE. */
#ifndef FP_LIB_REPORT_QUERY_H
#define FP_LIB_REPORT_QUERY_H
#include "lib/report/report.h"
#include "tracefmt/trace.h"

struct fp_query {
    const char *text;
    size_t file_length; /* of FILE in `text`; 0 for a fingerprint */
    uint32_t line;
};

/* Borrows `text`. */
struct fp_query fp_parse_query(const char *text);

struct fp_report_item {
    const struct fp_identity *identity;
    /* One of these two is set. */
    const struct fp_finding *finding;
    const struct fp_kept *kept;
};

typedef FP_VEC(struct fp_report_item) fp_report_items;

/* A line names all that pass through it. A fingerprint names its exact matches; failing that, those that start with it;
 * failing that, those that have it as an alias. The caller frees `at`. */
fp_report_items fp_query_report(const struct fp_query *query, const struct fp_report *report);

/* For each of the trace's kernels, whether it may have a race or fault that the query names; the caller frees it. NULL
 * if the query may be about advice, which depends on every launch. */
bool *fp_kernels_for_query(const struct fp_query *query, const struct fp_trace *trace);

#endif
