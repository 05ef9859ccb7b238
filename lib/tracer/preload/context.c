#include "lib/tracer/preload/context.h"

#include "lib/tracer/preload/channel.h"
#include "lib/tracer/preload/table.h"
#include "lib/tracer/preload/text.h"

#include <stdlib.h>
#include <sys/mman.h>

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

CUresult fp_upload(const struct fp_gpu_context *context, CUdeviceptr to, const void *from, size_t size)
{
    CUresult result = FP_CU(cuMemcpyHtoDAsync_v2, to, from, size, context->stream);
    return result ? result : FP_CU(cuStreamSynchronize, context->stream);
}

static void stop_rings(void)
{
    fp_lock();
    for (const struct fp_gpu_context *context = newest; context; context = context->older)
        if (context->ring)
            context->ring->limit = FP_RING_STOPPED;
    fp_unlock();
}

/* The ring is best `record`'s own memory: neither a reset nor the death of this process can then take it from under
 * the reader. But not every driver can register such memory. */
static char *share_ring(struct fp_gpu_context *context)
{
    void *host = context->ring;
    size_t bytes = fp_ring_bytes(context->slots);
    CUresult registered = FP_CU(cuMemHostRegister_v2, host, bytes, CU_MEMHOSTREGISTER_DEVICEMAP);
    CUresult result = registered ? FP_CU(cuMemHostAlloc, &host, bytes, CU_MEMHOSTALLOC_DEVICEMAP) : CUDA_SUCCESS;
    if (result)
        return fp_text("the driver can neither register the ring (%s) nor allocate one (%s)%s",
                       fp_error_name(registered), fp_error_name(result),
                       result == CUDA_ERROR_OUT_OF_MEMORY ? "; try a smaller --ring-size" : "");
    if (registered && !(context->relay = fp_relay_start(host, context->ring, context->slots)))
        return fp_text("no thread could be started to copy the ring");
    CUdeviceptr address = 0;
    result = FP_CU(cuMemHostGetDevicePointer_v2, &address, host, 0);
    context->ring_address = address;
    return result ? fp_text("the GPU cannot reach the ring in the host's memory (%s)", fp_error_name(result)) : NULL;
}

static char *make_counters(struct fp_gpu_context *context)
{
    static const char zeros[FP_COUNTERS_BYTES];
    CUdeviceptr counters = 0;
    CUresult result = FP_CU(cuStreamCreate, &context->stream, CU_STREAM_NON_BLOCKING);
    result = result ? result : FP_CU(cuMemAlloc_v2, &counters, sizeof zeros);
    result = result ? result : fp_upload(context, counters, zeros, sizeof zeros);
    context->counters = counters;
    return result ? fp_text("the ring's counters cannot be set up on the GPU (%s)", fp_error_name(result)) : NULL;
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
    free(answer.bytes);
    fp_lock();
    context->ring = ring;
    fp_unlock();
    fp_on_losing_record(stop_rings);
    if (!ring)
        context->failure = fp_text("there is no memory for the ring; try a smaller --ring-size");
    else if (!fp_is_direct() && !(context->failure = share_ring(context)))
        context->failure = make_counters(context);
    if (context->failure)
        return context->failure;
    context->ring_number = answer.reply.number;
    if (context->relay)
        fp_say((struct fp_message){.type = FP_SAY_RELAYED}, NULL, NULL);
    return NULL;
}

static void note_ended(CUcontext handle)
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

/* The runtime can get the primary context by a way of its own. Then any context of the device may be it. */
static struct fp_gpu_context *next_primary(CUdevice device, const struct fp_gpu_context *last)
{
    CUcontext handle = fp_table_get(FP_KEY_PRIMARY, (void *)(intptr_t)device, NULL);
    fp_lock();
    struct fp_gpu_context *context = last ? last->older : newest;
    fp_unlock();
    while (context && (context->ended || (handle ? context->handle != handle : context->device != device)))
        context = context->older;
    return context;
}

/* A kernel that still runs must not be left waiting for room in a ring that nobody empties. */
static void pause_relay(const struct fp_gpu_context *context, bool ends)
{
    if (!context || !context->relay)
        return;
    bool entered = !ends && fp_enter(context->handle);
    if (ends)
        fp_relay_stop(context->relay);
    else if (fp_driver.cuCtxSynchronize)
        fp_driver.cuCtxSynchronize();
    fp_leave(entered);
    fp_relay_pause(context->relay);
}

CUresult fp_end_primary(CUresult (*real)(CUdevice), CUdevice device, bool surely)
{
    for (const struct fp_gpu_context *context = NULL; (context = next_primary(device, context));)
        pause_relay(context, surely);
    CUresult result = real(device);
    unsigned flags;
    int active = result != CUDA_SUCCESS;
    if (!active && !surely && FP_CU(cuDevicePrimaryCtxGetState, device, &flags, &active) != CUDA_SUCCESS)
        active = 1;
    for (const struct fp_gpu_context *context = NULL; (context = next_primary(device, context));)
        if (active)
            fp_relay_resume(context->relay);
        else
            note_ended(context->handle);
    return result;
}

CUresult fp_end_context(CUresult (*real)(CUcontext), CUcontext handle)
{
    pause_relay(fp_table_get(FP_KEY_CONTEXT, handle, NULL), true);
    CUresult result = real(handle);
    if (result == CUDA_SUCCESS)
        note_ended(handle);
    return result;
}

CUresult fp_end_green_context(CUresult (*real)(CUgreenCtx), CUgreenCtx green)
{
    CUcontext handle = NULL;
    FP_CU(cuCtxFromGreenCtx, &handle, green);
    pause_relay(fp_table_get(FP_KEY_CONTEXT, handle, NULL), true);
    CUresult result = real(green);
    if (result == CUDA_SUCCESS)
        note_ended(handle);
    return result;
}

static bool is_fatal(CUresult result)
{
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
           result == CUDA_ERROR_ECC_UNCORRECTABLE || result == CUDA_ERROR_NVLINK_UNCORRECTABLE ||
           result == CUDA_ERROR_CONTAINED || result == CUDA_ERROR_TENSOR_MEMORY_LEAK ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

static char *describe_fault(const struct fp_gpu_context *context, CUresult result)
{
    const char *cause = fp_driver.fencepostFailure ? fp_driver.fencepostFailure() : NULL;
    if (!cause && result == CUDA_ERROR_LAUNCH_TIMEOUT &&
        fp_device_attribute(context->device, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT))
        cause = FP_WATCHDOG_ADVICE;
    return fp_text("%s%s%s", fp_error_name(result), cause ? ": " : "", cause ? cause : "");
}

CUresult fp_note_result(CUresult result)
{
    fp_relays_flush();
    struct fp_gpu_context *context = is_fatal(result) ? fp_context_of(NULL) : NULL;
    if (!context || __atomic_exchange_n(&context->faulted, true, __ATOMIC_RELAXED))
        return result;
    char *fault = describe_fault(context, result);
    if (context->ring_number) {
        fp_say((struct fp_message){FP_SAY_RING_ENDED, .ring = context->ring_number}, fault, NULL);
    } else {
        char *reason = fp_text("the GPU reported %s", fault);
        fp_note_gap(reason);
        fp_text_free(reason);
    }
    fp_text_free(fault);
    return result;
}
