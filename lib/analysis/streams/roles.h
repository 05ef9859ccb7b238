/* Sorts out, from address ranges alone, which launches and copies of a concurrent region need an exact check against
 * one another. Internal to this folder. */
#ifndef FP_LIB_ANALYSIS_STREAMS_ROLES_H
#define FP_LIB_ANALYSIS_STREAMS_ROLES_H
#include "lib/analysis/schedule/prefiltered.h"
#include "lib/analysis/streams/collisions.h"
#include "lib/analysis/streams/region.h"

/* What the footprints say of a launch or a copy. */
enum fp_role {
    FP_SUSPECT = 1,      /* its hulls meet another's */
    FP_COMMUNICATES = 2, /* through strong accesses */
    FP_OVERLAPS = 4,     /* with another launch */
    FP_COLLIDES = 8,     /* a launch with a copy, or a copy that may do so with a launch */
};

struct fp_region_op {
    unsigned roles;
    struct fp_loaded_launch *loaded;    /* once it is needed in a block set */
    struct fp_prefiltered *prefiltered; /* if its own races are to be found anew */
};

struct fp_region_state {
    const struct fp_trace *trace;
    struct fp_host_order *order;
    struct fp_concurrent_region ops;
    struct fp_region_launch *launches;
    const struct fp_analysis_options *options;
    struct fp_region_op *members; /* for each operation, from the first of the region */
    struct fp_known_errors *known;
    fp_footprints footprints;
    fp_collisions collisions;
    struct fp_wordset candidates, collided;
    struct fp_collector found;
    struct fp_error *err;
};

static inline struct fp_region_op *fp_region_op_at(const struct fp_region_state *region, size_t op)
{
    return &region->members[op - region->ops.first];
}

static inline const struct fp_host_op *fp_op_at(const struct fp_region_state *region, size_t op)
{
    return &region->order->ops.at[op];
}

/* Sets `footprints` to the hulls that may conflict. Fails only if the trace is damaged, as does the next. */
bool fp_sift_hulls(struct fp_region_state *region);
/* From those, sets the members' roles, the collisions and the two sets of words. */
bool fp_assign_roles(struct fp_region_state *region);

#endif
