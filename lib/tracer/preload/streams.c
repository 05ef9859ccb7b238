#include "lib/tracer/preload/streams.h"

#include "lib/tracer/preload/channel.h"
#include "lib/tracer/preload/table.h"

#include <stdlib.h>

enum { MOST_DEVICES = 64 };

uint64_t fp_new_stream(CUdevice device, bool blocking, bool legacy)
{
    static _Atomic uint64_t last;
    uint64_t id = ++last;
    fp_say_event((struct fp_event){FP_EVENT_STREAM, .stream = {id, (uint32_t)device, blocking, legacy}}, NULL);
    return id;
}

static bool is_default(CUstream stream)
{
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

CUcontext fp_stream_context(CUstream stream)
{
    CUcontext handle = NULL;
    if (!is_default(stream))
        FP_CU(cuStreamGetCtx, stream, &handle);
    return handle;
}

static uint64_t default_stream(bool legacy)
{
    static uint64_t legacy_ids[MOST_DEVICES];
    static _Thread_local uint64_t own_ids[MOST_DEVICES];
    CUdevice device = fp_device_of(NULL) % MOST_DEVICES;
    uint64_t *id = legacy ? &legacy_ids[device] : &own_ids[device];
    if (!*id && !(legacy && device == 0))
        *id = fp_new_stream(device, true, legacy);
    return *id;
}

/* A handle may come back for another stream after a reset, so the table remembers the context too. */
struct stream {
    uint64_t id;
    const struct fp_gpu_context *context;
};

static uint64_t created_stream(CUstream handle)
{
    struct stream *stream = fp_table_get(FP_KEY_STREAM, handle, NULL);
    if (stream && stream->context && !stream->context->ended)
        return stream->id;
    fp_forget_stream(handle);
    unsigned flags = 0;
    FP_CU(cuStreamGetFlags, handle, &flags);
    const struct fp_gpu_context *context = fp_context_of(fp_stream_context(handle));
    uint64_t id = fp_new_stream(context ? context->device : 0, !(flags & CU_STREAM_NON_BLOCKING), false);
    if ((stream = malloc(sizeof *stream))) {
        *stream = (struct stream){id, context};
        fp_table_set(FP_KEY_STREAM, handle, NULL, stream);
    }
    return id;
}

uint64_t fp_stream_of(CUstream stream, bool per_thread)
{
    stream = fp_named_stream(stream, per_thread);
    unsigned capturing = 0;
    if (!fp_session())
        return FP_NO_STREAM;
    if (stream != CU_STREAM_LEGACY && FP_CU(cuStreamIsCapturing, stream, &capturing) == CUDA_SUCCESS && capturing)
        return FP_NO_STREAM;
    fp_lock();
    uint64_t id = is_default(stream) ? default_stream(stream == CU_STREAM_LEGACY) : created_stream(stream);
    fp_unlock();
    return id;
}

void fp_forget_stream(CUstream stream)
{
    fp_lock();
    free(fp_table_get(FP_KEY_STREAM, stream, NULL));
    fp_table_set(FP_KEY_STREAM, stream, NULL, NULL);
    fp_unlock();
}
