/* One finding for each pair of source lines that race. */
#ifndef FP_LIB_DESCRIBE_RACES_H
#define FP_LIB_DESCRIBE_RACES_H
#include "lib/describe/context.h"
#include "lib/describe/subject.h"

struct fp_finding {
    const struct fp_race *example;
    struct fp_context sides[2]; /* by file and line; a host copy is last */
    const struct fp_alloc *allocation;

    uint64_t count;
    uint32_t kinds;
    cJSON *fingerprint, *aliases, *kernels;
};

typedef FP_VEC(struct fp_finding) fp_findings;

/* The caller then fills in each one's contexts and allocation, and passes it to fp_describe_finding. */
fp_findings fp_fold_by_line(struct fp_subject *subject);
/* Takes over the finding's JSON. */
cJSON *fp_describe_finding(struct fp_subject *subject, const struct fp_finding *finding);

#endif
