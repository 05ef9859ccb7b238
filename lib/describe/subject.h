/* What the parts of lib/describe share. */
#ifndef FP_LIB_DESCRIBE_SUBJECT_H
#define FP_LIB_DESCRIBE_SUBJECT_H
#include "lib/describe/draft.h"
#include "lib/describe/places.h"
#include "lib/report/terms.h"

struct fp_subject {
    const struct fp_trace *trace;
    const struct fp_analysis_options *options;
    const struct fp_result *result;
    const struct fp_filters *filters;
    struct fp_places places;
};

/* Whether the filters let it through. */
bool fp_race_wanted(const struct fp_subject *subject, const struct fp_race *race);

/* These add to the draft what their names say. */
void fp_describe_coverage(struct fp_subject *subject, cJSON *draft); /* "unchecked", "kernels" and "traces" */
void fp_describe_evidence(struct fp_subject *subject, cJSON *draft);

/* Whether some launch of the trace, in any shard, may have run code that the trace does not show. */
bool fp_has_unseen_work(const struct fp_subject *subject);

#endif
