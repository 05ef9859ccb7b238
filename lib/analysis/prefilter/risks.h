/* The first sieve: which sites could take part in a finding at all, judging by the hulls of their addresses. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_RISKS_H
#define FP_LIB_ANALYSIS_PREFILTER_RISKS_H
#include "lib/analysis/base/known_errors.h"
#include "lib/analysis/base/loaded_launch.h"

/* What the later sieves must know of a site. 0 is a harmless one. */
enum fp_risk {
    FP_RISKY = 1 << 0,
    FP_RISK_WRITES = 1 << 1,
    /* Strong at the device's scope, and morally strong with each other such site that it may meet. The first of these
     * two never race with one another. */
    FP_RISK_ATOMIC = 1 << 2,
    FP_RISK_VOLATILE = 1 << 3,
    FP_RISK_POLLS = 1 << 4,
    /* Order does not clear its conflicts: a copy, or a load through the tensormap proxy. */
    FP_RISK_STRAY = 1 << 5,
    /* A load through the read-only cache. Order clears its conflicts with later writes, and not with earlier ones. */
    FP_RISK_READONLY = 1 << 6,
};

struct fp_risks {
    struct fp_map of_site;
    unsigned all;   /* of every site together */
    unsigned shift; /* the sieves work in words of 2^shift bytes */
    bool dense;     /* as in fp_wordset */
};

/* Of global memory. This needs only the launch's `global_sites`. `known` may be NULL. */
struct fp_risks fp_find_risks(const struct fp_loaded_launch *launch, const struct fp_known_errors *known);
bool fp_same_risks(const struct fp_risks *a, const struct fp_risks *b);
/* One for each of the `global_sites` of a launch or a piece of it. The caller frees them. */
uint8_t *fp_risks_in(const struct fp_risks *risks, const struct fp_loaded_launch *loaded);

/* For each site of the trace, whether each conflict that it may have in the launch's shared memory is a known error.
 * NULL if no error is known there. The caller frees it. */
bool *fp_find_harmless_shared_sites(const struct fp_loaded_launch *loaded, const struct fp_known_errors *known);

#endif
