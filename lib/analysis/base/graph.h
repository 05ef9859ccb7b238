/* What precedes what, as a graph in which each node follows at most two older ones.
 *
 * A node stands for a vector clock: all that can reach it. Making one costs the same however many threads it knows
 * of. Most questions are settled by a short search; real clocks are built only once searches have grown costly. */
#ifndef FP_LIB_ANALYSIS_BASE_GRAPH_H
#define FP_LIB_ANALYSIS_BASE_GRAPH_H
#include "lib/support/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* 0 is no node: the clock that knows nothing. */
typedef uint32_t fp_node;

struct fp_graph_node {
    fp_node parents[2];
    uint32_t search; /* the last search that came to it */
};

/* All zeros is an empty one. */
struct fp_graph {
    FP_VEC(struct fp_graph_node) nodes;
    /* The search backwards from `target`, kept so that the next question about that node goes on from it. */
    fp_node target;
    uint32_t search;
    FP_VEC(fp_node) frontier; /* a heap, newest first */
    uint64_t long_search_steps;
    unsigned impatience; /* shortens searches while they keep ending in clocks anyway */
    struct fp_clocks *clocks;
};

void fp_graph_grow(struct fp_graph *graph);
void fp_graph_free(struct fp_graph *graph);
/* Makes it usable again after an attempt (lib/support/attempt.h) that asked questions of it was given up. */
void fp_graph_abandon_searches(struct fp_graph *graph);

/* A new node after both. */
static inline fp_node fp_graph_add(struct fp_graph *graph, fp_node a, fp_node b)
{
    if (graph->nodes.count == graph->nodes.capacity)
        fp_graph_grow(graph);
    graph->nodes.at[graph->nodes.count] = (struct fp_graph_node){{a, b}, 0};
    return (fp_node)graph->nodes.count++;
}

/* A node that knows just what the two do: maybe one of them. */
static inline fp_node fp_graph_join(struct fp_graph *graph, fp_node a, fp_node b)
{
    /* A thread that reads one flag again gets what it had, a few steps on. */
    enum { STEPS_BACK = 4 };
    fp_node older = FP_MIN(a, b), newer = FP_MAX(a, b), at = newer;
    for (unsigned steps = 0; older && at > older && steps < STEPS_BACK; steps++)
        at = graph->nodes.at[at].parents[graph->nodes.at[at].parents[1] == older];
    return !older || at == older ? newer : fp_graph_add(graph, a, b);
}

/* Whether `to` is `from` or follows it. */
bool fp_graph_reaches(struct fp_graph *graph, fp_node from, fp_node to);
/* The newest node that reaches both, or 0 if none is found within `steps`. */
fp_node fp_graph_common(struct fp_graph *graph, fp_node a, fp_node b, size_t steps);

#endif
