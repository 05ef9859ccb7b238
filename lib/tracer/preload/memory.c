#include "lib/tracer/preload/notes.h"

#include <string.h>

CUdeviceptr fp_mapped(void *host)
{
    CUdeviceptr address;
    return FP_CU(cuMemHostGetDevicePointer_v2, &address, host, 0) == CUDA_SUCCESS ? address : (uintptr_t)host;
}

void fp_note_alloc(CUdeviceptr address, size_t size, enum fp_memory memory, const char *name)
{
    if (address && size)
        fp_say_event((struct fp_event){FP_EVENT_ALLOC, .alloc = {address, size, memory, NULL}}, name);
}

void fp_note_imported(CUdeviceptr address)
{
    size_t size;
    if (FP_CU(cuMemGetAddressRange_v2, &address, &size, address) == CUDA_SUCCESS)
        fp_note_alloc(address, size, FP_MEMORY_PEER, NULL);
    else
        fp_note_gap("memory of another process was used, and its size is unknown");
}

void fp_note_pooled(uint64_t stream, CUdeviceptr address, size_t size)
{
    if (stream != FP_NO_STREAM && address)
        fp_say((struct fp_message){FP_SAY_POOLED, .pooled = {stream, address, size}}, NULL, NULL);
}

void fp_note_free(CUdeviceptr address)
{
    if (address)
        fp_say_event((struct fp_event){FP_EVENT_FREE, .free.address = address}, NULL);
}

CUresult fp_free_host(CUresult (*real)(void *), void *host)
{
    CUdeviceptr address = fp_mapped(host);
    CUresult result = real(host);
    if (result == CUDA_SUCCESS)
        fp_note_free(address);
    return result;
}

void fp_note_shared(CUdeviceptr address)
{
    size_t size;
    if (address)
        FP_CU(cuMemGetAddressRange_v2, &address, &size, address);
    fp_say((struct fp_message){FP_SAY_SHARED, .address = address}, NULL, NULL);
}

void fp_note_access(const CUmemAccessDesc *access, size_t count)
{
    if (count > 1 ||
        (count && (access->location.type != CU_MEM_LOCATION_TYPE_DEVICE || access->location.id != fp_device_of(NULL))))
        fp_note_shared(0);
}

/* 0 for pageable memory, which the driver does not know. */
static unsigned type_at(CUdeviceptr address)
{
    unsigned type = 0;
    return FP_CU(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == CUDA_SUCCESS ? type : 0;
}

static bool is_managed(CUdeviceptr address)
{
    unsigned managed = 0;
    return FP_CU(cuPointerGetAttribute, &managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address) == CUDA_SUCCESS && managed;
}

/* One end of a copy, as the driver's structures give it. */
struct end {
    unsigned type;
    const void *host;
    CUdeviceptr device;
    size_t x, y, z, pitch, rows;
};

static struct fp_copy_end resolve(const struct end *end, bool is_destination, struct fp_copy_call *call)
{
    CUdeviceptr address = end->type == CU_MEMORYTYPE_HOST ? (uintptr_t)end->host : end->device;
    bool asks = end->type == CU_MEMORYTYPE_UNIFIED || (end->type == CU_MEMORYTYPE_HOST && is_destination);
    unsigned type = asks ? type_at(address) : end->type;
    bool on_host = type <= CU_MEMORYTYPE_HOST;
    /* The runtime passes managed memory as unified, whichever side the program called it. */
    call->has_host_end |= on_host || end->type == CU_MEMORYTYPE_HOST || (asks && is_managed(address));
    call->to_pageable |= is_destination && !type;
    if (type != CU_MEMORYTYPE_DEVICE || !address)
        return (struct fp_copy_end){0};
    return (struct fp_copy_end){address + (end->z * end->rows + end->y) * end->pitch + end->x, end->pitch, end->rows};
}

static struct fp_copy_call describe(struct end dst, struct end src, size_t width, size_t height, size_t depth)
{
    struct fp_copy_call call = {.rows = {.width = width, .height = height, .depth = depth}};
    call.rows.dst = resolve(&dst, true, &call);
    call.rows.src = resolve(&src, false, &call);
    return call;
}

struct fp_copy_call fp_copy_1d(unsigned dst_type, CUdeviceptr dst, unsigned src_type, CUdeviceptr src, size_t size)
{
    return describe((struct end){dst_type, (void *)dst, dst, .pitch = size},
                    (struct end){src_type, (void *)src, src, .pitch = size}, size, 1, 1);
}

struct fp_copy_call fp_copy_2d(const CUDA_MEMCPY2D *p)
{
    return describe(
        (struct end){p->dstMemoryType, p->dstHost, p->dstDevice, p->dstXInBytes, p->dstY, 0, p->dstPitch, 0},
        (struct end){p->srcMemoryType, p->srcHost, p->srcDevice, p->srcXInBytes, p->srcY, 0, p->srcPitch, 0},
        p->WidthInBytes, p->Height, 1);
}

struct fp_copy_call fp_copy_3d(const CUDA_MEMCPY3D *p)
{
    return describe((struct end){p->dstMemoryType, p->dstHost, p->dstDevice, p->dstXInBytes, p->dstY, p->dstZ,
                                 p->dstPitch, p->dstHeight},
                    (struct end){p->srcMemoryType, p->srcHost, p->srcDevice, p->srcXInBytes, p->srcY, p->srcZ,
                                 p->srcPitch, p->srcHeight},
                    p->WidthInBytes, p->Height, p->Depth);
}

struct fp_copy_call fp_fill(CUdeviceptr dst, size_t pitch, size_t width, size_t height)
{
    return (struct fp_copy_call){.rows = {.width = width, .height = height, .depth = 1, .dst = {dst, pitch, height}}};
}

/* Even an asynchronous copy to pageable memory returns only when it is done, and programs rely on that. */
void fp_note_copy(uint64_t stream, struct fp_copy_call copy, bool synchronous)
{
    if (stream == FP_NO_STREAM)
        return;
    copy.rows.stream = stream;
    fp_say((struct fp_message){FP_SAY_COPY, .copy = copy.rows}, NULL, NULL);
    if (copy.to_pageable || (synchronous && copy.has_host_end))
        fp_note_sync(FP_EVENT_STREAM_SYNC, stream, NULL);
}

void fp_note_peer_copy(uint64_t stream, struct fp_copy_call copy)
{
    struct fp_event all_wait = {FP_EVENT_DEVICE_SYNC, .sync.device = FP_ALL_DEVICES};
    fp_say_event(all_wait, NULL);
    fp_note_copy(stream, copy, false);
    fp_say_event(all_wait, NULL);
}

void fp_note_batch(uint64_t stream, const CUdeviceptr *dsts, const CUdeviceptr *srcs, const size_t *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fp_note_copy(stream, fp_copy_1d(CU_MEMORYTYPE_UNIFIED, dsts[i], CU_MEMORYTYPE_UNIFIED, srcs[i], sizes[i]),
                     false);
}
