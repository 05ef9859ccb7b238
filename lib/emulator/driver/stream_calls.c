/* Streams, events and host functions. */
#include "lib/emulator/driver/streams.h"

enum { GREATEST_PRIORITY = -5, LEAST_PRIORITY = 0, EVENT_FLAGS = 7 };

FP_CALL(cuCtxGetStreamPriorityRange, (int *least, int *greatest))
{
    FP_OFFER(least, LEAST_PRIORITY);
    FP_OFFER(greatest, GREATEST_PRIORITY);
    return CUDA_SUCCESS;
}

FP_CALL(cuStreamCreateWithPriority, (CUstream * stream, unsigned flags, int priority))
{
    FP_ENTER_CONTEXT();
    FP_VALID(flags <= CU_STREAM_NON_BLOCKING);
    return FP_GIVE(stream, fp_stream_new(context, flags, FP_MAX(FP_MIN(priority, LEAST_PRIORITY), GREATEST_PRIORITY)));
}

FP_CALL(cuStreamCreate, (CUstream * stream, unsigned flags))
{
    return cuStreamCreateWithPriority(stream, flags, LEAST_PRIORITY);
}

FP_CALL(cuStreamDestroy_v2, (CUstream stream))
{
    FP_ENTER();
    FP_HANDLE(stream, FP_HANDLE_STREAM);
    fp_stream_free(stream);
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cuStreamGetFlags, (CUstream stream, unsigned *flags), (stream, flags))
{
    FP_ENTER_STREAM();
    return FP_GIVE(flags, stream->flags);
}

FP_STREAM_CALL(cuStreamGetPriority, (CUstream stream, int *priority), (stream, priority))
{
    FP_ENTER_STREAM();
    return FP_GIVE(priority, stream->priority);
}

FP_STREAM_CALL(cuStreamGetId, (CUstream stream, unsigned long long *id), (stream, id))
{
    FP_ENTER_STREAM();
    return FP_GIVE(id, stream->id);
}

FP_STREAM_CALL(cuStreamGetCtx, (CUstream stream, CUcontext *context), (stream, context))
{
    FP_ENTER_STREAM();
    return FP_GIVE(context, stream->context);
}

FP_STREAM_CALL(cuStreamGetCtx_v2, (CUstream stream, CUcontext *context, CUgreenCtx *green), (stream, context, green))
{
    FP_OFFER(green, NULL);
    return cuStreamGetCtx(stream, context);
}

FP_STREAM_CALL(cuStreamGetDevice, (CUstream stream, CUdevice *device), (stream, device))
{
    FP_ENTER_STREAM();
    return FP_GIVE(device, 0);
}

/* A stream's attributes are hints about caches and scheduling. Only the priority is kept. */
FP_STREAM_CALL(cuStreamSetAttribute, (CUstream stream, unsigned id, const CUlaunchAttributeValue *value),
               (stream, id, value))
{
    FP_ENTER_STREAM();
    FP_VALID(value);
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        memcpy(&stream->priority, value, sizeof stream->priority);
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cuStreamGetAttribute, (CUstream stream, unsigned id, CUlaunchAttributeValue *value), (stream, id, value))
{
    FP_ENTER_STREAM();
    FP_VALID(value);
    memset(value, 0, sizeof *value);
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        memcpy(value, &stream->priority, sizeof stream->priority);
    return CUDA_SUCCESS;
}

/* After a wait, in which the context may have failed or ended. */
static CUresult error_of(CUcontext context)
{
    return fp_context_usable(context, &context);
}

FP_STREAM_CALL(cuStreamSynchronize, (CUstream stream), (stream))
{
    FP_ENTER_STREAM();
    CUcontext context = stream->context;
    struct fp_operation *tail;
    FP_TRY(fp_stream_tail(stream, true, &tail));
    fp_await(tail);
    return error_of(context);
}

FP_STREAM_CALL(cuStreamQuery, (CUstream stream), (stream))
{
    FP_ENTER_STREAM();
    CUcontext context = stream->context;
    struct fp_operation *tail;
    FP_TRY(fp_stream_tail(stream, false, &tail));
    bool done = fp_poll(tail);
    FP_TRY(error_of(context));
    return done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

FP_STREAM_CALL(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *data), (stream, function, data))
{
    FP_ENTER_STREAM();
    FP_VALID(function);
    return fp_stream_submit(stream, (struct fp_work){CU_GRAPH_NODE_TYPE_HOST, .host = {function, .data = data}});
}

FP_STREAM_CALL(cuStreamAddCallback, (CUstream stream, CUstreamCallback callback, void *data, unsigned flags),
               (stream, callback, data, flags))
{
    struct fp_host_call call = {.callback = callback, data, stream == CU_STREAM_PER_THREAD ? NULL : stream};
    FP_ENTER_STREAM();
    FP_VALID(callback && !flags);
    if (stream->capture)
        return fp_capture_fail(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return fp_stream_submit(stream, (struct fp_work){CU_GRAPH_NODE_TYPE_HOST, .host = call});
}

FP_CALL(cuEventCreate, (CUevent * event, unsigned flags))
{
    FP_ENTER_CONTEXT();
    FP_VALID(event && !(flags & ~EVENT_FLAGS));
    FP_NEW_HANDLE(*event, FP_HANDLE_EVENT)->flags = flags;
    return CUDA_SUCCESS;
}

FP_CALL(cuEventDestroy_v2, (CUevent event))
{
    FP_ENTER();
    FP_HANDLE(event, FP_HANDLE_EVENT);
    fp_operation_refer(&event->recorded, NULL);
    free(event->frontier.at);
    fp_handle_free(event, FP_HANDLE_EVENT);
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cuEventRecordWithFlags, (CUevent event, CUstream stream, unsigned flags), (event, stream, flags))
{
    FP_ENTER_STREAM();
    FP_HANDLE(event, FP_HANDLE_EVENT);
    FP_VALID(flags <= CU_EVENT_RECORD_EXTERNAL);
    FP_REQUIRE(!flags || stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    return flags ? fp_stream_submit(stream, (struct fp_work){CU_GRAPH_NODE_TYPE_EVENT_RECORD, .event = event})
                 : fp_event_record(event, stream);
}

FP_STREAM_CALL(cuEventRecord, (CUevent event, CUstream stream), (event, stream))
{
    return cuEventRecordWithFlags(event, stream, 0);
}

/* A stream that waits for a captured event joins that capture. */
static CUresult wait_in_capture(CUstream stream, CUevent event)
{
    struct fp_capture *capture = fp_capture_numbered(event->capture_id);
    if (stream->capture && capture != stream->capture)
        return fp_capture_fail(stream->capture,
                               capture ? CUDA_ERROR_STREAM_CAPTURE_MERGE : CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    FP_VALID(capture);
    if (stream == stream->context->legacy)
        return fp_capture_fail(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    stream->capture = capture;
    fp_nodes_join(&stream->frontier, event->frontier.at, event->frontier.count);
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags), (stream, event, flags))
{
    FP_ENTER_STREAM();
    FP_HANDLE(event, FP_HANDLE_EVENT);
    FP_VALID(flags <= CU_EVENT_WAIT_EXTERNAL);
    FP_REQUIRE(!flags || stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    if (flags)
        return fp_stream_submit(stream, (struct fp_work){CU_GRAPH_NODE_TYPE_WAIT_EVENT, .event = event});
    FP_TRY(fp_stream_admit(stream));
    if (!event->capture_id && !event->recorded)
        return CUDA_SUCCESS;
    if (event->capture_id || stream->capture)
        return wait_in_capture(stream, event);
    struct fp_operation *wait = fp_stream_append(stream, FP_NO_WORK);
    fp_operation_follow(wait, event->recorded, false);
    fp_operation_submit(wait);
    fp_work_submitted();
    return CUDA_SUCCESS;
}

static CUresult check_event(CUevent event)
{
    FP_HANDLE(event, FP_HANDLE_EVENT);
    struct fp_capture *capture = fp_capture_numbered(event->capture_id);
    return capture ? fp_capture_fail(capture, CUDA_ERROR_CAPTURED_EVENT) : CUDA_SUCCESS;
}

static CUresult error_behind(CUcontext context)
{
    return context && fp_is_handle(context, FP_HANDLE_CONTEXT) ? context->error : CUDA_SUCCESS;
}

FP_CALL(cuEventSynchronize, (CUevent event))
{
    FP_ENTER();
    FP_TRY(check_event(event));
    CUcontext context = event->recorded ? event->recorded->context : NULL;
    fp_await(event->recorded);
    return error_behind(context);
}

FP_CALL(cuEventQuery, (CUevent event))
{
    FP_ENTER();
    FP_TRY(check_event(event));
    CUcontext context = event->recorded ? event->recorded->context : NULL;
    bool done = fp_poll(event->recorded);
    FP_TRY(error_behind(context));
    return done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

/* It does not wait, but on a GPU a short kernel would long have ended. So the device gets a moment to catch up. */
FP_CALL(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end))
{
    FP_ENTER();
    const CUevent events[] = {end, start};
    uint64_t times[2];
    for (size_t i = 0; i < 2; i++) {
        FP_TRY(check_event(events[i]));
        FP_REQUIRE(events[i]->recorded && !(events[i]->flags & CU_EVENT_DISABLE_TIMING), CUDA_ERROR_INVALID_HANDLE);
        fp_poll(events[i]->recorded);
        FP_TRY(check_event(events[i]));
        FP_REQUIRE(events[i]->recorded->done, CUDA_ERROR_NOT_READY);
        FP_TRY(error_behind(events[i]->recorded->context));
        times[i] = events[i]->recorded->end_ns;
    }
    return FP_GIVE(milliseconds, (float)((double)(int64_t)(times[0] - times[1]) / 1e6));
}

FP_CALL(cuEventElapsedTime_v2, (float *milliseconds, CUevent start, CUevent end))
{
    return cuEventElapsedTime(milliseconds, start, end);
}
