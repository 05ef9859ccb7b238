#include "lib/tracer/preload/graph.h"

#include "lib/tracer/preload/streams.h"

#include <stdlib.h>

#define NO_EDGE SIZE_MAX

/* One graph as the driver lists it. Edges are chained by the node that they leave, and by the one that they reach. */
struct listing {
    size_t node_count, edge_count;
    CUgraphNode *handles, *from, *to;
    CUgraphEdgeData *data;
    struct fp_node_name *names;
    struct listed_node {
        size_t leaving, reaching, waiting;
        size_t last;  /* the plan's node with which it ends */
        bool awaited; /* to its end, by another node */
    } * nodes;
    struct listed_edge {
        size_t from, to, next_leaving, next_reaching;
    } * edges;
    size_t *ready;
};

int fp_compare_node_names(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const struct fp_node_name *)a)->handle;
    uintptr_t second = (uintptr_t)((const struct fp_node_name *)b)->handle;
    return (first > second) - (first < second);
}

static CUresult get_edges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data, size_t *count)
{
    return fp_driver.cuGraphGetEdges_v2 ? fp_driver.cuGraphGetEdges_v2(graph, from, to, data, count)
                                        : FP_CU(cuGraphGetEdges, graph, from, to, count);
}

#define ALLOCATE(array, count) ((array) = calloc((count) + 1, sizeof(__typeof__(*(array)))))

static bool fetch(CUgraph graph, struct listing *l)
{
    if (FP_CU(cuGraphGetNodes, graph, NULL, &l->node_count) || get_edges(graph, NULL, NULL, NULL, &l->edge_count))
        return false;
    return ALLOCATE(l->handles, l->node_count) && ALLOCATE(l->names, l->node_count) &&
           ALLOCATE(l->nodes, l->node_count) && ALLOCATE(l->ready, l->node_count) && ALLOCATE(l->from, l->edge_count) &&
           ALLOCATE(l->to, l->edge_count) && ALLOCATE(l->data, l->edge_count) && ALLOCATE(l->edges, l->edge_count) &&
           (!l->node_count || !FP_CU(cuGraphGetNodes, graph, l->handles, &l->node_count)) &&
           (!l->edge_count || !get_edges(graph, l->from, l->to, l->data, &l->edge_count));
}

static bool chain_edges(struct listing *l)
{
    for (size_t i = 0; i < l->node_count; i++) {
        l->names[i] = (struct fp_node_name){l->handles[i], i};
        l->nodes[i].leaving = l->nodes[i].reaching = NO_EDGE;
    }
    qsort(l->names, l->node_count, sizeof *l->names, fp_compare_node_names);
    for (size_t i = l->edge_count; i--;) {
        const struct fp_node_name *from =
            bsearch(&l->from[i], l->names, l->node_count, sizeof *from, fp_compare_node_names);
        const struct fp_node_name *to = bsearch(&l->to[i], l->names, l->node_count, sizeof *to, fp_compare_node_names);
        if (!from || !to)
            return false;
        l->edges[i] =
            (struct listed_edge){from->index, to->index, l->nodes[from->index].leaving, l->nodes[to->index].reaching};
        l->nodes[from->index].leaving = l->nodes[to->index].reaching = i;
        l->nodes[to->index].waiting++;
    }
    return true;
}

/* Arrays double whenever their count is a power of two. */
static bool grow(struct fp_graph_plan *plan, void *array, size_t count, size_t size)
{
    void **at = array, *longer = count & (count - 1) ? *at : realloc(*at, (count ? 2 * count : 1) * size);
    if (longer)
        *at = longer;
    plan->failed |= !longer;
    return !plan->failed;
}

/* For the next node to be added. */
static void add_edge(struct fp_graph_plan *plan, size_t from, enum fp_port port)
{
    if (grow(plan, &plan->edges, plan->edge_count, sizeof *plan->edges))
        plan->edges[plan->edge_count++] = (struct fp_edge){from, port};
}

/* A node takes over the stream of one that it waits for, if that is still free. The first and the last are on the
 * stream of the launch. */
static size_t add_node(struct fp_graph_plan *plan, struct fp_node node, bool outermost)
{
    if (!grow(plan, &plan->nodes, plan->node_count, sizeof *plan->nodes))
        return 0;
    const struct fp_node *before = plan->node_count ? &plan->nodes[plan->node_count - 1] : NULL;
    node.first_edge = before ? before->first_edge + before->edge_count : 0;
    node.edge_count = plan->edge_count - node.first_edge;
    node.stream = FP_NO_STREAM;
    bool has_stream = outermost;
    for (size_t i = node.first_edge; i < plan->edge_count && !has_stream; i++) {
        struct fp_node *earlier = &plan->nodes[plan->edges[i].from];
        enum fp_port port = plan->edges[i].port;
        if (port == FP_PORT_START || (port == FP_PORT_TRIGGER && node.edge_count > 1))
            continue;
        has_stream = !earlier->continued;
        node.dependent = has_stream && port == FP_PORT_TRIGGER;
        earlier->continued = true;
        node.stream = earlier->stream;
    }
    if (!has_stream)
        node.stream = fp_new_stream(fp_device_of(NULL), false, false);
    for (size_t i = node.first_edge; i < plan->edge_count; i++)
        if (plan->nodes[plan->edges[i].from].stream != node.stream)
            plan->nodes[plan->edges[i].from].signals |= 1U << plan->edges[i].port;
    plan->nodes[plan->node_count] = node;
    return plan->node_count++;
}

static size_t add_graph(struct fp_graph_plan *plan, CUgraph graph, size_t start);

static void add_listed(struct fp_graph_plan *plan, struct listing *l, size_t index, size_t start)
{
    struct listed_node *listed = &l->nodes[index];
    unsigned type = 0;
    struct fp_node node = {.handle = l->handles[index]};
    node.type = FP_CU(cuGraphNodeGetType, node.handle, &type) ? FP_NODE_UNKNOWN : (int)type;
    if (listed->reaching == NO_EDGE)
        add_edge(plan, start, FP_PORT_END);
    for (size_t edge = listed->reaching; edge != NO_EDGE; edge = l->edges[edge].next_reaching) {
        enum fp_port port = l->data[edge].type        ? FP_PORT_TRIGGER
                            : l->data[edge].from_port ? FP_PORT_START
                                                      : FP_PORT_END;
        add_edge(plan, l->nodes[l->edges[edge].from].last, port);
        l->nodes[l->edges[edge].from].awaited |= port == FP_PORT_END;
    }
    listed->last = add_node(plan, node, false);
    CUgraph child = NULL;
    if (node.type == CU_GRAPH_NODE_TYPE_GRAPH &&
        !(plan->failed |= FP_CU(cuGraphChildGraphNodeGetGraph, node.handle, &child)))
        listed->last = add_graph(plan, child, listed->last);
}

static void add_in_order(struct fp_graph_plan *plan, struct listing *l, size_t start)
{
    size_t count = 0;
    for (size_t i = 0; i < l->node_count; i++)
        if (!l->nodes[i].waiting)
            l->ready[count++] = i;
    for (size_t done = 0; done < count && !plan->failed; done++) {
        add_listed(plan, l, l->ready[done], start);
        for (size_t edge = l->nodes[l->ready[done]].leaving; edge != NO_EDGE; edge = l->edges[edge].next_leaving)
            if (--l->nodes[l->edges[edge].to].waiting == 0)
                l->ready[count++] = l->edges[edge].to;
    }
    plan->failed |= count != l->node_count;
}

/* Returns an empty node that waits for all of it. */
static size_t add_graph(struct fp_graph_plan *plan, CUgraph graph, size_t start)
{
    struct listing l = {0};
    plan->failed = plan->failed || !fetch(graph, &l) || !chain_edges(&l);
    if (!plan->failed)
        add_in_order(plan, &l, start);
    for (size_t i = 0; i < l.node_count && !plan->failed; i++)
        if (!l.nodes[i].awaited)
            add_edge(plan, l.nodes[i].last, FP_PORT_END);
    if (!l.node_count)
        add_edge(plan, start, FP_PORT_END);
    void *owned[] = {l.handles, l.from, l.to, l.data, l.names, l.nodes, l.edges, l.ready};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    return add_node(plan, (struct fp_node){.type = CU_GRAPH_NODE_TYPE_EMPTY}, start == 0);
}

void fp_graph_read(struct fp_graph_plan *plan, CUgraph graph)
{
    add_graph(plan, graph, add_node(plan, (struct fp_node){.type = CU_GRAPH_NODE_TYPE_EMPTY}, true));
    plan->failed = plan->failed || !ALLOCATE(plan->names, plan->node_count);
    for (size_t i = 0; i < plan->node_count && !plan->failed; i++)
        plan->names[i] = (struct fp_node_name){plan->nodes[i].handle, i};
    if (!plan->failed)
        qsort(plan->names, plan->node_count, sizeof *plan->names, fp_compare_node_names);
}
