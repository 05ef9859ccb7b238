/* Streams, events, host functions and capture. */
#include "lib/emulator/runtime/runtime.h"

FP_FORWARD(cudaStreamCreate, (CUstream * stream), cuStreamCreate(stream, 0))
FP_SAME(cudaStreamCreateWithFlags, cuStreamCreate, (CUstream * stream, unsigned flags), (stream, flags))
FP_SAME(cudaStreamCreateWithPriority, cuStreamCreateWithPriority, (CUstream * stream, unsigned flags, int priority),
        (stream, flags, priority))
FP_SAME(cudaStreamDestroy, cuStreamDestroy_v2, (CUstream stream), (stream))
FP_SAME_STREAM(cudaStreamSynchronize, cuStreamSynchronize, (CUstream stream), (stream))
FP_SAME_STREAM(cudaStreamQuery, cuStreamQuery, (CUstream stream), (stream))
FP_SAME_STREAM(cudaStreamWaitEvent, cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
               (stream, event, flags))
FP_SAME_STREAM(cudaStreamGetFlags, cuStreamGetFlags, (CUstream stream, unsigned *flags), (stream, flags))
FP_SAME_STREAM(cudaStreamGetPriority, cuStreamGetPriority, (CUstream stream, int *priority), (stream, priority))
FP_SAME_STREAM(cudaStreamGetId, cuStreamGetId, (CUstream stream, unsigned long long *id), (stream, id))
FP_SAME_STREAM(cudaStreamGetDevice, cuStreamGetDevice, (CUstream stream, int *device), (stream, device))
FP_SAME_STREAM(cudaStreamGetAttribute, cuStreamGetAttribute,
               (CUstream stream, unsigned id, CUlaunchAttributeValue *value), (stream, id, value))
FP_SAME_STREAM(cudaStreamSetAttribute, cuStreamSetAttribute,
               (CUstream stream, unsigned id, const CUlaunchAttributeValue *value), (stream, id, value))
FP_SAME_STREAM(cudaLaunchHostFunc, cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *data),
               (stream, function, data))
FP_SAME_STREAM(cudaStreamAddCallback, cuStreamAddCallback,
               (CUstream stream, CUstreamCallback callback, void *data, unsigned flags),
               (stream, callback, data, flags))

FP_FORWARD(cudaEventCreate, (CUevent * event), cuEventCreate(event, 0))
FP_SAME(cudaEventCreateWithFlags, cuEventCreate, (CUevent * event, unsigned flags), (event, flags))
FP_SAME(cudaEventDestroy, cuEventDestroy_v2, (CUevent event), (event))
FP_SAME(cudaEventSynchronize, cuEventSynchronize, (CUevent event), (event))
FP_SAME(cudaEventQuery, cuEventQuery, (CUevent event), (event))
FP_SAME(cudaEventElapsedTime, cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end),
        (milliseconds, start, end))
FP_SAME_STREAM(cudaEventRecord, cuEventRecord, (CUevent event, CUstream stream), (event, stream))
FP_SAME_STREAM(cudaEventRecordWithFlags, cuEventRecordWithFlags, (CUevent event, CUstream stream, unsigned flags),
               (event, stream, flags))

FP_SAME(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (unsigned *mode), (mode))
FP_SAME_STREAM(cudaStreamBeginCapture, cuStreamBeginCapture_v2, (CUstream stream, unsigned mode), (stream, mode))
FP_SAME_STREAM(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph,
               (CUstream stream, CUgraph graph, const CUgraphNode *nodes, const CUgraphEdgeData *data, size_t count,
                unsigned mode),
               (stream, graph, nodes, data, count, mode))
FP_SAME_STREAM(cudaStreamEndCapture, cuStreamEndCapture, (CUstream stream, CUgraph *graph), (stream, graph))
FP_SAME_STREAM(cudaStreamIsCapturing, cuStreamIsCapturing, (CUstream stream, unsigned *status), (stream, status))
