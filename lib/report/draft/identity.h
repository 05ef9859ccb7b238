/* Gives a finding its fingerprints: see docs/regressions.md. */
#ifndef FP_LIB_REPORT_DRAFT_IDENTITY_H
#define FP_LIB_REPORT_DRAFT_IDENTITY_H
#include "lib/report/draft/drafting.h"

/* The accesses of a race or a fault, in the order of its finding. A fault may have only the first. */
struct fp_sides {
    const struct fp_access *at[2];
    size_t count;
};

/* Equal for the races, or the faults of one kind, that make one finding. */
struct fp_finding_key {
    uint64_t kind, paths[2], kernels[2];
};

/* `kind` is the finding's. All kinds of race count as one. */
struct fp_finding_key fp_finding_key(struct fp_drafting *drafting, unsigned kind, const struct fp_sides *sides);
struct fp_identity fp_draft_identity(struct fp_drafting *drafting, unsigned kind, const struct fp_sides *sides);
/* Adds the aliases that one more race or fault of the finding brings. */
void fp_extend_identity(struct fp_drafting *drafting, struct fp_identity *identity, const struct fp_sides *sides);

#endif
