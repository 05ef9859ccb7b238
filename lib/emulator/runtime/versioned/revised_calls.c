/* The calls that differ between CUDA 12 and 13. What 12 calls a later revision of a function, 13 calls by the plain
 * name. This folder is compiled once for each FP_RUNTIME_VERSION. */
#include "lib/emulator/runtime/nodes.h"

#define IS_12 (FP_RUNTIME_VERSION < 13000)
#if IS_12
#define NEWEST(name, revision) name##revision
#else
#define NEWEST(name, revision) name
#endif
/* These expand the name first. */
#define SAME(name, ...) FP_SAME(name, __VA_ARGS__)
#define SAME_STREAM(name, ...) FP_SAME_STREAM(name, __VA_ARGS__)

#define EDGES CUgraph graph, const CUgraphNode *from, const CUgraphNode *to
#define PLACE CUgraphNode *node, CUgraph graph, const CUgraphNode *earlier
#define CAPTURE_INFO \
    CUstream stream, unsigned *status, unsigned long long *id, CUgraph *graph, const CUgraphNode **nodes
#define BATCH                                                                                                        \
    CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, CUmemcpyAttributes *attributes, size_t *starts, \
        size_t attribute_count
#define BATCH_NAMES to, from, sizes, count, attributes, starts, attribute_count

FP_CALL(cudaRuntimeGetVersion, (int *version))
{
    return fp_keep_error(FP_GIVE(version, FP_RUNTIME_VERSION));
}

FP_CALL(cudaGetDriverEntryPointByVersion,
        (const char *name, void **function, unsigned version, unsigned long long flags, unsigned *status))
{
    return FP_IN_CONTEXT(cuGetProcAddress_v2(name, function, (int)version, flags, status));
}

FP_CALL(cudaGetDriverEntryPointByVersion_ptsz,
        (const char *name, void **function, unsigned version, unsigned long long flags, unsigned *status))
{
    return cudaGetDriverEntryPointByVersion(name, function, version,
                                            flags ?: CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, status);
}

#define ENTRY_POINT (const char *name, void **function, unsigned long long flags, unsigned *status)
FP_FORWARD(cudaGetDriverEntryPoint, ENTRY_POINT,
           cudaGetDriverEntryPointByVersion(name, function, FP_RUNTIME_VERSION, flags, status))
FP_FORWARD(cudaGetDriverEntryPoint_ptsz, ENTRY_POINT,
           cudaGetDriverEntryPointByVersion_ptsz(name, function, FP_RUNTIME_VERSION, flags, status))

SAME(NEWEST(cudaGraphAddNode, _v2), fp_add_node,
     (PLACE, const CUgraphEdgeData *data, size_t count, CUgraphNodeParams *p), (node, graph, earlier, data, count, p))
SAME(NEWEST(cudaGraphAddDependencies, _v2), cuGraphAddDependencies_v2,
     (EDGES, const CUgraphEdgeData *data, size_t count), (graph, from, to, data, count))
SAME(NEWEST(cudaGraphRemoveDependencies, _v2), cuGraphRemoveDependencies_v2,
     (EDGES, const CUgraphEdgeData *data, size_t count), (graph, from, to, data, count))
SAME(NEWEST(cudaGraphGetEdges, _v2), cuGraphGetEdges_v2,
     (CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data, size_t *count),
     (graph, from, to, data, count))
SAME(NEWEST(cudaGraphNodeGetDependencies, _v2), cuGraphNodeGetDependencies_v2,
     (CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *data, size_t *count), (node, nodes, data, count))
SAME(NEWEST(cudaGraphNodeGetDependentNodes, _v2), cuGraphNodeGetDependentNodes_v2,
     (CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *data, size_t *count), (node, nodes, data, count))
SAME(NEWEST(cudaMemAdvise, _v2), cuMemAdvise_v2,
     (CUdeviceptr address, size_t size, unsigned advice, CUmemLocation location), (address, size, advice, location))
SAME_STREAM(NEWEST(cudaMemPrefetchAsync, _v2), cuMemPrefetchAsync_v2,
            (CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags, CUstream stream),
            (address, size, location, flags, stream))
SAME_STREAM(NEWEST(cudaStreamGetCaptureInfo, _v3), cuStreamGetCaptureInfo_v3,
            (CAPTURE_INFO, const CUgraphEdgeData **data, size_t *count),
            (stream, status, id, graph, nodes, data, count))
SAME_STREAM(NEWEST(cudaStreamUpdateCaptureDependencies, _v2), cuStreamUpdateCaptureDependencies_v2,
            (CUstream stream, CUgraphNode *nodes, const CUgraphEdgeData *data, size_t count, unsigned flags),
            (stream, nodes, data, count, flags))

#if IS_12
FP_FORWARD(cudaGraphAddNode, (PLACE, size_t count, CUgraphNodeParams *p),
           fp_add_node(node, graph, earlier, NULL, count, p))
SAME(cudaGraphAddDependencies, cuGraphAddDependencies, (EDGES, size_t count), (graph, from, to, count))
SAME(cudaGraphRemoveDependencies, cuGraphRemoveDependencies, (EDGES, size_t count), (graph, from, to, count))
SAME(cudaGraphGetEdges, cuGraphGetEdges, (CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count),
     (graph, from, to, count))
SAME(cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode *nodes, size_t *count),
     (node, nodes, count))
SAME(cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes,
     (CUgraphNode node, CUgraphNode *nodes, size_t *count), (node, nodes, count))
SAME(cudaMemAdvise, cuMemAdvise, (CUdeviceptr address, size_t size, unsigned advice, int device),
     (address, size, advice, device))
SAME(cudaEventElapsedTime_v2, cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end),
     (milliseconds, start, end))
SAME(cudaThreadSynchronize, cuCtxSynchronize, (void), ())
SAME(cudaThreadGetLimit, cuCtxGetLimit, (size_t * value, unsigned limit), (value, limit))
SAME(cudaThreadSetLimit, cuCtxSetLimit, (unsigned limit, size_t value), (limit, value))
SAME(cudaThreadGetCacheConfig, cuCtxGetCacheConfig, (unsigned *config), (config))
SAME(cudaThreadSetCacheConfig, cuCtxSetCacheConfig, (unsigned config), (config))
SAME(cudaThreadExit, fp_reset_device, (void), ())
SAME_STREAM(cudaMemPrefetchAsync, cuMemPrefetchAsync, (CUdeviceptr address, size_t size, int device, CUstream stream),
            (address, size, device, stream))
SAME_STREAM(cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo,
            (CUstream stream, unsigned *status, unsigned long long *id), (stream, status, id))
SAME_STREAM(cudaStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2, (CAPTURE_INFO, size_t *count),
            (stream, status, id, graph, nodes, count))
SAME_STREAM(cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies,
            (CUstream stream, CUgraphNode *nodes, size_t count, unsigned flags), (stream, nodes, count, flags))
SAME_STREAM(cudaMemcpyBatchAsync, cuMemcpyBatchAsync, (BATCH, size_t *failed, CUstream stream),
            (BATCH_NAMES, failed, stream))
#else
SAME_STREAM(cudaMemcpyBatchAsync, cuMemcpyBatchAsync_v2, (BATCH, CUstream stream), (BATCH_NAMES, stream))
#endif
