/* Copies and fills on a stream. How long each call waits follows "API synchronization behavior" in NVIDIA's manual. */
#include "lib/emulator/driver/copies.h"
#include "lib/emulator/driver/streams.h"

enum manner { ASYNCHRONOUS, SYNCHRONOUS };

static CUresult submit_and_wait(CUstream stream, struct fp_work work)
{
    CUcontext context = stream->context;
    CUresult admitted = stream->capture ? fp_capture_fail(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                                        : fp_stream_admit(stream);
    FP_TRY(admitted);
    struct fp_operation *operation = fp_stream_append(stream, work);
    fp_operation_submit(operation);
    fp_await(operation);
    return fp_context_usable(context, &context);
}

static CUresult copy_rows(const CUDA_MEMCPY3D *copy, CUstream stream, enum manner manner)
{
    FP_ENTER_STREAM();
    struct fp_copy_ends ends;
    FP_TRY(fp_copy_check(copy, &ends));
    struct fp_work work = {CU_GRAPH_NODE_TYPE_MEMCPY, .copy = *copy};
    if (manner == SYNCHRONOUS ? ends.has_host_end : ends.to_pageable && !stream->capture)
        return submit_and_wait(stream, work);
    /* The program may change pageable memory as soon as the call returns. */
    if (ends.from_pageable && !stream->capture)
        work.staged = fp_copy_stage(&work.copy);
    return fp_stream_submit(stream, work);
}

static CUresult copy_2d(const CUDA_MEMCPY2D *p, CUstream stream, enum manner manner)
{
    FP_VALID(p);
    CUDA_MEMCPY3D copy = {.srcXInBytes = p->srcXInBytes,
                          .srcY = p->srcY,
                          .srcMemoryType = p->srcMemoryType,
                          .srcHost = p->srcHost,
                          .srcDevice = p->srcDevice,
                          .srcArray = p->srcArray,
                          .srcPitch = p->srcPitch,
                          .dstXInBytes = p->dstXInBytes,
                          .dstY = p->dstY,
                          .dstMemoryType = p->dstMemoryType,
                          .dstHost = p->dstHost,
                          .dstDevice = p->dstDevice,
                          .dstArray = p->dstArray,
                          .dstPitch = p->dstPitch,
                          .WidthInBytes = p->WidthInBytes,
                          .Height = p->Height,
                          .Depth = 1};
    return copy_rows(&copy, stream, manner);
}

static CUresult copy_bytes(unsigned to_type, CUdeviceptr to, unsigned from_type, CUdeviceptr from, size_t size,
                           CUstream stream, enum manner manner)
{
    CUDA_MEMCPY3D copy = fp_linear_copy(to_type, to, from_type, from, size);
    return copy_rows(&copy, stream, manner);
}

/* Defines the call that waits and the one that takes a stream. */
#define LINEAR_COPIES(name, asynchronous_name, To, to_type, From, from_type)                                      \
    FP_DEFAULT_STREAM_CALL(name, (To to, From from, size_t size), (to, from, size))                               \
    {                                                                                                             \
        return copy_bytes(to_type, (uintptr_t)to, from_type, (uintptr_t)from, size, stream, SYNCHRONOUS);         \
    }                                                                                                             \
    FP_STREAM_CALL(asynchronous_name, (To to, From from, size_t size, CUstream stream), (to, from, size, stream)) \
    {                                                                                                             \
        return copy_bytes(to_type, (uintptr_t)to, from_type, (uintptr_t)from, size, stream, ASYNCHRONOUS);        \
    }

LINEAR_COPIES(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CU_MEMORYTYPE_UNIFIED, CUdeviceptr, CU_MEMORYTYPE_UNIFIED)
LINEAR_COPIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, CUdeviceptr, CU_MEMORYTYPE_DEVICE, const void *,
              CU_MEMORYTYPE_HOST)
LINEAR_COPIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, void *, CU_MEMORYTYPE_HOST, CUdeviceptr, CU_MEMORYTYPE_DEVICE)
LINEAR_COPIES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, CUdeviceptr, CU_MEMORYTYPE_DEVICE, CUdeviceptr,
              CU_MEMORYTYPE_DEVICE)

#define DESCRIBED_COPIES(name, asynchronous_name, Copy, submit)                            \
    FP_DEFAULT_STREAM_CALL(name, (const Copy *copy), (copy))                               \
    {                                                                                      \
        return submit(copy, stream, SYNCHRONOUS);                                          \
    }                                                                                      \
    FP_STREAM_CALL(asynchronous_name, (const Copy *copy, CUstream stream), (copy, stream)) \
    {                                                                                      \
        return submit(copy, stream, ASYNCHRONOUS);                                         \
    }

DESCRIBED_COPIES(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, CUDA_MEMCPY2D, copy_2d)
DESCRIBED_COPIES(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, CUDA_MEMCPY3D, copy_rows)
DESCRIBED_COPIES(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, CUDA_MEMCPY3D_PEER, copy_rows)

FP_DEFAULT_STREAM_CALL(cuMemcpy2DUnaligned_v2, (const CUDA_MEMCPY2D *copy), (copy))
{
    return copy_2d(copy, stream, SYNCHRONOUS);
}

#define PEERS \
    CUdeviceptr to, FP_UNUSED CUcontext to_context, CUdeviceptr from, FP_UNUSED CUcontext from_context, size_t size

/* It is serialized with all work of both contexts. */
FP_DEFAULT_STREAM_CALL(cuMemcpyPeer, (PEERS), (to, to_context, from, from_context, size))
{
    {
        FP_ENTER();
        fp_await_device();
    }
    FP_TRY(cuMemcpyDtoDAsync_v2(to, from, size, stream));
    return cuStreamSynchronize(stream);
}

FP_STREAM_CALL(cuMemcpyPeerAsync, (PEERS, CUstream stream), (to, to_context, from, from_context, size, stream))
{
    return cuMemcpyDtoDAsync_v2(to, from, size, stream);
}

/* The attributes say when the sources may be read. Reading them as cuMemcpyAsync does is always allowed. */
#define BATCH                                                                                                  \
    CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, FP_UNUSED CUmemcpyAttributes *attributes, \
        FP_UNUSED size_t *attribute_starts, FP_UNUSED size_t attribute_count
#define BATCH_NAMES to, from, sizes, count, attributes, attribute_starts, attribute_count

FP_STREAM_CALL(cuMemcpyBatchAsync, (BATCH, size_t *failed, CUstream stream), (BATCH_NAMES, failed, stream))
{
    FP_VALID(to && from && sizes && count && stream && stream != CU_STREAM_LEGACY);
    for (size_t i = 0; i < count; i++) {
        FP_OFFER(failed, i);
        FP_TRY(cuMemcpyAsync(to[i], from[i], sizes[i], stream));
    }
    FP_OFFER(failed, SIZE_MAX);
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cuMemcpyBatchAsync_v2, (BATCH, CUstream stream), (BATCH_NAMES, stream))
{
    return cuMemcpyBatchAsync(BATCH_NAMES, NULL, stream);
}

static CUresult fill_rows(CUDA_MEMSET_NODE_PARAMS fill, CUstream stream, enum manner manner)
{
    FP_ENTER_STREAM();
    bool on_host;
    FP_TRY(fp_fill_check(&fill, &on_host));
    struct fp_work work = {CU_GRAPH_NODE_TYPE_MEMSET, .fill = fill};
    return manner == SYNCHRONOUS && on_host ? submit_and_wait(stream, work) : fp_stream_submit(stream, work);
}

#define FILL(pitch, height) ((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height})
#define FILLS(bits, Value)                                                                                        \
    FP_DEFAULT_STREAM_CALL(cuMemsetD##bits##_v2, (CUdeviceptr to, Value value, size_t width), (to, value, width)) \
    {                                                                                                             \
        return fill_rows(FILL(0, 1), stream, SYNCHRONOUS);                                                        \
    }                                                                                                             \
    FP_STREAM_CALL(cuMemsetD##bits##Async, (CUdeviceptr to, Value value, size_t width, CUstream stream),          \
                   (to, value, width, stream))                                                                    \
    {                                                                                                             \
        return fill_rows(FILL(0, 1), stream, ASYNCHRONOUS);                                                       \
    }                                                                                                             \
    FP_DEFAULT_STREAM_CALL(cuMemsetD2D##bits##_v2,                                                                \
                           (CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height),              \
                           (to, pitch, value, width, height))                                                     \
    {                                                                                                             \
        return fill_rows(FILL(pitch, height), stream, SYNCHRONOUS);                                               \
    }                                                                                                             \
    FP_STREAM_CALL(cuMemsetD2D##bits##Async,                                                                      \
                   (CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height, CUstream stream),     \
                   (to, pitch, value, width, height, stream))                                                     \
    {                                                                                                             \
        return fill_rows(FILL(pitch, height), stream, ASYNCHRONOUS);                                              \
    }

FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)
