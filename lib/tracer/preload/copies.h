/* Tells `record` about copies and memsets, and how long each makes the host wait. */
#ifndef FP_LIB_TRACER_PRELOAD_COPIES_H
#define FP_LIB_TRACER_PRELOAD_COPIES_H
#include "lib/tracer/preload/cuda_types.h"
#include "lib/tracer/protocol.h"

struct fp_copy_call {
    struct fp_block_copy rows;
    bool has_host_end; /* pageable, pinned or managed */
    bool to_pageable;
    bool uploads; /* from pageable memory to the device's own */
};

/* One end of a copy, as the driver's structures give it. */
struct fp_copy_place {
    unsigned type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t x, y, z, pitch, rows;
};

struct fp_copy_call fp_copy_1d(struct fp_copy_place dst, struct fp_copy_place src, size_t size);
struct fp_copy_call fp_copy_2d(const CUDA_MEMCPY2D *copy);
struct fp_copy_call fp_copy_3d(const CUDA_MEMCPY3D *copy);
struct fp_copy_call fp_fill(CUdeviceptr dst, size_t pitch, size_t width, size_t height);

/* `synchronous` is for a call without Async in its name. */
void fp_note_copy(uint64_t stream, struct fp_copy_call copy, bool synchronous);
/* One that is serialized with all work of both devices. */
void fp_note_peer_copy(uint64_t stream, struct fp_copy_call copy);
/* Without sources, the memory is discarded, which counts as a write. */
void fp_note_batch(uint64_t stream, const CUdeviceptr *dsts, const CUdeviceptr *srcs, const size_t *sizes,
                   size_t count);

#endif
