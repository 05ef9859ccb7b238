#include "lib/tracer/preload/copies.h"

#include "lib/tracer/preload/arrays.h"
#include "lib/tracer/preload/memory.h"
#include "lib/tracer/preload/order.h"

enum place_kind { PAGEABLE, PINNED_OR_MANAGED, ON_DEVICE };

/* The type that the program names says little: the runtime passes on whatever it was told. */
static enum place_kind resolve(const struct fp_copy_place *place, struct fp_copy_end *end)
{
    *end = (struct fp_copy_end){place->type == CU_MEMORYTYPE_HOST ? (uintptr_t)place->host : place->device,
                                place->pitch, place->rows};
    unsigned type = place->type;
    if (type == CU_MEMORYTYPE_ARRAY) {
        struct fp_texture layout = fp_array_layout(place->array);
        *end = (struct fp_copy_end){layout.address, layout.pitch, layout.extent[1]};
    } else if (FP_CU(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, end->address) != CUDA_SUCCESS) {
        type = place->type == CU_MEMORYTYPE_DEVICE ? place->type : 0;
    }
    bool on_host = type == CU_MEMORYTYPE_HOST || (type == CU_MEMORYTYPE_DEVICE && fp_is_managed(end->address));
    end->address = !type ? 0 : type == CU_MEMORYTYPE_HOST ? fp_mapped((void *)end->address) : end->address;
    if (end->address)
        end->address += (place->z * end->rows + place->y) * end->pitch + place->x;
    return !type ? PAGEABLE : on_host ? PINNED_OR_MANAGED : ON_DEVICE;
}

static struct fp_copy_call describe(struct fp_copy_place dst, struct fp_copy_place src, size_t width, size_t height,
                                    size_t depth)
{
    struct fp_copy_call call = {.rows = {.width = width, .height = height, .depth = depth}};
    enum place_kind to = resolve(&dst, &call.rows.dst), from = resolve(&src, &call.rows.src);
    call.has_host_end = to != ON_DEVICE || from != ON_DEVICE;
    call.to_pageable = to == PAGEABLE;
    call.uploads = to == ON_DEVICE && from == PAGEABLE;
    return call;
}

struct fp_copy_call fp_copy_1d(struct fp_copy_place dst, struct fp_copy_place src, size_t size)
{
    return describe(dst, src, size, 1, 1);
}

#define END_OF(p, end, z, rows)                                                                                      \
    (struct fp_copy_place)                                                                                           \
    {                                                                                                                \
        (p)->end##MemoryType, (p)->end##Host, (p)->end##Device, (p)->end##Array, (p)->end##XInBytes, (p)->end##Y, z, \
            (p)->end##Pitch, rows                                                                                    \
    }

struct fp_copy_call fp_copy_2d(const CUDA_MEMCPY2D *p)
{
    return describe(END_OF(p, dst, 0, 0), END_OF(p, src, 0, 0), p->WidthInBytes, p->Height, 1);
}

struct fp_copy_call fp_copy_3d(const CUDA_MEMCPY3D *p)
{
    return describe(END_OF(p, dst, p->dstZ, p->dstHeight), END_OF(p, src, p->srcZ, p->srcHeight), p->WidthInBytes,
                    p->Height, p->Depth);
}

struct fp_copy_call fp_fill(CUdeviceptr dst, size_t pitch, size_t width, size_t height)
{
    struct fp_copy_call call = {.rows = {.width = width, .height = height, .depth = 1, .fills = true}};
    struct fp_copy_place place = {CU_MEMORYTYPE_DEVICE, .device = dst, .pitch = pitch, .rows = height};
    call.has_host_end = resolve(&place, &call.rows.dst) != ON_DEVICE;
    return call;
}

/* As the manual's "API synchronization behavior" has it. A synchronous upload waits for the stream first, and returns
 * when its bytes are staged. Even an asynchronous copy to pageable memory returns only when it is done, and programs
 * rely on that. */
void fp_note_copy(uint64_t stream, struct fp_copy_call copy, bool synchronous)
{
    if (stream == FP_NO_STREAM)
        return;
    copy.rows.stream = stream;
    copy.rows.staged = synchronous && copy.uploads;
    if (copy.rows.staged)
        fp_note_sync(FP_EVENT_STREAM_SYNC, stream, NULL);
    fp_say((struct fp_message){FP_SAY_COPY, .copy = copy.rows}, NULL, NULL);
    if (copy.to_pageable || (synchronous && copy.has_host_end && !copy.uploads))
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
    for (size_t i = 0; i < count; i++) {
        struct fp_copy_place dst = {CU_MEMORYTYPE_UNIFIED, .device = dsts[i]},
                             src = {CU_MEMORYTYPE_UNIFIED, .device = srcs ? srcs[i] : 0};
        fp_note_copy(stream, srcs ? fp_copy_1d(dst, src, sizes[i]) : fp_fill(dsts[i], 0, sizes[i], 1), false);
    }
}
