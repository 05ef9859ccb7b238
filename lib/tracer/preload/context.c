#include "lib/tracer/preload/context.h"

#include "lib/tracer/preload/notes.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { MOST_DEVICES = 64 };

static struct fp_gpu_context *newest;

bool fp_enter(CUcontext handle)
{
    CUcontext current = NULL;
    return handle && FP_CU(cuCtxGetCurrent, &current) == CUDA_SUCCESS && current != handle &&
           FP_CU(cuCtxPushCurrent_v2, handle) == CUDA_SUCCESS;
}

void fp_leave(bool entered)
{
    CUcontext left;
    if (entered)
        FP_CU(cuCtxPopCurrent_v2, &left);
}

struct fp_gpu_context *fp_context_of(CUcontext handle)
{
    if (!handle && (FP_CU(cuCtxGetCurrent, &handle) != CUDA_SUCCESS || !handle))
        return NULL;
    fp_lock();
    struct fp_gpu_context *context = fp_table_get(FP_KEY_CONTEXT, handle, NULL);
    if (!context && (context = malloc(sizeof *context))) {
        *context = (struct fp_gpu_context){.handle = handle, .older = newest};
        bool entered = fp_enter(handle);
        FP_CU(cuCtxGetDevice, &context->device);
        fp_leave(entered);
        newest = context;
        fp_table_set(FP_KEY_CONTEXT, handle, NULL, context);
    }
    fp_unlock();
    return context;
}

CUdevice fp_device_of(CUcontext handle)
{
    const struct fp_gpu_context *context = fp_context_of(handle);
    return context ? context->device : 0;
}

uint32_t fp_sm_of(CUdevice device)
{
    int major = 0, minor = 0;
    FP_CU(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    FP_CU(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    return (uint32_t)(10 * major + minor);
}

CUresult fp_upload(const struct fp_gpu_context *context, CUdeviceptr to, const void *from, size_t size)
{
    CUresult result = FP_CU(cuMemcpyHtoDAsync_v2, to, from, size, context->stream);
    return result ? result : FP_CU(cuStreamSynchronize, context->stream);
}

/* The memory is `record`'s, so neither a reset nor the death of this process can take it from under the reader. */
static CUresult register_ring(struct fp_gpu_context *context)
{
    static const char zeros[FP_COUNTERS_BYTES];
    CUdeviceptr ring = 0, counters = 0;
    CUresult result =
        FP_CU(cuMemHostRegister_v2, context->ring, fp_ring_bytes(context->slots), CU_MEMHOSTREGISTER_DEVICEMAP);
    result = result ? result : FP_CU(cuMemHostGetDevicePointer_v2, &ring, context->ring, 0);
    result = result ? result : FP_CU(cuStreamCreate, &context->stream, CU_STREAM_NON_BLOCKING);
    result = result ? result : FP_CU(cuMemAlloc_v2, &counters, sizeof zeros);
    context->ring_address = ring;
    context->counters = counters;
    return result ? result : fp_upload(context, counters, zeros, sizeof zeros);
}

const char *fp_open_ring(struct fp_gpu_context *context)
{
    const struct fp_session_page *session = fp_session();
    if (!session || context->faulted)
        return "the recording has stopped";
    if (context->ring_number || context->failure)
        return context->failure;
    context->slots = session->ring_slots;
    struct fp_answer answer = fp_ask((struct fp_message){.type = FP_ASK_RING}, NULL);
    struct fp_ring *ring = fp_map_answer(&answer, fp_ring_bytes(context->slots));
    fp_lock();
    context->ring = ring;
    fp_unlock();
    CUresult result = !ring ? CUDA_ERROR_OUT_OF_MEMORY : fp_is_direct() ? CUDA_SUCCESS : register_ring(context);
    if (result)
        context->failure =
            fp_text("the ring cannot be shared with the GPU (%s); try a smaller --ring-size", fp_error_name(result));
    else
        context->ring_number = answer.reply.number;
    free(answer.bytes);
    return context->failure;
}

void fp_stop_rings(void)
{
    fp_lock();
    for (const struct fp_gpu_context *context = newest; context; context = context->older)
        if (context->ring)
            context->ring->limit = FP_RING_STOPPED;
    fp_unlock();
}

void fp_context_ended(CUcontext handle)
{
    fp_lock();
    struct fp_gpu_context *context = fp_table_get(FP_KEY_CONTEXT, handle, NULL);
    fp_table_set(FP_KEY_CONTEXT, handle, NULL, NULL);
    if (context) {
        context->ended = true;
        /* The addresses stay taken, in case the driver still remembers them as pinned. */
        if (context->ring)
            (void)!mmap(context->ring, fp_ring_bytes(context->slots), PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        context->ring = NULL;
    }
    fp_unlock();
    if (!context || !fp_is_connected())
        return;
    if (context->ring_number)
        fp_say((struct fp_message){FP_SAY_RING_ENDED, .ring = context->ring_number}, NULL, NULL);
    fp_say_event((struct fp_event){FP_EVENT_DEVICE_SYNC, .sync.device = (uint32_t)context->device}, NULL);
}

void fp_note_primary(CUcontext handle, CUdevice device)
{
    fp_table_set(FP_KEY_PRIMARY, (void *)(intptr_t)device, NULL, handle);
}

void fp_primary_ended(CUdevice device, bool surely)
{
    unsigned flags;
    int active = 1;
    if (!surely && (FP_CU(cuDevicePrimaryCtxGetState, device, &flags, &active) != CUDA_SUCCESS || active))
        return;
    CUcontext handle = fp_table_get(FP_KEY_PRIMARY, (void *)(intptr_t)device, NULL);
    if (handle) {
        fp_context_ended(handle);
        return;
    }
    /* The runtime can get the primary context by a way of its own. */
    fp_lock();
    struct fp_gpu_context *context = newest;
    fp_unlock();
    for (; context; context = context->older)
        if (!context->ended && context->device == device)
            fp_context_ended(context->handle);
}

CUresult fp_note_result(CUresult result)
{
    bool fatal = result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
                 result == CUDA_ERROR_ASSERT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
                 (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
    struct fp_gpu_context *context = fatal ? fp_context_of(NULL) : NULL;
    if (!context || __atomic_exchange_n(&context->faulted, true, __ATOMIC_RELAXED))
        return result;
    if (context->ring_number) {
        fp_say((struct fp_message){FP_SAY_RING_ENDED, .ring = context->ring_number}, fp_error_name(result), NULL);
    } else {
        char *reason = fp_text("the GPU reported %s", fp_error_name(result));
        fp_note_gap(reason);
        fp_text_free(reason);
    }
    return result;
}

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
