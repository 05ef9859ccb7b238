/* The parameters of a graph's nodes. The calls for each type of node come down to those that take any type. */
#include "lib/emulator/driver/graphs.h"

#define PLACE CUgraphNode *node, CUgraph graph, const CUgraphNode *earlier, size_t count
#define ADD(parameters) cuGraphAddNode(node, graph, earlier, count, parameters)
#define OF_TYPE(name, ...)                             \
    &(CUgraphNodeParams)                               \
    {                                                  \
        .type = CU_GRAPH_NODE_TYPE_##name, __VA_ARGS__ \
    }

/* Defines the calls that add a node, change it, and change its copy in an executable graph. The first and the last
 * of them may take a further parameter. */
#define NODE_CALLS(add, set, set_in_executable, parameter, description, ...)                      \
    FP_CALL(add, (PLACE, parameter __VA_ARGS__))                                                  \
    {                                                                                             \
        FP_VALID(p);                                                                              \
        return ADD(description);                                                                  \
    }                                                                                             \
    FP_CALL(set, (CUgraphNode node, parameter))                                                   \
    {                                                                                             \
        FP_VALID(p);                                                                              \
        return cuGraphNodeSetParams(node, description);                                           \
    }                                                                                             \
    FP_CALL(set_in_executable, (CUgraphExec executable, CUgraphNode node, parameter __VA_ARGS__)) \
    {                                                                                             \
        FP_VALID(p);                                                                              \
        return cuGraphExecNodeSetParams(executable, node, description);                           \
    }

static CUDA_KERNEL_NODE_PARAMS widen(const CUDA_KERNEL_NODE_PARAMS_v1 *first_version)
{
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    memcpy(&parameters, first_version, offsetof(CUDA_KERNEL_NODE_PARAMS, kern));
    return parameters;
}

NODE_CALLS(cuGraphAddKernelNode, cuGraphKernelNodeSetParams, cuGraphExecKernelNodeSetParams,
           const CUDA_KERNEL_NODE_PARAMS_v1 *p, (OF_TYPE(KERNEL, .kernel = widen(p))), )
NODE_CALLS(cuGraphAddKernelNode_v2, cuGraphKernelNodeSetParams_v2, cuGraphExecKernelNodeSetParams_v2,
           const CUDA_KERNEL_NODE_PARAMS *p, (OF_TYPE(KERNEL, .kernel = *p)), )
NODE_CALLS(cuGraphAddMemcpyNode, cuGraphMemcpyNodeSetParams, cuGraphExecMemcpyNodeSetParams, const CUDA_MEMCPY3D *p,
           (OF_TYPE(MEMCPY, .memcpy.copyParams = *p)), , FP_UNUSED CUcontext context)
NODE_CALLS(cuGraphAddMemsetNode, cuGraphMemsetNodeSetParams, cuGraphExecMemsetNodeSetParams,
           const CUDA_MEMSET_NODE_PARAMS *p, (OF_TYPE(MEMSET, .memset = *p)), , FP_UNUSED CUcontext context)
NODE_CALLS(cuGraphAddHostNode, cuGraphHostNodeSetParams, cuGraphExecHostNodeSetParams, const CUDA_HOST_NODE_PARAMS *p,
           (OF_TYPE(HOST, .host = *p)), )
NODE_CALLS(cuGraphAddEventRecordNode, cuGraphEventRecordNodeSetEvent, cuGraphExecEventRecordNodeSetEvent, CUevent p,
           (OF_TYPE(EVENT_RECORD, .eventRecord.event = p)), )
NODE_CALLS(cuGraphAddEventWaitNode, cuGraphEventWaitNodeSetEvent, cuGraphExecEventWaitNodeSetEvent, CUevent p,
           (OF_TYPE(WAIT_EVENT, .eventWait.event = p)), )

FP_CALL(cuGraphAddEmptyNode, (PLACE))
{
    return ADD((OF_TYPE(EMPTY, .reserved2 = 0)));
}

FP_CALL(cuGraphAddChildGraphNode, (PLACE, CUgraph child))
{
    return ADD((OF_TYPE(GRAPH, .graph.graph = child)));
}

FP_CALL(cuGraphExecChildGraphNodeSetParams, (CUgraphExec executable, CUgraphNode node, CUgraph child))
{
    return cuGraphExecNodeSetParams(executable, node, OF_TYPE(GRAPH, .graph.graph = child));
}

FP_CALL(cuGraphAddMemAllocNode, (PLACE, CUDA_MEM_ALLOC_NODE_PARAMS *p))
{
    FP_VALID(p);
    CUgraphNodeParams *parameters = OF_TYPE(MEM_ALLOC, .alloc = *p);
    FP_TRY(ADD(parameters));
    p->dptr = parameters->alloc.dptr;
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphAddMemFreeNode, (PLACE, CUdeviceptr address))
{
    return ADD((OF_TYPE(MEM_FREE, .free.dptr = address)));
}

FP_CALL(cuGraphNodeSetParams, (CUgraphNode node, CUgraphNodeParams *parameters))
{
    FP_ENTER();
    FP_VALID(fp_is_handle(node, FP_HANDLE_NODE));
    return fp_node_change(node, parameters);
}

#define ENTER_NODE_OF(name) \
    FP_ENTER();             \
    FP_VALID(fp_is_handle(node, FP_HANDLE_NODE) && node->work.type == CU_GRAPH_NODE_TYPE_##name)
#define GETTER(call, name, Result, ...)                \
    FP_CALL(call, (CUgraphNode node, Result * result)) \
    {                                                  \
        ENTER_NODE_OF(name);                           \
        const struct fp_work *work = &node->work;      \
        return FP_GIVE(result, (__VA_ARGS__));         \
    }

static CUDA_KERNEL_NODE_PARAMS parameters_of(const struct fp_kernel_launch *launch)
{
    bool is_loaded = fp_is_handle(launch->function, FP_HANDLE_FUNCTION);
    return (CUDA_KERNEL_NODE_PARAMS){launch->function,   launch->grid[0],
                                     launch->grid[1],    launch->grid[2],
                                     launch->block[0],   launch->block[1],
                                     launch->block[2],   launch->shared_bytes,
                                     launch->parameters, .kern = is_loaded ? launch->function->kernel : NULL};
}

GETTER(cuGraphKernelNodeGetParams_v2, KERNEL, CUDA_KERNEL_NODE_PARAMS, parameters_of(&work->kernel))
GETTER(cuGraphMemcpyNodeGetParams, MEMCPY, CUDA_MEMCPY3D, work->copy)
GETTER(cuGraphMemsetNodeGetParams, MEMSET, CUDA_MEMSET_NODE_PARAMS, work->fill)
GETTER(cuGraphHostNodeGetParams, HOST, CUDA_HOST_NODE_PARAMS,
       (CUDA_HOST_NODE_PARAMS){work->host.function, work->host.data})
GETTER(cuGraphChildGraphNodeGetGraph, GRAPH, CUgraph, work->child)
GETTER(cuGraphEventRecordNodeGetEvent, EVENT_RECORD, CUevent, work->event)
GETTER(cuGraphEventWaitNodeGetEvent, WAIT_EVENT, CUevent, work->event)
GETTER(cuGraphMemAllocNodeGetParams, MEM_ALLOC, CUDA_MEM_ALLOC_NODE_PARAMS,
       (CUDA_MEM_ALLOC_NODE_PARAMS){.bytesize = work->allocation->size,
                                    .dptr = (uintptr_t)work->allocation->block.start})
GETTER(cuGraphMemFreeNodeGetParams, MEM_FREE, CUdeviceptr, (uintptr_t)work->allocation->block.start)

FP_CALL(cuGraphKernelNodeGetParams, (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1 *result))
{
    CUDA_KERNEL_NODE_PARAMS parameters;
    FP_VALID(result);
    FP_TRY(cuGraphKernelNodeGetParams_v2(node, &parameters));
    memcpy(result, &parameters, offsetof(CUDA_KERNEL_NODE_PARAMS, kern));
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphKernelNodeSetAttribute, (CUgraphNode node, unsigned id, const CUlaunchAttributeValue *value))
{
    ENTER_NODE_OF(KERNEL);
    FP_VALID(value);
    fp_launch_set_attribute(&node->work.kernel, id, value);
    return CUDA_SUCCESS;
}

FP_CALL(cuGraphKernelNodeGetAttribute, (CUgraphNode node, unsigned id, CUlaunchAttributeValue *value))
{
    ENTER_NODE_OF(KERNEL);
    FP_VALID(value);
    const struct fp_kernel_launch *launch = &node->work.kernel;
    int number = id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ? launch->cooperative
                 : id == CU_LAUNCH_ATTRIBUTE_PRIORITY  ? launch->priority
                                                       : 0;
    memset(value, 0, sizeof *value);
    memcpy(value, &number, sizeof number);
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(&value->clusterDim, launch->cluster, sizeof launch->cluster);
    return CUDA_SUCCESS;
}
