/* The driver's contexts, each with its ring, and their streams. */
#ifndef FP_LIB_TRACER_PRELOAD_CONTEXT_H
#define FP_LIB_TRACER_PRELOAD_CONTEXT_H
#include "lib/tracer/preload/driver.h"
#include "lib/tracer/ring.h"

/* It is never freed, so its address names one life of a handle. */
struct fp_gpu_context {
    CUcontext handle;
    CUdevice device;
    bool ended, faulted;
    uint32_t ring_number; /* 0 until a kernel needs the ring */
    struct fp_ring *ring;
    uint64_t counters, ring_address, slots;
    _Atomic uint64_t next_position; /* in direct recording, in place of the counters */
    CUstream stream;                /* the tracer's own, which waits for no other */
    char *failure;                  /* why it can have no ring */
    struct fp_gpu_context *older;
};

/* For NULL, the thread's current one. NULL if there is none. */
struct fp_gpu_context *fp_context_of(CUcontext handle);
CUdevice fp_device_of(CUcontext handle);
uint32_t fp_sm_of(CUdevice device);

/* For the current context, one thread at a time. Returns NULL, or why there can be no ring. */
const char *fp_open_ring(struct fp_gpu_context *context);
CUresult fp_upload(const struct fp_gpu_context *context, CUdeviceptr to, const void *from, size_t size);
void fp_stop_rings(void);

/* Makes a context current, unless it is NULL or current already. Pass the result to fp_leave. */
bool fp_enter(CUcontext handle);
void fp_leave(bool entered);

void fp_note_primary(CUcontext handle, CUdevice device);
/* After a release, the context has ended only if that was its last user. */
void fp_primary_ended(CUdevice device, bool surely);
void fp_context_ended(CUcontext handle);
/* Reports an error that has stopped the current context, and returns `result`. */
CUresult fp_note_result(CUresult result);

/* The stream as any function of the driver's knows it, whichever its own null stream is. */
static inline CUstream fp_named_stream(CUstream stream, bool per_thread)
{
    return stream ? stream : per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

/* For a stream that is being captured into a graph, so that nothing runs on it, or if nothing is being recorded. */
#define FP_NO_STREAM UINT64_MAX
/* A stream's number in the trace, where it is defined at its first use. */
uint64_t fp_stream_of(CUstream stream, bool per_thread);
uint64_t fp_new_stream(CUdevice device, bool blocking, bool legacy);
void fp_forget_stream(CUstream stream);
/* NULL for a default stream, which is the current context's. */
CUcontext fp_stream_context(CUstream stream);

#endif
