#include "lib/emulator/driver/graphs.h"

#include "lib/emulator/driver/copies.h"

CUgraph fp_graph_new(void)
{
    return fp_handle_new(sizeof(struct CUgraph_st), FP_HANDLE_GRAPH);
}

CUgraphNode fp_graph_add(CUgraph graph, struct fp_work work)
{
    CUgraphNode node = FP_NEW_HANDLE(node, FP_HANDLE_NODE);
    *node = (struct CUgraphNode_st){graph, graph->nodes.count, .work = work};
    return FP_PUSH(graph->nodes) = node;
}

static struct fp_work child_work(CUgraph graph)
{
    struct fp_work work = {CU_GRAPH_NODE_TYPE_GRAPH, .child = fp_graph_clone(graph)};
    work.child->is_child = true;
    return work;
}

CUgraph fp_graph_clone(CUgraph graph)
{
    CUgraph clone = fp_graph_new();
    FP_EACH (node, graph->nodes) {
        const struct fp_work *work = &(*node)->work;
        fp_graph_add(clone, work->type == CU_GRAPH_NODE_TYPE_GRAPH ? child_work(work->child) : fp_work_copy(work))
            ->origin = *node;
    }
    FP_EACH (node, clone->nodes)
        FP_EACH (edge, (*node)->origin->edges)
            FP_PUSH((*node)->edges) = (struct fp_edge){clone->nodes.at[edge->from->index], edge->data};
    return clone;
}

void fp_node_set_work(CUgraphNode node, struct fp_work work)
{
    if (node->work.type == CU_GRAPH_NODE_TYPE_GRAPH)
        fp_graph_free(node->work.child);
    fp_work_free(&node->work);
    node->work = work;
}

static void free_node(CUgraphNode node)
{
    fp_node_set_work(node, FP_NO_WORK);
    free(node->edges.at);
    fp_handle_free(node, FP_HANDLE_NODE);
}

void fp_graph_free(CUgraph graph)
{
    if (!graph)
        return;
    FP_EACH (node, graph->nodes)
        free_node(*node);
    free(graph->nodes.at);
    fp_handle_free(graph, FP_HANDLE_GRAPH);
}

void fp_graph_remove(CUgraphNode node)
{
    CUgraph graph = node->graph;
    FP_REMOVE(graph->nodes, graph->nodes.at + node->index);
    FP_EACH (other, graph->nodes) {
        (*other)->index = (size_t)(other - graph->nodes.at);
        for (size_t i = (*other)->edges.count; i--;)
            if ((*other)->edges.at[i].from == node)
                FP_REMOVE((*other)->edges, (*other)->edges.at + i);
    }
    free_node(node);
}

CUgraphNode fp_graph_find(CUgraph clone, CUgraphNode origin)
{
    /* Unless the original has lost nodes since, the copy has the same place. */
    size_t place = fp_is_handle(origin, FP_HANDLE_NODE) ? origin->index : 0;
    if (place < clone->nodes.count && clone->nodes.at[place]->origin == origin)
        return clone->nodes.at[place];
    FP_EACH (node, clone->nodes) {
        CUgraphNode found = (*node)->origin == origin ? *node
                            : (*node)->work.type == CU_GRAPH_NODE_TYPE_GRAPH
                                ? fp_graph_find((*node)->work.child, origin)
                                : NULL;
        if (found)
            return found;
    }
    return NULL;
}

CUresult fp_check_nodes(CUgraph graph, const CUgraphNode *nodes, size_t count)
{
    FP_VALID(fp_is_handle(graph, FP_HANDLE_GRAPH) && (nodes || !count));
    for (size_t i = 0; i < count; i++)
        FP_VALID(fp_is_handle(nodes[i], FP_HANDLE_NODE) && nodes[i]->graph == graph);
    return CUDA_SUCCESS;
}

void fp_nodes_join(fp_nodes *set, const CUgraphNode *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CUgraphNode node = nodes[i];
        bool known = false;
        FP_EACH (member, *set)
            known |= *member == node;
        if (!known)
            FP_PUSH(*set) = node;
    }
}

static CUresult kernel_work(const CUDA_KERNEL_NODE_PARAMS *p, struct fp_kernel_launch *launch)
{
    CUfunction function;
    FP_TRY(fp_function_of(p->func ? (void *)p->func : p->kern, p->func ? NULL : p->ctx, &function));
    *launch = fp_launch_of(function, &(CUlaunchConfig){p->gridDimX, p->gridDimY, p->gridDimZ, p->blockDimX,
                                                       p->blockDimY, p->blockDimZ, p->sharedMemBytes, .attrs = NULL});
    FP_TRY(fp_launch_check(launch));
    return fp_launch_take_parameters(launch, p->kernelParams, p->extra);
}

static CUresult memory_work(CUgraphNodeParams *p, struct fp_work *work)
{
    struct fp_allocation *allocation;
    if (p->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        FP_VALID(p->alloc.bytesize);
        FP_REQUIRE(allocation = fp_allocate(p->alloc.bytesize, FP_DEVICE_MEMORY, NULL), CUDA_ERROR_OUT_OF_MEMORY);
        p->alloc.dptr = (uintptr_t)allocation->block.start;
    } else {
        FP_VALID((allocation = fp_allocation_from(p->free.dptr)) &&
                 (allocation->graph_nodes || allocation->graph_holds));
    }
    *work = fp_memory_work(p->type, allocation);
    return CUDA_SUCCESS;
}

CUresult fp_work_of(CUgraphNodeParams *p, struct fp_work *work)
{
    FP_VALID(p);
    *work = (struct fp_work){.type = p->type};
    switch (p->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return kernel_work(&p->kernel, &work->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        work->copy = p->memcpy.copyParams;
        return fp_copy_check(&work->copy, &(struct fp_copy_ends){0});
    case CU_GRAPH_NODE_TYPE_MEMSET:
        work->fill = p->memset;
        return fp_fill_check(&work->fill, &(bool){0});
    case CU_GRAPH_NODE_TYPE_HOST:
        work->host = (struct fp_host_call){p->host.fn, .data = p->host.userData};
        return p->host.fn ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        FP_VALID(fp_is_handle(p->graph.graph, FP_HANDLE_GRAPH));
        *work = child_work(p->graph.graph);
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        work->event = p->eventWait.event;
        return fp_is_handle(work->event, FP_HANDLE_EVENT) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return memory_work(p, work);
    default:
        return fp_unsupported("a graph node for a condition, a semaphore or a batch of memory operations");
    }
}

CUresult fp_node_change(CUgraphNode node, CUgraphNodeParams *parameters)
{
    struct fp_work work;
    FP_VALID(parameters && parameters->type == node->work.type && parameters->type < CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    FP_TRY(fp_work_of(parameters, &work));
    if (work.type == CU_GRAPH_NODE_TYPE_KERNEL) {
        memcpy(work.kernel.cluster, node->work.kernel.cluster, sizeof work.kernel.cluster);
        work.kernel.cooperative = node->work.kernel.cooperative;
        work.kernel.priority = node->work.kernel.priority;
    }
    fp_node_set_work(node, work);
    return CUDA_SUCCESS;
}
