/* Races between launches and host copies. */
#ifndef FP_LIB_ANALYSIS_STREAMS_COPIES_H
#define FP_LIB_ANALYSIS_STREAMS_COPIES_H
#include "lib/analysis/base/findings.h"
#include "lib/analysis/streams/claims.h"

/* Bytes on which a launch's site races with a copy. */
struct fp_collision {
    struct fp_range bytes;
    uint32_t op, site;
    size_t copy; /* its event */
    bool copy_writes;
};

typedef FP_VEC(struct fp_collision) fp_collisions;

/* From exact claims that are sifted. Sorted by operation, site and address. */
fp_collisions fp_find_collisions(const fp_claims *claims, struct fp_host_order *order);
/* Given all those of one launch. */
void fp_report_collisions(const struct fp_subject *subject, const struct fp_collision *collisions, size_t count,
                          struct fp_findings *findings);

#endif
