/* The allocations that are live at a point among a trace's events. */
#ifndef FP_LIB_REPORT_DRAFT_ALLOCATIONS_H
#define FP_LIB_REPORT_DRAFT_ALLOCATIONS_H
#include "lib/report/store.h"
#include "tracefmt/trace.h"

/* Set `trace` and zero the rest. */
struct fp_allocations {
    const struct fp_trace *trace;
    size_t next_event;
    void *tree;
    bool any; /* the trace has shown an allocation, so it can be taken to record them */
};

/* Moves to just before an event. It never moves back. */
void fp_allocations_advance(struct fp_allocations *live, size_t event);
/* The one that holds `address`, or NULL. */
const struct fp_alloc *fp_allocation_at(const struct fp_allocations *live, uint64_t address);
/* A shared copy in `store` of the one that holds `address`, or NULL. */
const struct fp_alloc *fp_store_allocation_at(struct fp_store *store, const struct fp_allocations *live,
                                              uint64_t address);
void fp_allocations_free(struct fp_allocations *live);

#endif
