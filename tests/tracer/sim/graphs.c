/* The test driver's graphs. Nodes are kept in an order in which they can run. */
#include "tests/tracer/sim/device.h"

#define NODE(handle) ((struct work *)(handle))

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    *status = sim_captures(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    (void)mode;
    stream->capture = (struct capture){.graph = fp_alloc(1, sizeof(struct CUgraph_st))};
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    *graph = stream->capture.graph;
    stream->capture = (struct capture){0};
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    FP_NEW(*graph, 1);
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *added, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                                  CUgraph child)
{
    struct work *node = FP_NEW(node, 1);
    *node = (struct work){CU_GRAPH_NODE_TYPE_GRAPH, .child = child};
    while (node->dependency_count < count)
        node->dependencies[node->dependency_count++] = NODE(*dependencies++);
    *added = (CUgraphNode)(FP_PUSH(graph->nodes) = node);
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *graph)
{
    *graph = NODE(node)->child;
    return CUDA_SUCCESS;
}

/* Backwards: a driver promises no order. */
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    *count = graph->nodes.count;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = (CUgraphNode)graph->nodes.at[*count - 1 - i];
    return CUDA_SUCCESS;
}

CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data, size_t *count)
{
    *count = 0;
    FP_EACH (node, graph->nodes)
        for (size_t i = 0; i < (*node)->dependency_count; i++, ++*count)
            if (from) {
                from[*count] = (CUgraphNode)(*node)->dependencies[i];
                to[*count] = (CUgraphNode)*node;
                data[*count] = (CUgraphEdgeData){0};
            }
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    *type = NODE(node)->type;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters)
{
    *parameters = NODE(node)->kernel;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    return sim_describe_kernel(NODE(node), parameters);
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D *parameters)
{
    *parameters = NODE(node)->copy;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS *parameters)
{
    *parameters = NODE(node)->fill;
    return CUDA_SUCCESS;
}

static void flatten(CUgraph into, CUgraph graph)
{
    FP_EACH (node, graph->nodes) {
        struct work *copy = FP_NEW(copy, 1);
        *copy = **node;
        copy->origin = *node;
        FP_PUSH(into->nodes) = copy;
        if (copy->child)
            flatten(into, copy->child);
    }
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long flags)
{
    CUresult result = cuGraphCreate((CUgraph *)exec, (unsigned)flags);
    flatten((CUgraph)*exec, graph);
    return result;
}

CUresult cuGraphExecDestroy(CUgraphExec exec)
{
    free(((CUgraph)exec)->nodes.at);
    free(exec);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo *outcome)
{
    struct CUgraph_st updated = {0};
    flatten(&updated, graph);
    for (size_t i = 0; i < updated.nodes.count; i++)
        updated.nodes.at[i]->origin = ((CUgraph)exec)->nodes.at[i]->origin;
    *(CUgraph)exec = updated;
    *outcome = (CUgraphExecUpdateResultInfo){0};
    return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    FP_EACH (copy, ((CUgraph)exec)->nodes)
        if ((*copy)->origin == NODE(node))
            return sim_describe_kernel(*copy, parameters);
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream)
{
    CUresult result = CUDA_SUCCESS;
    FP_EACH (node, ((CUgraph)exec)->nodes)
        result = result ? result : sim_submit(stream, **node);
    return result;
}
