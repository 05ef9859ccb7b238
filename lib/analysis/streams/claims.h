/* The ranges of global memory that launches and copies use, narrowed down to those on which they may race. */
#ifndef FP_LIB_ANALYSIS_STREAMS_CLAIMS_H
#define FP_LIB_ANALYSIS_STREAMS_CLAIMS_H
#include "lib/analysis/base/host_order.h"
#include "lib/analysis/base/subject.h"

struct fp_claim {
    struct fp_range bytes;
    uint32_t op;   /* index in the host order's `ops` */
    uint32_t site; /* or FP_HOST_COPY */
    bool writes;
};

typedef FP_VEC(struct fp_claim) fp_claims;

void fp_claim_copy(fp_claims *claims, const struct fp_copy *copy, uint32_t op);
/* One claim for each site: quick, and too wide. Their `op` is left 0. */
void fp_claim_hulls(fp_claims *claims, const struct fp_subject *subject);
/* Just the bytes that each site touches, of those in the normalized `wanted`. */
void fp_claim_exactly(fp_claims *claims, const struct fp_subject *subject, uint32_t op, const fp_ranges *wanted);

/* Drops claims that cannot conflict with one that may run beside them, and sorts the rest by their first byte. */
void fp_claims_sift(fp_claims *claims, struct fp_host_order *order);
/* For sorted claims: the end of the run from `first` in which each meets some earlier one. */
size_t fp_claims_run_end(const fp_claims *claims, size_t first);

#endif
