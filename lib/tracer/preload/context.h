/* The driver's contexts, each with its ring. */
#ifndef FP_LIB_TRACER_PRELOAD_CONTEXT_H
#define FP_LIB_TRACER_PRELOAD_CONTEXT_H
#include "lib/tracer/preload/driver.h"
#include "lib/tracer/preload/relay.h"

/* It is never freed, so its address names one life of a handle. */
struct fp_gpu_context {
    CUcontext handle;
    CUdevice device;
    bool ended, faulted;
    uint32_t ring_number; /* 0 until a kernel needs the ring */
    struct fp_ring *ring;
    struct fp_relay *relay; /* if the GPU cannot write to that ring itself */
    uint64_t counters, ring_address, slots;
    _Atomic uint64_t next_position; /* in direct recording, in place of the counters */
    CUstream stream;                /* the tracer's own, which waits for no other */
    char *failure;                  /* why it can have no ring */
    struct fp_gpu_context *older;
};

/* For NULL, the thread's current one. NULL if there is none. */
struct fp_gpu_context *fp_context_of(CUcontext handle);
CUdevice fp_device_of(CUcontext handle);

/* For the current context, one thread at a time. Returns NULL, or why there can be no ring. */
const char *fp_open_ring(struct fp_gpu_context *context);
CUresult fp_upload(const struct fp_gpu_context *context, CUdeviceptr to, const void *from, size_t size);

/* Makes a context current, unless it is NULL or current already. Pass the result to fp_leave. */
bool fp_enter(CUcontext handle);
void fp_leave(bool entered);

void fp_note_primary(CUcontext handle, CUdevice device);
/* These make a call that ends a context. A release does so only if it was the last user's. */
CUresult fp_end_primary(CUresult (*real)(CUdevice), CUdevice device, bool surely);
CUresult fp_end_context(CUresult (*real)(CUcontext), CUcontext handle);
CUresult fp_end_green_context(CUresult (*real)(CUgreenCtx), CUgreenCtx green);
/* Reports an error that has stopped the current context, and returns `result`. */
CUresult fp_note_result(CUresult result);

#endif
