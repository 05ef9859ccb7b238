/* The part that each launch and copy of an era plays, as far as their address ranges tell. Internal to this folder. */
#ifndef FP_LIB_ANALYSIS_STREAMS_CAST_H
#define FP_LIB_ANALYSIS_STREAMS_CAST_H
#include "lib/analysis/scene/stage.h"
#include "lib/analysis/streams/collisions.h"
#include "lib/analysis/streams/era.h"

/* What the claims say of a launch or a copy. */
enum fp_role {
    FP_SUSPECT = 1,      /* its hulls meet another's */
    FP_COMMUNICATES = 2, /* through strong accesses */
    FP_CONTESTS = 4,     /* with another launch */
    FP_COLLIDES = 8,     /* a launch with a copy, or a copy that may do so with a launch */
};

struct fp_member {
    unsigned roles;
    struct fp_subject *subject; /* once it is needed in a scene */
    struct fp_stage *stage;     /* if its own races are to be found anew */
};

struct fp_cast {
    const struct fp_trace *trace;
    struct fp_host_order *order;
    struct fp_era ops;
    struct fp_era_launch *launches;
    const struct fp_analysis_options *options;
    struct fp_member *members; /* for each operation, from the first of the era */
    fp_claims claims;
    fp_collisions collisions;
    struct fp_wordset contested, collided;
    struct fp_findings found;
    struct fp_error *err;
};

static inline struct fp_member *fp_member_at(const struct fp_cast *era, size_t op)
{
    return &era->members[op - era->ops.first];
}

static inline const struct fp_host_op *fp_op_at(const struct fp_cast *era, size_t op)
{
    return &era->order->ops.at[op];
}

/* Sets the members' roles, the collisions and the two sets of words. Fails only if the trace is damaged. */
bool fp_assign_roles(struct fp_cast *era);

#endif
