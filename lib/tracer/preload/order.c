#include "lib/tracer/preload/order.h"

#include <stdlib.h>

void fp_note_sync(enum fp_event_type type, uint64_t stream, const void *event)
{
    if (stream != FP_NO_STREAM)
        fp_say_event((struct fp_event){type, .sync = {.event = (uintptr_t)event, .stream = stream}}, NULL);
}

void fp_note_trigger_event(uint64_t stream, const void *event)
{
    struct fp_sync sync = {.event = (uintptr_t)event, .stream = stream, .programmatic = true};
    fp_say_event((struct fp_event){FP_EVENT_RECORD, .sync = sync}, NULL);
}

void fp_forget_event(CUevent event)
{
    if (fp_is_connected())
        fp_say((struct fp_message){FP_SAY_EVENT_GONE, .address = (uintptr_t)event}, NULL, NULL);
}

void fp_note_device_sync(CUcontext context)
{
    fp_say_event((struct fp_event){FP_EVENT_DEVICE_SYNC, .sync.device = (uint32_t)fp_device_of(context)}, NULL);
}

/* The address of the copy names the event that it waited for. */
static struct fp_callback arrive(void *copy)
{
    struct fp_callback callback = *(struct fp_callback *)copy;
    fp_note_sync(FP_EVENT_SYNC, 0, copy);
    free(copy);
    return callback;
}

static void run_function(void *copy)
{
    struct fp_callback callback = arrive(copy);
    callback.function(callback.data);
}

static void run_callback(CUstream stream, CUresult status, void *copy)
{
    struct fp_callback callback = arrive(copy);
    callback.with_status(stream, status, callback.data);
}

struct fp_callback fp_wrap_callback(CUstream stream, bool per_thread, struct fp_callback wanted)
{
    uint64_t id = fp_stream_of(stream, per_thread);
    struct fp_callback *copy =
        id != FP_NO_STREAM && (wanted.function || wanted.with_status) ? malloc(sizeof *copy) : NULL;
    if (!copy)
        return wanted;
    *copy = wanted;
    fp_note_sync(FP_EVENT_RECORD, id, copy);
    return (struct fp_callback){run_function, run_callback, copy};
}

CUresult fp_callback_given(CUresult result, struct fp_callback given)
{
    if (result != CUDA_SUCCESS && given.function == run_function)
        free(given.data);
    return result;
}
