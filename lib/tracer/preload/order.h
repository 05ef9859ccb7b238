/* Tells `record` how the host's calls order its streams. */
#ifndef FP_LIB_TRACER_PRELOAD_ORDER_H
#define FP_LIB_TRACER_PRELOAD_ORDER_H
#include "lib/tracer/preload/channel.h"
#include "lib/tracer/preload/streams.h"

/* Any pointer may name an event. */
void fp_note_sync(enum fp_event_type type, uint64_t stream, const void *event);
/* An event that fires when the stream's last launch triggers its dependents. */
void fp_note_trigger_event(uint64_t stream, const void *event);
void fp_forget_event(CUevent event);
void fp_note_device_sync(CUcontext context);

/* A function of the program's that a stream will call. When it runs, the host has learnt that the work before it has
 * ended. */
struct fp_callback {
    CUhostFn function;
    CUstreamCallback with_status;
    void *data;
};

/* What to give the driver in its place: perhaps the same. */
struct fp_callback fp_wrap_callback(CUstream stream, bool per_thread, struct fp_callback wanted);
/* Returns `result`, which is what the driver made of it. */
CUresult fp_callback_given(CUresult result, struct fp_callback given);

#endif
