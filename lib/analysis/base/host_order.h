/* The order of launches and copies, from streams, events and the host's waits. */
#ifndef FP_LIB_ANALYSIS_BASE_HOST_ORDER_H
#define FP_LIB_ANALYSIS_BASE_HOST_ORDER_H
#include "lib/analysis/base/graph.h"
#include "tracefmt/trace.h"

/* A launch or a copy. */
struct fp_host_op {
    size_t event;
    uint32_t launch;         /* FP_NO_LAUNCH for a copy */
    uint32_t stream, device; /* streams are numbered from 0 */
};

/* A concurrent region: a range of `ops` that may overlap in time. The host waited for all that came before it, so
 * nothing in one region can race with anything in another. */
struct fp_concurrent_region {
    size_t first, end;
};

/* A programmatic dependency: `launch` may start while `prerequisite` still runs. Apart from the check of these pairs,
 * the launch counts as following it. */
struct fp_dependency {
    uint32_t launch, prerequisite;
    fp_node start; /* follows all that has ended before `launch` starts */
};

/* A stream-ordered free, and the range of `ops` before it that the host has not waited for. */
struct fp_ordered_free {
    size_t event, first_op, end_op;
};

struct fp_host_order {
    struct fp_graph graph;
    fp_node *nodes; /* for each event of the trace */
    FP_VEC(struct fp_host_op) ops;
    FP_VEC(struct fp_concurrent_region) regions; /* those with more than one stream */
    FP_VEC(struct fp_dependency) dependencies;   /* ascending by launch */
    FP_VEC(struct fp_ordered_free) frees;        /* those that another stream's work may overlap */
    size_t last_region;                          /* the first of the `ops` that the host never waits for */
};

void fp_host_order_init(struct fp_host_order *order, const struct fp_trace *trace);
void fp_host_order_free(struct fp_host_order *order);

/* Whether one of two operations, named by their events, precedes the other. One thread at a time. */
static inline bool fp_host_ordered(struct fp_host_order *order, size_t a, size_t b)
{
    return fp_graph_reaches(&order->graph, order->nodes[FP_MIN(a, b)], order->nodes[FP_MAX(a, b)]);
}

#endif
