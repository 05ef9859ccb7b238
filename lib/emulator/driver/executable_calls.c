/* Executable graphs: making, changing and launching them. */
#include "lib/emulator/driver/copies.h"
#include "lib/emulator/driver/streams.h"

struct CUgraphExec_st {
    CUgraph graph;
    unsigned long long flags;
    struct fp_operation *last; /* ends its latest launch, which the next must follow */
};

#define ENTER_EXECUTABLE() \
    FP_ENTER();            \
    FP_VALID(fp_is_handle(executable, FP_HANDLE_EXECUTABLE))

enum visit { UNSEEN, OPEN, CLOSED };

static bool leads_to_cycle(CUgraphNode node, uint8_t *visits)
{
    if (visits[node->index] != UNSEEN)
        return visits[node->index] == OPEN;
    visits[node->index] = OPEN;
    FP_EACH (edge, node->edges)
        if (leads_to_cycle(edge->from, visits))
            return true;
    visits[node->index] = CLOSED;
    return false;
}

static CUresult check_graph(CUgraph graph);

/* What a node names may have been destroyed since the node was made. */
static CUresult check_work(const struct fp_work *work)
{
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return fp_launch_check(&work->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return fp_copy_check(&work->copy, &(struct fp_copy_ends){0});
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return fp_fill_check(&work->fill, &(bool){0});
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return check_graph(work->child);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return fp_is_handle(work->event, FP_HANDLE_EVENT) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    default:
        return CUDA_SUCCESS;
    }
}

static CUresult check_graph(CUgraph graph)
{
    FP_VALID(fp_is_handle(graph, FP_HANDLE_GRAPH));
    uint8_t *visits = FP_NEW(visits, graph->nodes.count);
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < graph->nodes.count && !result; i++) {
        CUgraphNode node = graph->nodes.at[i];
        result = leads_to_cycle(node, visits) ? CUDA_ERROR_INVALID_VALUE
                 : node->disabled             ? CUDA_SUCCESS
                                              : check_work(&node->work);
    }
    free(visits);
    return result;
}

FP_CALL(cuGraphInstantiateWithFlags, (CUgraphExec * executable, CUgraph graph, unsigned long long flags))
{
    FP_ENTER_CONTEXT();
    FP_VALID(executable);
    FP_TRY(check_graph(graph));
    *FP_NEW_HANDLE(*executable, FP_HANDLE_EXECUTABLE) = (struct CUgraphExec_st){fp_graph_clone(graph), flags, NULL};
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphInstantiate_v2, (CUgraphExec * executable, CUgraph graph, CUgraphNode *bad, char *log, size_t log_size))
{
    FP_OFFER(bad, NULL);
    if (log && log_size)
        *log = 0;
    return cuGraphInstantiateWithFlags(executable, graph, 0);
}

FP_CALL(cuGraphInstantiateWithParams, (CUgraphExec * executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *p))
{
    FP_VALID(p);
    CUresult result = cuGraphInstantiateWithFlags(executable, graph, p->flags);
    p->hErrNode_out = NULL;
    p->result_out = result != CUDA_SUCCESS;
    return result;
}

FP_CALL(cuGraphInstantiateWithParams_ptsz, (CUgraphExec * executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *p))
{
    return cuGraphInstantiateWithParams(executable, graph, p);
}

FP_CALL(cuGraphExecGetFlags, (CUgraphExec executable, unsigned long long *flags))
{
    ENTER_EXECUTABLE();
    return FP_GIVE(flags, executable->flags);
}

FP_CALL(cuGraphExecDestroy, (CUgraphExec executable))
{
    ENTER_EXECUTABLE();
    fp_graph_free(executable->graph);
    fp_operation_refer(&executable->last, NULL);
    fp_handle_free(executable, FP_HANDLE_EXECUTABLE);
    return CUDA_SUCCESS;
}

/* Returns 0, or why the one graph cannot take the other's parameters. */
static unsigned compare_graphs(CUgraph old, CUgraph new, CUgraphNode *bad)
{
    if (old->nodes.count != new->nodes.count)
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    for (size_t i = 0; i < old->nodes.count; i++) {
        CUgraphNode before = old->nodes.at[i], after = *bad = new->nodes.at[i];
        bool same_edges = before->edges.count == after->edges.count;
        for (size_t n = 0; same_edges && n < before->edges.count; n++)
            same_edges = before->edges.at[n].from->index == after->edges.at[n].from->index &&
                         memcmp(&before->edges.at[n].data, &after->edges.at[n].data, sizeof(CUgraphEdgeData)) == 0;
        unsigned misfit = !same_edges                             ? CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED
                          : before->work.type != after->work.type ? CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED
                          : before->work.type == CU_GRAPH_NODE_TYPE_GRAPH
                              ? compare_graphs(before->work.child, after->work.child, bad)
                              : 0;
        if (misfit)
            return misfit;
    }
    *bad = NULL;
    return 0;
}

static void update_graph(CUgraph old, CUgraph new)
{
    for (size_t i = 0; i < old->nodes.count; i++) {
        const struct fp_work *work = &new->nodes.at[i]->work;
        if (work->type == CU_GRAPH_NODE_TYPE_GRAPH)
            update_graph(old->nodes.at[i]->work.child, work->child);
        else
            fp_node_set_work(old->nodes.at[i], fp_work_copy(work));
    }
}

FP_CALL(cuGraphExecUpdate_v2, (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *outcome))
{
    ENTER_EXECUTABLE();
    FP_TRY(FP_GIVE(outcome, (CUgraphExecUpdateResultInfo){.result = 1}));
    FP_TRY(check_graph(graph));
    outcome->result = compare_graphs(executable->graph, graph, &outcome->errorNode);
    FP_REQUIRE(!outcome->result, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    update_graph(executable->graph, graph);
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphExecUpdate, (CUgraphExec executable, CUgraph graph, CUgraphNode *bad, unsigned *why))
{
    CUgraphExecUpdateResultInfo outcome = {0};
    CUresult result = cuGraphExecUpdate_v2(executable, graph, &outcome);
    FP_OFFER(bad, outcome.errorNode);
    FP_OFFER(why, outcome.result);
    return result;
}

#define ENTER_COPY_OF_NODE() \
    ENTER_EXECUTABLE();      \
    FP_VALID(node && (node = fp_graph_find(executable->graph, node)))

FP_CALL(cuGraphExecNodeSetParams, (CUgraphExec executable, CUgraphNode node, CUgraphNodeParams *parameters))
{
    ENTER_COPY_OF_NODE();
    if (!parameters || parameters->type != CU_GRAPH_NODE_TYPE_GRAPH || node->work.type != CU_GRAPH_NODE_TYPE_GRAPH)
        return fp_node_change(node, parameters);
    FP_TRY(check_graph(parameters->graph.graph));
    FP_VALID(!compare_graphs(node->work.child, parameters->graph.graph, &(CUgraphNode){0}));
    update_graph(node->work.child, parameters->graph.graph);
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphNodeSetEnabled, (CUgraphExec executable, CUgraphNode node, unsigned enabled))
{
    ENTER_COPY_OF_NODE();
    FP_VALID(node->work.type <= CU_GRAPH_NODE_TYPE_MEMSET);
    node->disabled = !enabled;
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphNodeGetEnabled, (CUgraphExec executable, CUgraphNode node, unsigned *enabled))
{
    ENTER_COPY_OF_NODE();
    return FP_GIVE(enabled, !node->disabled);
}

static struct fp_operation *operation_for(CUgraphNode node, CUcontext context)
{
    const struct fp_work *work = &node->work;
    bool is_idle = node->disabled || work->type == CU_GRAPH_NODE_TYPE_GRAPH;
    struct fp_operation *operation = fp_operation_new(context, is_idle ? FP_NO_WORK : fp_work_copy(work));
    if (work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || work->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
        work->allocation->graph_holds = work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    if (work->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
        fp_operation_follow(operation, work->event->recorded, false);
    if (work->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD)
        fp_operation_refer(&work->event->recorded, operation);
    return operation;
}

/* Puts the graph's work between two operations. Nothing runs before this returns. */
static void queue_graph(CUgraph graph, struct fp_operation *start, struct fp_operation *end)
{
    struct span {
        struct fp_operation *first, *last; /* they differ for a child graph */
    } *spans = FP_NEW(spans, graph->nodes.count);
    fp_operation_follow(end, start, false);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode node = graph->nodes.at[i];
        spans[i].first = spans[i].last = operation_for(node, start->context);
        if (node->work.type == CU_GRAPH_NODE_TYPE_GRAPH) {
            queue_graph(node->work.child, spans[i].first, spans[i].last = fp_operation_new(start->context, FP_NO_WORK));
            fp_operation_submit(spans[i].last);
        }
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        fp_operation_follow(spans[i].first, start, false);
        FP_EACH (edge, graph->nodes.at[i]->edges)
            fp_operation_follow(spans[i].first, spans[edge->from->index].last, fp_edge_overlaps(edge->data));
        fp_operation_follow(end, spans[i].last, false);
        fp_operation_submit(spans[i].first);
    }
    free(spans);
}

FP_STREAM_CALL(cuGraphLaunch, (CUgraphExec executable, CUstream stream), (executable, stream))
{
    ENTER_EXECUTABLE();
    FP_TRY(fp_stream_resolve(&stream));
    if (stream->capture)
        return fp_capture_fail(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    FP_TRY(fp_stream_admit(stream));
    FP_TRY(check_graph(executable->graph));
    struct fp_operation *start = fp_stream_append(stream, FP_NO_WORK), *end = fp_stream_append(stream, FP_NO_WORK);
    fp_operation_follow(start, executable->last, false);
    fp_operation_refer(&executable->last, end);
    queue_graph(executable->graph, start, end);
    fp_operation_submit(start);
    fp_operation_submit(end);
    fp_work_submitted();
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cuGraphUpload, (CUgraphExec executable, CUstream stream), (executable, stream))
{
    ENTER_EXECUTABLE();
    return fp_stream_resolve(&stream);
}
