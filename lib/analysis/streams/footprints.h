/* The footprints of launches and copies: the ranges of global memory that they use, narrowed down to those on which
 * they may race. */
#ifndef FP_LIB_ANALYSIS_STREAMS_FOOTPRINTS_H
#define FP_LIB_ANALYSIS_STREAMS_FOOTPRINTS_H
#include "lib/analysis/base/host_order.h"
#include "lib/analysis/base/known_errors.h"
#include "lib/analysis/base/loaded_launch.h"

struct fp_footprint_range {
    struct fp_range bytes;
    uint32_t op;   /* index in the host order's `ops` */
    uint32_t site; /* or FP_HOST_COPY */
    bool writes;
};

typedef FP_VEC(struct fp_footprint_range) fp_footprints;

void fp_add_copy_footprints(fp_footprints *footprints, const struct fp_copy *copy, uint32_t op);
/* One footprint for each site: quick, and too wide. Their `op` is left 0. */
void fp_add_hull_footprints(fp_footprints *footprints, const struct fp_loaded_launch *loaded);
/* Just the bytes that each site touches, of those in the normalized `wanted`. */
void fp_add_exact_footprints(fp_footprints *footprints, const struct fp_loaded_launch *loaded, uint32_t op,
                             const fp_ranges *wanted);
/* The same two for a launch that is not loaded. They fail only if the trace is damaged. */
bool fp_read_hull_footprints(fp_footprints *footprints, const struct fp_trace *trace, uint32_t launch,
                             struct fp_error *err);
bool fp_read_exact_footprints(fp_footprints *footprints, const struct fp_trace *trace, uint32_t launch, uint32_t op,
                              const fp_ranges *wanted, struct fp_error *err);

/* Drops footprints that cannot conflict with one that may run beside them, other than in a known error, and sorts the
 * rest by their first byte. */
void fp_footprints_sift(fp_footprints *footprints, struct fp_host_order *order, const struct fp_known_errors *known);
/* For sorted footprints: the end of the run from `first` in which each meets some earlier one. */
size_t fp_footprints_run_end(const fp_footprints *footprints, size_t first);

#endif
