/* The shape of a graph: making one, and listing and changing its nodes and edges. */
#include "lib/emulator/driver/graphs.h"

#define ENTER_GRAPH() \
    FP_ENTER();       \
    FP_VALID(fp_is_handle(graph, FP_HANDLE_GRAPH))
#define ENTER_NODE() \
    FP_ENTER();      \
    FP_VALID(fp_is_handle(node, FP_HANDLE_NODE))

FP_CALL(cuGraphCreate, (CUgraph * graph, unsigned flags))
{
    FP_ENTER();
    FP_VALID(!flags);
    return FP_GIVE(graph, fp_graph_new());
}

FP_CALL(cuGraphDestroy, (CUgraph graph))
{
    ENTER_GRAPH();
    FP_VALID(!graph->is_child);
    FP_REQUIRE(!graph->captured, CUDA_ERROR_ILLEGAL_STATE);
    fp_graph_free(graph);
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphClone, (CUgraph * clone, CUgraph graph))
{
    ENTER_GRAPH();
    return FP_GIVE(clone, fp_graph_clone(graph));
}

FP_CALL(cuGraphNodeFindInClone, (CUgraphNode * copy, CUgraphNode node, CUgraph graph))
{
    ENTER_GRAPH();
    CUgraphNode found = node ? fp_graph_find(graph, node) : NULL;
    FP_VALID(found);
    return FP_GIVE(copy, found);
}

FP_CALL(cuGraphAddNode_v2, (CUgraphNode * node, CUgraph graph, const CUgraphNode *earlier, const CUgraphEdgeData *data,
                            size_t count, CUgraphNodeParams *parameters))
{
    FP_ENTER();
    struct fp_work work;
    FP_VALID(node);
    FP_TRY(fp_check_nodes(graph, earlier, count));
    FP_TRY(fp_work_of(parameters, &work));
    CUgraphNode added = fp_graph_add(graph, work);
    for (size_t i = 0; i < count; i++)
        FP_PUSH(added->edges) = (struct fp_edge){earlier[i], data ? data[i] : (CUgraphEdgeData){0}};
    *node = added;
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphAddNode,
        (CUgraphNode * node, CUgraph graph, const CUgraphNode *earlier, size_t count, CUgraphNodeParams *parameters))
{
    return cuGraphAddNode_v2(node, graph, earlier, NULL, count, parameters);
}

FP_CALL(cuGraphDestroyNode, (CUgraphNode node))
{
    ENTER_NODE();
    FP_REQUIRE(!node->graph->captured, CUDA_ERROR_ILLEGAL_STATE);
    fp_graph_remove(node);
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphNodeGetType, (CUgraphNode node, unsigned *type))
{
    ENTER_NODE();
    return FP_GIVE(type, node->work.type);
}

static struct fp_edge *edge_between(CUgraphNode from, CUgraphNode to)
{
    FP_EACH (edge, to->edges)
        if (edge->from == from)
            return edge;
    return NULL;
}

#define EDGES CUgraph graph, const CUgraphNode *from, const CUgraphNode *to

FP_CALL(cuGraphAddDependencies_v2, (EDGES, const CUgraphEdgeData *data, size_t count))
{
    FP_ENTER();
    FP_TRY(fp_check_nodes(graph, from, count));
    FP_TRY(fp_check_nodes(graph, to, count));
    for (size_t i = 0; i < count; i++) {
        FP_VALID(from[i] != to[i] && !edge_between(from[i], to[i]));
        FP_PUSH(to[i]->edges) = (struct fp_edge){from[i], data ? data[i] : (CUgraphEdgeData){0}};
    }
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphAddDependencies, (EDGES, size_t count))
{
    return cuGraphAddDependencies_v2(graph, from, to, NULL, count);
}

FP_CALL(cuGraphRemoveDependencies_v2, (EDGES, FP_UNUSED const CUgraphEdgeData *data, size_t count))
{
    FP_ENTER();
    FP_TRY(fp_check_nodes(graph, from, count));
    FP_TRY(fp_check_nodes(graph, to, count));
    for (size_t i = 0; i < count; i++) {
        struct fp_edge *edge = edge_between(from[i], to[i]);
        FP_VALID(edge);
        FP_REMOVE(to[i]->edges, edge);
    }
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphRemoveDependencies, (EDGES, size_t count))
{
    return cuGraphRemoveDependencies_v2(graph, from, to, NULL, count);
}

/* The caller's arrays, any of which may be NULL. With none, it asks only how many entries there are. */
struct listing {
    CUgraphNode *from, *to;
    CUgraphEdgeData *data;
    size_t *count;
    size_t found;
    bool lossy;
};

static void list(struct listing *listing, CUgraphNode from, CUgraphNode to, CUgraphEdgeData data)
{
    size_t at = listing->found++;
    if (!listing->count || at >= *listing->count || (!listing->from && !listing->to))
        return;
    if (listing->from)
        listing->from[at] = from;
    if (listing->to)
        listing->to[at] = to;
    if (listing->data)
        listing->data[at] = data;
    listing->lossy |= !listing->data && fp_edge_overlaps(data);
}

static CUresult end_listing(struct listing *listing)
{
    FP_VALID(listing->count);
    size_t found = listing->found;
    if (listing->from || listing->to) {
        while (listing->found < *listing->count)
            list(listing, NULL, NULL, (CUgraphEdgeData){0});
        found = FP_MIN(found, *listing->count);
    }
    *listing->count = found;
    return listing->lossy ? CUDA_ERROR_LOSSY_QUERY : CUDA_SUCCESS;
}

static CUresult list_nodes(CUgraph graph, bool only_roots, struct listing listing)
{
    ENTER_GRAPH();
    FP_EACH (node, graph->nodes)
        if (!only_roots || !(*node)->edges.count)
            list(&listing, *node, NULL, (CUgraphEdgeData){0});
    return end_listing(&listing);
}

FP_CALL(cuGraphGetNodes, (CUgraph graph, CUgraphNode *nodes, size_t *count))
{
    return list_nodes(graph, false, (struct listing){nodes, .count = count});
}

FP_CALL(cuGraphGetRootNodes, (CUgraph graph, CUgraphNode *nodes, size_t *count))
{
    return list_nodes(graph, true, (struct listing){nodes, .count = count});
}

/* All of the graph's, or those that leave one node. */
static CUresult list_edges(CUgraph graph, CUgraphNode from, struct listing listing)
{
    FP_EACH (to, graph->nodes)
        FP_EACH (edge, (*to)->edges)
            if (!from || edge->from == from)
                list(&listing, edge->from, *to, edge->data);
    return end_listing(&listing);
}

FP_CALL(cuGraphGetEdges_v2, (CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data, size_t *count))
{
    ENTER_GRAPH();
    return list_edges(graph, NULL, (struct listing){from, to, data, .count = count});
}

FP_CALL(cuGraphGetEdges, (CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count))
{
    return cuGraphGetEdges_v2(graph, from, to, NULL, count);
}

FP_CALL(cuGraphNodeGetDependencies_v2, (CUgraphNode node, CUgraphNode *earlier, CUgraphEdgeData *data, size_t *count))
{
    ENTER_NODE();
    struct listing listing = {earlier, NULL, data, .count = count};
    FP_EACH (edge, node->edges)
        list(&listing, edge->from, node, edge->data);
    return end_listing(&listing);
}

FP_CALL(cuGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode *earlier, size_t *count))
{
    return cuGraphNodeGetDependencies_v2(node, earlier, NULL, count);
}

FP_CALL(cuGraphNodeGetDependentNodes_v2, (CUgraphNode node, CUgraphNode *later, CUgraphEdgeData *data, size_t *count))
{
    ENTER_NODE();
    return list_edges(node->graph, node, (struct listing){NULL, later, data, .count = count});
}

FP_CALL(cuGraphNodeGetDependentNodes, (CUgraphNode node, CUgraphNode *later, size_t *count))
{
    return cuGraphNodeGetDependentNodes_v2(node, later, NULL, count);
}
