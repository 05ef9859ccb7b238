/* What a warp did around an access. */
#ifndef FP_LIB_REPORT_DRAFT_CONTEXT_H
#define FP_LIB_REPORT_DRAFT_CONTEXT_H
#include "lib/report/draft/drafting.h"
#include "tracefmt/run.h"

struct fp_context {
    struct fp_access access;
    struct fp_execution *execution;
    uint32_t other_line; /* of the access that it races with */
    bool follows_other;  /* its own warp ran that line since the last block barrier */
    /* The access ran between the records with these sequence numbers; 0 and UINT64_MAX where its warp has none on that
     * side. */
    uint64_t after_sequence, before_sequence;
};

/* By launch, block, warp and position; for an array of pointers. */
int fp_context_compare(const void *left, const void *right);

/* Gives each execution its `epoch`, `before` and `after`. The contexts are sorted, and all are in `run`. */
void fp_add_contexts(struct fp_drafting *drafting, const struct fp_run *run, struct fp_context **contexts,
                     size_t count);

#endif
