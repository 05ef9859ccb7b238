/* What matters of one launch for programmatic dependencies: what it may access before its griddepcontrol.wait, and what
 * it may still access after it has let its dependents start. */
#ifndef FP_LIB_ANALYSIS_STREAMS_EARLY_H
#define FP_LIB_ANALYSIS_STREAMS_EARLY_H
#include "lib/analysis/base/loaded_launch.h"

/* The hull of one global site. */
struct fp_site_overlap {
    uint32_t site;
    bool writes;
    struct fp_range early; /* of accesses that no wait precedes in their own thread or through a block barrier */
    struct fp_range late;  /* of accesses that a dependent which has not waited may race with */
};

struct fp_overlap_summary {
    FP_VEC(struct fp_site_overlap) sites;
    bool triggers_before_wait; /* its dependents may start while its own prerequisites still run */
};

/* The position from which a block's reads may still be running when its dependents start. Those before it are put
 * before its first trigger by a block barrier, and a block with no trigger lets its dependents start only by exiting.
 * Writes have no such position: only griddepcontrol.wait makes them visible. */
uint64_t fp_late_reads_from(const struct fp_loaded_launch *loaded, const struct fp_block *block);

/* The caller frees sites.at. */
struct fp_overlap_summary fp_summarize_overlap(const struct fp_loaded_launch *loaded);

#endif
