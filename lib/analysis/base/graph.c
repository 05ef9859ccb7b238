#include "lib/analysis/base/graph.h"

#include "lib/analysis/base/clocks.h"

enum { SHORT_SEARCH = 32, LONG_STEPS_FOR_EACH_NODE = 2 };

void fp_graph_grow(struct fp_graph *graph)
{
    if (graph->nodes.count > UINT32_MAX / 2)
        fp_out_of_memory();
    FP_RESERVE(graph->nodes, graph->nodes.count + 64);
    if (!graph->nodes.count)
        graph->nodes.at[graph->nodes.count++] = (struct fp_graph_node){0};
}

void fp_graph_free(struct fp_graph *graph)
{
    fp_clocks_free(graph->clocks);
    free(graph->nodes.at);
    free(graph->frontier.at);
    *graph = (struct fp_graph){0};
}

void fp_graph_abandon_searches(struct fp_graph *graph)
{
    *graph = (struct fp_graph){.nodes = graph->nodes, .search = graph->search};
}

static inline void push(struct fp_graph *graph, fp_node node)
{
    FP_PUSH(graph->frontier) = node;
    fp_node *heap = graph->frontier.at;
    size_t at = graph->frontier.count - 1;
    for (; at && heap[(at - 1) / 2] < node; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = node;
}

static inline fp_node pop(struct fp_graph *graph)
{
    fp_node *heap = graph->frontier.at, newest = heap[0];
    size_t count = --graph->frontier.count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= heap[count])
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return newest;
}

/* Takes `count` new search numbers, and returns the first. */
static uint32_t begin_search(struct fp_graph *graph, uint32_t count)
{
    if (graph->search > UINT32_MAX - count) {
        FP_EACH (node, graph->nodes)
            node->search = 0;
        graph->search = 0;
    }
    graph->frontier.count = 0;
    graph->target = 0;
    graph->search += count;
    return graph->search - count + 1;
}

static inline void come_to(struct fp_graph *graph, fp_node node)
{
    if (node && graph->nodes.at[node].search != graph->search) {
        graph->nodes.at[node].search = graph->search;
        push(graph, node);
    }
}

/* Whether it has a clock, or one join would give it one. */
static inline bool is_near_clocks(const struct fp_graph *graph, fp_node node)
{
    const fp_node *parents = graph->nodes.at[node].parents;
    return fp_clocks_built(graph->clocks, node) ||
           (fp_clocks_built(graph->clocks, parents[0]) && (!parents[1] || fp_clocks_built(graph->clocks, parents[1])));
}

/* A flag that was set long ago is a parent of its reader's clock, but the search would reach it only after all that is
 * newer. */
static inline bool is_close_ancestor(const struct fp_graph *graph, fp_node from, fp_node to)
{
    const struct fp_graph_node *nodes = graph->nodes.at;
    const fp_node *parents = nodes[to].parents;
    return parents[0] == from || parents[1] == from ||
           (parents[0] > from && (nodes[parents[0]].parents[0] == from || nodes[parents[0]].parents[1] == from)) ||
           (parents[1] > from && (nodes[parents[1]].parents[0] == from || nodes[parents[1]].parents[1] == from));
}

bool fp_graph_reaches(struct fp_graph *graph, fp_node from, fp_node to)
{
    if (!from || from >= to)
        return from && from == to;
    if (is_close_ancestor(graph, from, to))
        return true;
    if (graph->clocks && is_near_clocks(graph, to))
        return fp_clocks_reach(&graph->clocks, graph, from, to);
    if (graph->target != to) {
        begin_search(graph, 1);
        graph->target = to;
        come_to(graph, to);
    }
    const struct fp_graph_node *nodes = graph->nodes.at;
    unsigned free_steps = SHORT_SEARCH - graph->impatience;
    graph->impatience -= graph->impatience > 0;
    for (unsigned steps = 0; nodes[from].search != graph->search; steps++) {
        if (!graph->frontier.count || graph->frontier.at[0] < from)
            return false;
        if (steps >= free_steps && ++graph->long_search_steps > LONG_STEPS_FOR_EACH_NODE * graph->nodes.count) {
            graph->impatience = SHORT_SEARCH - free_steps / 2;
            return fp_clocks_reach(&graph->clocks, graph, from, to);
        }
        fp_node node = pop(graph);
        come_to(graph, nodes[node].parents[0]);
        come_to(graph, nodes[node].parents[1]);
    }
    return true;
}

/* The search numbers base + 1, + 2 and + 3 mark what reaches a, b and both. */
static void mark_side(struct fp_graph *graph, fp_node node, uint32_t base, uint32_t sides)
{
    uint32_t *search = &graph->nodes.at[node].search;
    if (node && *search <= base)
        push(graph, node);
    *search = base + (sides | (*search > base ? *search - base : 0));
}

fp_node fp_graph_common(struct fp_graph *graph, fp_node a, fp_node b, size_t steps)
{
    if (!a || !b)
        return 0;
    uint32_t base = begin_search(graph, 3) - 1;
    mark_side(graph, a, base, 1);
    mark_side(graph, b, base, 2);
    while (steps-- && graph->frontier.count) {
        fp_node node = pop(graph);
        uint32_t sides = graph->nodes.at[node].search - base;
        if (sides == 3)
            return node;
        mark_side(graph, graph->nodes.at[node].parents[0], base, sides);
        mark_side(graph, graph->nodes.at[node].parents[1], base, sides);
    }
    return 0;
}
