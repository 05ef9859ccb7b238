/* The driver's streams, as the trace numbers them. */
#ifndef FP_LIB_TRACER_PRELOAD_STREAMS_H
#define FP_LIB_TRACER_PRELOAD_STREAMS_H
#include "lib/tracer/preload/context.h"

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
