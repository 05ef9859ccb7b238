/* What a warp did around an access. */
#ifndef FP_LIB_DESCRIBE_CONTEXT_H
#define FP_LIB_DESCRIBE_CONTEXT_H
#include "lib/analysis/result.h"
#include "lib/describe/places.h"
#include "tracefmt/run.h"

struct fp_context {
    struct fp_access access;
    cJSON *description;
    uint32_t other_place; /* of the access that it races with */
    bool follows_other;   /* its own warp ran that line since the last block barrier */
    /* The access ran between these turns; 0 and UINT64_MAX where its warp has none on that side. */
    uint64_t after_turn, before_turn;
};

/* By launch, block, warp and position; for an array of pointers. */
int fp_context_compare(const void *left, const void *right);

/* Adds "epoch", "before" and "after" to each description. The contexts are sorted, and all are in `run`. */
void fp_add_contexts(struct fp_places *places, const struct fp_run *run, struct fp_context **contexts, size_t count);

#endif
