/* Graphs and their nodes. */
#include "lib/emulator/runtime/nodes.h"

#include "lib/emulator/runtime/copies.h"
#include "lib/emulator/runtime/registry.h"

#include <string.h>

#define PLACE CUgraphNode *node, CUgraph graph, const CUgraphNode *earlier, size_t count
#define PLACE_NAMES node, graph, earlier, count

static CUresult describe_kernel(const struct cudaKernelNodeParams *p, CUDA_KERNEL_NODE_PARAMS *result)
{
    CUfunction kernel;
    FP_VALID(p);
    FP_TRY(fp_kernel_for(p->func, &kernel));
    const char *name;
    bool is_kernel = cuKernelGetName(&name, (CUkernel)kernel) == CUDA_SUCCESS;
    *result = (CUDA_KERNEL_NODE_PARAMS){is_kernel ? NULL : kernel,
                                        p->gridDim.x,
                                        p->gridDim.y,
                                        p->gridDim.z,
                                        p->blockDim.x,
                                        p->blockDim.y,
                                        p->blockDim.z,
                                        p->sharedMemBytes,
                                        p->kernelParams,
                                        p->extra,
                                        .kern = is_kernel ? (CUkernel)kernel : NULL};
    return CUDA_SUCCESS;
}

/* Defines the calls that add a node, change it, and change its copy in an executable graph. `describe` fills in `p`. */
#define NODE_CALLS(add, set, set_in_executable, parameters, Described, describe, driver_add, driver_set, \
                   driver_set_in_executable, ...)                                                        \
    FP_CALL(add, (PLACE, FP_UNWRAP parameters))                                                          \
    {                                                                                                    \
        Described p;                                                                                     \
        return FP_IN_CONTEXT((describe) ?: driver_add(PLACE_NAMES, &p __VA_ARGS__));                     \
    }                                                                                                    \
    FP_CALL(set, (CUgraphNode node, FP_UNWRAP parameters))                                               \
    {                                                                                                    \
        Described p;                                                                                     \
        return FP_IN_CONTEXT((describe) ?: driver_set(node, &p));                                        \
    }                                                                                                    \
    FP_CALL(set_in_executable, (CUgraphExec executable, CUgraphNode node, FP_UNWRAP parameters))         \
    {                                                                                                    \
        Described p;                                                                                     \
        return FP_IN_CONTEXT((describe) ?: driver_set_in_executable(executable, node, &p __VA_ARGS__));  \
    }
#define COPY_NODE_CALLS(suffix, parameters, describe)                                                               \
    NODE_CALLS(cudaGraphAddMemcpyNode##suffix, cudaGraphMemcpyNodeSetParams##suffix,                                \
               cudaGraphExecMemcpyNodeSetParams##suffix, parameters, CUDA_MEMCPY3D, describe, cuGraphAddMemcpyNode, \
               cuGraphMemcpyNodeSetParams, cuGraphExecMemcpyNodeSetParams, , current_context())

static CUcontext current_context(void)
{
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    return context;
}

NODE_CALLS(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
           (const struct cudaKernelNodeParams *given), CUDA_KERNEL_NODE_PARAMS, describe_kernel(given, &p),
           cuGraphAddKernelNode_v2, cuGraphKernelNodeSetParams_v2, cuGraphExecKernelNodeSetParams_v2, )
NODE_CALLS(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
           (const CUDA_MEMSET_NODE_PARAMS *given), CUDA_MEMSET_NODE_PARAMS,
           given ? (p = *given, CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE, cuGraphAddMemsetNode,
           cuGraphMemsetNodeSetParams, cuGraphExecMemsetNodeSetParams, , current_context())
COPY_NODE_CALLS(, (const struct cudaMemcpy3DParms *given), fp_describe_copy(given, &p))
COPY_NODE_CALLS(1D, (CUdeviceptr to, CUdeviceptr from, size_t size, unsigned kind),
                fp_describe_linear_copy(to, from, size, kind, &p))
COPY_NODE_CALLS(ToSymbol, (const void *symbol, CUdeviceptr from, size_t size, size_t offset, unsigned kind),
                fp_describe_variable_copy(symbol, true, from, size, offset, kind, &p))
COPY_NODE_CALLS(FromSymbol, (CUdeviceptr to, const void *symbol, size_t size, size_t offset, unsigned kind),
                fp_describe_variable_copy(symbol, false, to, size, offset, kind, &p))

FP_CALL(cudaGraphKernelNodeGetParams, (CUgraphNode node, struct cudaKernelNodeParams *result))
{
    CUDA_KERNEL_NODE_PARAMS p;
    FP_VALID(result);
    FP_TRY(FP_IN_CONTEXT(cuGraphKernelNodeGetParams_v2(node, &p)));
    const void *function = fp_host_function_of(p.kern);
    *result = (struct cudaKernelNodeParams){function ? (void *)function : p.func,
                                            {p.gridDimX, p.gridDimY, p.gridDimZ},
                                            {p.blockDimX, p.blockDimY, p.blockDimZ},
                                            p.sharedMemBytes,
                                            p.kernelParams,
                                            NULL};
    return CUDA_SUCCESS;
}

FP_CALL(cudaGraphMemcpyNodeGetParams, (CUgraphNode node, struct cudaMemcpy3DParms *result))
{
    CUDA_MEMCPY3D p;
    FP_VALID(result);
    FP_TRY(FP_IN_CONTEXT(cuGraphMemcpyNodeGetParams(node, &p)));
    if (p.srcMemoryType == CU_MEMORYTYPE_ARRAY || p.dstMemoryType == CU_MEMORYTYPE_ARRAY)
        return fp_keep_error(fencepostUnsupported("cudaGraphMemcpyNodeGetParams for a copy with a CUDA array"));
    void *from = p.srcMemoryType == CU_MEMORYTYPE_HOST ? (void *)p.srcHost : (void *)p.srcDevice;
    void *to = p.dstMemoryType == CU_MEMORYTYPE_HOST ? p.dstHost : (void *)p.dstDevice;
    unsigned kind = (p.dstMemoryType == CU_MEMORYTYPE_DEVICE ? cudaMemcpyHostToDevice : 0) |
                    (p.srcMemoryType == CU_MEMORYTYPE_DEVICE ? cudaMemcpyDeviceToHost : 0);
    *result = (struct cudaMemcpy3DParms){.srcPos = {p.srcXInBytes, p.srcY, p.srcZ},
                                         .srcPtr = {from, p.srcPitch, p.WidthInBytes, p.srcHeight},
                                         .dstPos = {p.dstXInBytes, p.dstY, p.dstZ},
                                         .dstPtr = {to, p.dstPitch, p.WidthInBytes, p.dstHeight},
                                         .extent = {p.WidthInBytes, p.Height, p.Depth},
                                         .kind = kind ? kind : cudaMemcpyDefault};
    return CUDA_SUCCESS;
}

static CUresult describe_node(const CUgraphNodeParams *given, CUgraphNodeParams *p)
{
    FP_VALID(given);
    *p = *given;
    struct cudaKernelNodeParams kernel;
    struct cudaMemcpy3DParms copy;
    memcpy(&kernel, &given->kernel, sizeof kernel);
    memcpy(&copy, &given->memcpy.copyParams, sizeof copy);
    return given->type == CU_GRAPH_NODE_TYPE_KERNEL   ? describe_kernel(&kernel, &p->kernel)
           : given->type == CU_GRAPH_NODE_TYPE_MEMCPY ? fp_describe_copy(&copy, &p->memcpy.copyParams)
                                                      : CUDA_SUCCESS;
}

CUresult fp_add_node(CUgraphNode *node, CUgraph graph, const CUgraphNode *earlier, const CUgraphEdgeData *data,
                     size_t count, CUgraphNodeParams *parameters)
{
    CUgraphNodeParams p;
    FP_TRY(describe_node(parameters, &p));
    FP_TRY(cuGraphAddNode_v2(node, graph, earlier, data, count, &p));
    if (p.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        parameters->alloc.dptr = p.alloc.dptr;
    return CUDA_SUCCESS;
}

FP_CALL(cudaGraphNodeSetParams, (CUgraphNode node, CUgraphNodeParams *given))
{
    CUgraphNodeParams p;
    return FP_IN_CONTEXT(describe_node(given, &p) ?: cuGraphNodeSetParams(node, &p));
}

FP_CALL(cudaGraphExecNodeSetParams, (CUgraphExec executable, CUgraphNode node, CUgraphNodeParams *given))
{
    CUgraphNodeParams p;
    return FP_IN_CONTEXT(describe_node(given, &p) ?: cuGraphExecNodeSetParams(executable, node, &p));
}

/* For a call whose name differs from the driver's only in its prefix. */
#define SAME(name, parameters, arguments) FP_SAME(cuda##name, cu##name, parameters, arguments)
#define ADDS(name, Parameter) SAME(name, (PLACE, Parameter p), (PLACE_NAMES, p))
#define ON_NODE(name, Parameter) SAME(name, (CUgraphNode node, Parameter p), (node, p))
#define ON_COPY_OF_NODE(name, Parameter) \
    SAME(name, (CUgraphExec executable, CUgraphNode node, Parameter p), (executable, node, p))

SAME(GraphAddEmptyNode, (PLACE), (PLACE_NAMES))
ADDS(GraphAddHostNode, const CUDA_HOST_NODE_PARAMS *)
ADDS(GraphAddChildGraphNode, CUgraph)
ADDS(GraphAddEventRecordNode, CUevent)
ADDS(GraphAddEventWaitNode, CUevent)
ADDS(GraphAddMemAllocNode, CUDA_MEM_ALLOC_NODE_PARAMS *)
ADDS(GraphAddMemFreeNode, CUdeviceptr)
ON_NODE(GraphNodeGetType, unsigned *)
ON_NODE(GraphMemsetNodeGetParams, CUDA_MEMSET_NODE_PARAMS *)
ON_NODE(GraphHostNodeGetParams, CUDA_HOST_NODE_PARAMS *)
ON_NODE(GraphHostNodeSetParams, const CUDA_HOST_NODE_PARAMS *)
ON_NODE(GraphChildGraphNodeGetGraph, CUgraph *)
ON_NODE(GraphEventRecordNodeGetEvent, CUevent *)
ON_NODE(GraphEventRecordNodeSetEvent, CUevent)
ON_NODE(GraphEventWaitNodeGetEvent, CUevent *)
ON_NODE(GraphEventWaitNodeSetEvent, CUevent)
ON_NODE(GraphMemAllocNodeGetParams, CUDA_MEM_ALLOC_NODE_PARAMS *)
ON_NODE(GraphMemFreeNodeGetParams, CUdeviceptr *)
ON_COPY_OF_NODE(GraphExecHostNodeSetParams, const CUDA_HOST_NODE_PARAMS *)
ON_COPY_OF_NODE(GraphExecChildGraphNodeSetParams, CUgraph)
ON_COPY_OF_NODE(GraphExecEventRecordNodeSetEvent, CUevent)
ON_COPY_OF_NODE(GraphExecEventWaitNodeSetEvent, CUevent)
ON_COPY_OF_NODE(GraphNodeSetEnabled, unsigned)
ON_COPY_OF_NODE(GraphNodeGetEnabled, unsigned *)
SAME(GraphKernelNodeGetAttribute, (CUgraphNode node, unsigned id, CUlaunchAttributeValue *value), (node, id, value))
SAME(GraphKernelNodeSetAttribute, (CUgraphNode node, unsigned id, const CUlaunchAttributeValue *value),
     (node, id, value))
SAME(GraphCreate, (CUgraph * graph, unsigned flags), (graph, flags))
SAME(GraphDestroy, (CUgraph graph), (graph))
SAME(GraphDestroyNode, (CUgraphNode node), (node))
SAME(GraphClone, (CUgraph * clone, CUgraph graph), (clone, graph))
SAME(GraphNodeFindInClone, (CUgraphNode * copy, CUgraphNode node, CUgraph clone), (copy, node, clone))
SAME(GraphGetNodes, (CUgraph graph, CUgraphNode *nodes, size_t *count), (graph, nodes, count))
SAME(GraphGetRootNodes, (CUgraph graph, CUgraphNode *nodes, size_t *count), (graph, nodes, count))
SAME(GraphExecDestroy, (CUgraphExec executable), (executable))
SAME(GraphExecGetFlags, (CUgraphExec executable, unsigned long long *flags), (executable, flags))

#define INSTANCE CUgraphExec *executable, CUgraph graph

SAME(GraphInstantiateWithFlags, (INSTANCE, unsigned long long flags), (executable, graph, flags))
SAME(GraphInstantiateWithParams, (INSTANCE, CUDA_GRAPH_INSTANTIATE_PARAMS *p), (executable, graph, p))
SAME(GraphInstantiateWithParams_ptsz, (INSTANCE, CUDA_GRAPH_INSTANTIATE_PARAMS *p), (executable, graph, p))
FP_SAME(cudaGraphInstantiate, cuGraphInstantiateWithFlags, (INSTANCE, unsigned long long flags),
        (executable, graph, flags))
FP_SAME(cudaGraphExecUpdate, cuGraphExecUpdate_v2,
        (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *outcome), (executable, graph, outcome))
FP_SAME_STREAM(cudaGraphLaunch, cuGraphLaunch, (CUgraphExec executable, CUstream stream), (executable, stream))
FP_SAME_STREAM(cudaGraphUpload, cuGraphUpload, (CUgraphExec executable, CUstream stream), (executable, stream))
