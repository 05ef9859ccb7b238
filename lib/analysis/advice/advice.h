/* The evidence for advice: which sites a launch uses, and what it needs of them. */
#ifndef FP_LIB_ANALYSIS_ADVICE_ADVICE_H
#define FP_LIB_ANALYSIS_ADVICE_ADVICE_H
#include "lib/analysis/base/collector.h"
#include "lib/analysis/schedule/prefiltered.h"

/* The memory that the host or another device may use, normalized. */
fp_ranges fp_outside_memory(const struct fp_trace *trace);

static inline bool fp_has_uses(unsigned contents)
{
    return contents & (FP_HAS_FENCE | FP_HAS_GLOBAL_STRONG | FP_HAS_UNSUPPORTED);
}

/* The launch's advisable and unsupported sites, ascending, each needing all the scope that it has. */
fp_uses fp_find_uses(const struct fp_loaded_launch *loaded);
/* Sorts uses that were summed over pieces of a launch, and counts the launch once for each line. */
void fp_order_uses(fp_uses *uses, const struct fp_site *sites);
bool fp_touches(const struct fp_loaded_launch *loaded, const fp_ranges *memory);

/* A launch's needs come from the first of these two if it has many clusters and that succeeds, else from the second.
 * The first reads only the fp_first_users, and the second needs fp_prefiltered_widen. */
bool fp_find_needs_on_few(const struct fp_loaded_launch *loaded, const fp_uses *uses, const fp_ranges *outside,
                          struct fp_collector *findings);
void fp_find_needs(struct fp_prefiltered *prefiltered, const fp_ranges *outside, bool has_races,
                   struct fp_collector *findings);
/* The blocks of the first two clusters that run each of the advisable sites, of which there are at most `sites`. */
fp_block_ranges fp_first_users(const struct fp_loaded_launch *loaded, size_t sites);

static inline bool fp_has_many_clusters(const struct fp_loaded_launch *loaded)
{
    enum { MANY_CLUSTERS = 64 };
    return loaded->cluster_count > MANY_CLUSTERS;
}

/* Holds each of the sites whose scope is `least` or wider at its scope, up to `most`, and at its order. */
void fp_pin(const struct fp_loaded_launch *loaded, const fp_uses *uses, enum fp_scope least, enum fp_scope most,
            enum fp_reason reason, struct fp_collector *findings);

/* Lowers `this_run` and `plain_reader`. It costs a replay for each line and scope. */
void fp_speculate(struct fp_prefiltered *prefiltered, fp_uses *uses);

#endif
