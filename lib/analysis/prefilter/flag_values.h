/* What the writes to each flag hand on, and which of it a read is sure to get. This is a part of the rule in
 * order/reads_from.c. Internal to handovers.c. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_FLAG_VALUES_H
#define FP_LIB_ANALYSIS_PREFILTER_FLAG_VALUES_H
#include "lib/analysis/base/graph.h"
#include "lib/analysis/base/pages.h"

/* Order by release and acquire, and the forced order of two fence.sc. */
struct fp_channels {
    fp_node plain, sc;
};

/* All zeros is empty. */
struct fp_flag_values {
    struct fp_pages newest; /* for each flag, its newest write in `writes` */
    FP_VEC(struct fp_flag_write) writes;
};

/* `value` is NULL for a write whose value is computed, such as an addition. */
void fp_write_flag_value(struct fp_flag_values *flags, struct fp_graph *graph, uint64_t address, uint32_t size,
                         const uint64_t *value, struct fp_channels released);
/* `value` is NULL if the lanes that read got different ones. */
struct fp_channels fp_read_flag_value(const struct fp_flag_values *flags, uint64_t address, uint32_t size,
                                      const uint64_t *value);
void fp_flag_values_free(struct fp_flag_values *flags);

#endif
