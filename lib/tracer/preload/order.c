#include "lib/tracer/preload/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static char no_memory[] = "there was no memory left";

char *fp_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? no_memory : text;
}

void fp_text_free(char *text)
{
    if (text != no_memory)
        free(text);
}

void fp_note_gap(const char *reason)
{
    fp_say_event((struct fp_event){.type = FP_EVENT_GAP}, reason);
}

void fp_note_unseen(const char *reason)
{
    fp_note_gap(reason);
    fp_say_event((struct fp_event){FP_EVENT_DEVICE_SYNC, .sync.device = FP_ALL_DEVICES}, NULL);
}

void fp_note_sync(enum fp_event_type type, uint64_t stream, const void *event)
{
    if (stream != FP_NO_STREAM)
        fp_say_event((struct fp_event){type, .sync = {.event = (uintptr_t)event, .stream = stream}}, NULL);
}

void fp_note_device_sync(CUcontext context)
{
    fp_say_event((struct fp_event){FP_EVENT_DEVICE_SYNC, .sync.device = (uint32_t)fp_device_of(context)}, NULL);
}

/* When a callback runs, the host has learnt that the work before it has ended. Its address names that event. */
struct callback {
    CUhostFn function;
    CUstreamCallback with_status;
    void *data;
};

static struct callback *expect(CUstream stream, bool per_thread, struct callback wanted)
{
    uint64_t id = fp_stream_of(stream, per_thread);
    struct callback *callback =
        id != FP_NO_STREAM && (wanted.function || wanted.with_status) ? malloc(sizeof wanted) : NULL;
    if (callback) {
        *callback = wanted;
        fp_note_sync(FP_EVENT_RECORD, id, callback);
    }
    return callback;
}

static struct callback arrive(void *expected)
{
    struct callback callback = *(struct callback *)expected;
    fp_note_sync(FP_EVENT_SYNC, 0, expected);
    free(expected);
    return callback;
}

static void run_function(void *expected)
{
    struct callback callback = arrive(expected);
    callback.function(callback.data);
}

static void run_callback(CUstream stream, CUresult status, void *expected)
{
    struct callback callback = arrive(expected);
    callback.with_status(stream, status, callback.data);
}

static CUresult settle(CUresult result, struct callback *expected)
{
    if (result != CUDA_SUCCESS)
        free(expected);
    return result;
}

CUresult fp_host_function(__typeof__(fp_driver.cuLaunchHostFunc) real, CUstream stream, bool per_thread,
                          CUhostFn function, void *data)
{
    struct callback *expected = expect(stream, per_thread, (struct callback){.function = function, .data = data});
    return expected ? settle(real(stream, run_function, expected), expected) : real(stream, function, data);
}

CUresult fp_host_callback(__typeof__(fp_driver.cuStreamAddCallback) real, CUstream stream, bool per_thread,
                          CUstreamCallback callback, void *data, unsigned flags)
{
    struct callback *expected = expect(stream, per_thread, (struct callback){.with_status = callback, .data = data});
    return expected ? settle(real(stream, run_callback, expected, flags), expected)
                    : real(stream, callback, data, flags);
}
