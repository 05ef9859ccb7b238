/* A report is a JSON document: see docs/reports.md. Each trace gives a draft (lib/describe), and every finished
 * report is the merge of one or more drafts or finished reports. So shards cannot add up to anything but the whole. */
#ifndef FP_LIB_REPORT_REPORT_H
#define FP_LIB_REPORT_REPORT_H
#include "lib/report/terms.h"
#include "lib/support/error.h"

/* Reads a saved report from a file or "-". The caller ends *report with cJSON_Delete. */
bool fp_report_load(const char *path, cJSON **report, struct fp_error *err);

/* All zeros is an empty one. */
struct fp_merger {
    cJSON *pool; /* every section of every input, end to end */
    size_t inputs;
};

/* Takes over `report`, even if it fails. `name` is for messages. */
bool fp_merger_add(struct fp_merger *merger, cJSON *report, const char *name, struct fp_error *err);
/* Empties the merger, which has had an input. The result still needs fp_report_suppress, then fp_report_summarize. */
cJSON *fp_merger_finish(struct fp_merger *merger);
void fp_merger_free(struct fp_merger *merger);

void fp_report_summarize(cJSON *report);

/* Whether nothing went unchecked. */
bool fp_report_complete(const cJSON *report);
/* Whether it has only some of a trace's shards. */
bool fp_report_is_sharded(const cJSON *report);
/* Whether a finding, not marked as in the baseline, is as bad as `threshold`. None is as bad as FP_SEVERITIES. */
bool fp_findings_reach(const cJSON *findings, enum fp_severity threshold);
bool fp_severity_reaches(enum fp_severity severity, enum fp_severity threshold);

#endif
