/* Tells `record` about the host's calls: memory.c about allocations and copies, order.c about the rest. */
#ifndef FP_LIB_TRACER_PRELOAD_NOTES_H
#define FP_LIB_TRACER_PRELOAD_NOTES_H
#include "lib/tracer/preload/channel.h"
#include "lib/tracer/preload/context.h"
#include "lib/tracer/preload/table.h"

/* Never NULL: without memory it is a text that says so. End it with fp_text_free. */
char *fp_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
void fp_text_free(char *text);

void fp_note_gap(const char *reason);
/* A gap that may have ordered something. All earlier work is taken to have ended, so that no race is invented. */
void fp_note_unseen(const char *reason);
/* Any pointer may name an event. */
void fp_note_sync(enum fp_event_type type, uint64_t stream, const void *event);
void fp_note_device_sync(CUcontext context);
CUresult fp_host_function(__typeof__(fp_driver.cuLaunchHostFunc) real, CUstream stream, bool per_thread,
                          CUhostFn function, void *data);
CUresult fp_host_callback(__typeof__(fp_driver.cuStreamAddCallback) real, CUstream stream, bool per_thread,
                          CUstreamCallback callback, void *data, unsigned flags);

/* The address by which kernels reach host memory. */
CUdeviceptr fp_mapped(void *host);
void fp_note_alloc(CUdeviceptr address, size_t size, enum fp_memory memory, const char *name);
void fp_note_imported(CUdeviceptr address);
/* An allocation in stream order, or with a size of 0 a free. */
void fp_note_pooled(uint64_t stream, CUdeviceptr address, size_t size);
void fp_note_free(CUdeviceptr address);
CUresult fp_free_host(CUresult (*real)(void *), void *host);
/* See FP_SAY_SHARED. */
void fp_note_shared(CUdeviceptr address);
void fp_note_access(const CUmemAccessDesc *access, size_t count);

struct fp_copy_call {
    struct fp_block_copy rows;
    bool has_host_end, to_pageable;
};

struct fp_copy_call fp_copy_1d(unsigned dst_type, CUdeviceptr dst, unsigned src_type, CUdeviceptr src, size_t size);
struct fp_copy_call fp_copy_2d(const CUDA_MEMCPY2D *copy);
struct fp_copy_call fp_copy_3d(const CUDA_MEMCPY3D *copy);
struct fp_copy_call fp_fill(CUdeviceptr dst, size_t pitch, size_t width, size_t height);
void fp_note_copy(uint64_t stream, struct fp_copy_call copy, bool synchronous);
/* One that is serialized with all work of both devices. */
void fp_note_peer_copy(uint64_t stream, struct fp_copy_call copy);
void fp_note_batch(uint64_t stream, const CUdeviceptr *dsts, const CUdeviceptr *srcs, const size_t *sizes,
                   size_t count);

#endif
