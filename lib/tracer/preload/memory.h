/* Tells `record` about allocations. */
#ifndef FP_LIB_TRACER_PRELOAD_MEMORY_H
#define FP_LIB_TRACER_PRELOAD_MEMORY_H
#include "lib/tracer/preload/channel.h"
#include "lib/tracer/preload/streams.h"

/* The address by which kernels reach host memory. */
CUdeviceptr fp_mapped(void *host);
bool fp_is_managed(CUdeviceptr address);

void fp_note_alloc(CUdeviceptr address, size_t size, enum fp_memory memory, const char *name);
void fp_note_imported(CUdeviceptr address);
/* An allocation in stream order, or with a size of 0 a free. */
void fp_note_pooled(uint64_t stream, CUdeviceptr address, size_t size);
/* `waits` says that the host has first waited for the device, unless the memory came from a pool. */
void fp_note_free(CUdeviceptr address, bool waits);
CUresult fp_free_host(CUresult (*real)(void *), void *host);
/* See FP_SAY_SHARED. */
void fp_note_shared(CUdeviceptr address);
void fp_note_access(const CUmemAccessDesc *access, size_t count);

#endif
