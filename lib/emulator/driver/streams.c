#include "lib/emulator/driver/streams.h"

_Thread_local unsigned fp_capture_mode;
static FP_VEC(struct fp_capture *) captures;

CUstream fp_stream_new(CUcontext context, unsigned flags, int priority)
{
    static uint64_t last_id;
    CUstream stream = FP_NEW_HANDLE(stream, FP_HANDLE_STREAM);
    *stream = (struct CUstream_st){context, ++last_id, flags, .priority = priority};
    FP_PUSH(context->streams) = stream;
    return stream;
}

static CUstream legacy_stream(CUcontext context)
{
    return context->legacy = context->legacy ? context->legacy : fp_stream_new(context, 0, 0);
}

static CUstream own_stream(CUcontext context)
{
    static uint64_t last_thread;
    static _Thread_local uint64_t thread;
    thread = thread ? thread : ++last_thread;
    FP_EACH (stream, context->streams)
        if ((*stream)->thread == thread)
            return *stream;
    CUstream stream = fp_stream_new(context, 0, 0);
    stream->thread = thread;
    return stream;
}

static bool is_blocking(CUstream stream)
{
    return !(stream->flags & CU_STREAM_NON_BLOCKING);
}

void fp_stream_free(CUstream stream)
{
    CUcontext context = stream->context;
    if (stream->capture && stream->capture->origin == stream) {
        CUgraph abandoned = stream->capture->owns_graph ? stream->capture->graph : NULL;
        fp_capture_end(stream->capture);
        fp_graph_free(abandoned);
    }
    if (is_blocking(stream) && stream->last && !stream->last->done) {
        struct fp_operation *both = fp_operation_new(context, FP_NO_WORK);
        fp_operation_follow(both, context->orphaned, false);
        fp_operation_follow(both, stream->last, false);
        fp_operation_refer(&context->orphaned, both);
        fp_operation_submit(both);
    }
    free(stream->frontier.at);
    FP_REMOVE_VALUE(context->streams, stream);
    fp_operation_refer(&stream->last, NULL);
    fp_handle_free(stream, FP_HANDLE_STREAM);
}

CUresult fp_stream_resolve(CUstream *stream)
{
    CUcontext context;
    if (*stream && *stream != CU_STREAM_LEGACY && *stream != CU_STREAM_PER_THREAD) {
        FP_HANDLE(*stream, FP_HANDLE_STREAM);
        return (*stream)->context->error;
    }
    FP_TRY(fp_context_usable(NULL, &context));
    *stream = *stream == CU_STREAM_PER_THREAD ? own_stream(context) : legacy_stream(context);
    return CUDA_SUCCESS;
}

CUresult fp_stream_admit(CUstream stream)
{
    if (stream == stream->context->legacy && captures.count) {
        FP_EACH (other, stream->context->streams)
            if ((*other)->capture && is_blocking(*other))
                return fp_capture_fail((*other)->capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    return stream->capture && stream->capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

struct fp_operation *fp_stream_append(CUstream stream, struct fp_work work)
{
    CUcontext context = stream->context;
    struct fp_operation *operation = fp_operation_new(context, work);
    fp_operation_follow(operation, stream->last, work.type == CU_GRAPH_NODE_TYPE_KERNEL && work.kernel.overlaps);
    if (stream == context->legacy) {
        fp_operation_follow(operation, context->orphaned, false);
        FP_EACH (other, context->streams)
            if (*other != stream && is_blocking(*other))
                fp_operation_follow(operation, (*other)->last, false);
    } else if (is_blocking(stream) && context->legacy) {
        fp_operation_follow(operation, context->legacy->last, false);
    }
    fp_operation_refer(&stream->last, operation);
    return operation;
}

static void capture_work(CUstream stream, struct fp_work work)
{
    CUgraphNode node = fp_graph_add(stream->capture->graph, work);
    FP_EACH (earlier, stream->frontier) {
        CUgraphEdgeData data = {0};
        if (work.type == CU_GRAPH_NODE_TYPE_KERNEL && work.kernel.overlaps &&
            (*earlier)->work.type == CU_GRAPH_NODE_TYPE_KERNEL)
            data = (CUgraphEdgeData){CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                     .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
        FP_PUSH(node->edges) = (struct fp_edge){*earlier, data};
    }
    stream->frontier.count = 0;
    FP_PUSH(stream->frontier) = node;
}

CUresult fp_stream_submit(CUstream stream, struct fp_work work)
{
    CUresult result = fp_stream_admit(stream);
    if (result != CUDA_SUCCESS) {
        fp_work_free(&work);
    } else if (stream->capture) {
        capture_work(stream, work);
    } else {
        fp_operation_submit(fp_stream_append(stream, work));
        fp_work_submitted();
    }
    return result;
}

CUresult fp_stream_tail(CUstream stream, bool waits, struct fp_operation **tail)
{
    if (stream->capture)
        return fp_capture_fail(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    FP_TRY(fp_stream_admit(stream));
    /* The legacy stream is busy for as long as a blocking stream is. */
    if (stream == stream->context->legacy && (!stream->last || stream->last->done || waits)) {
        fp_operation_submit(fp_stream_append(stream, FP_NO_WORK));
    }
    *tail = stream->last;
    return CUDA_SUCCESS;
}

CUresult fp_event_record(CUevent event, CUstream stream)
{
    FP_HANDLE(event, FP_HANDLE_EVENT);
    FP_TRY(fp_stream_admit(stream));
    event->capture_id = stream->capture ? stream->capture->id : 0;
    event->frontier.count = 0;
    if (stream->capture) {
        fp_nodes_join(&event->frontier, stream->frontier.at, stream->frontier.count);
        return CUDA_SUCCESS;
    }
    fp_operation_refer(&event->recorded, fp_stream_append(stream, FP_NO_WORK));
    fp_operation_submit(event->recorded);
    fp_work_submitted();
    return CUDA_SUCCESS;
}

struct fp_capture *fp_capture_begin(CUstream origin, CUgraph graph, unsigned mode)
{
    static uint64_t last_id;
    struct fp_capture *capture = FP_NEW(capture, 1);
    *capture = (struct fp_capture){++last_id,           graph ? graph : fp_graph_new(), origin, mode, pthread_self(),
                                   .owns_graph = !graph};
    capture->graph->captured = true;
    return FP_PUSH(captures) = origin->capture = capture;
}

void fp_capture_end(struct fp_capture *capture)
{
    FP_EACH (stream, capture->origin->context->streams)
        if ((*stream)->capture == capture) {
            (*stream)->capture = NULL;
            (*stream)->frontier.count = 0;
        }
    capture->graph->captured = false;
    FP_REMOVE_VALUE(captures, capture);
    free(capture);
}

struct fp_capture *fp_capture_numbered(uint64_t id)
{
    FP_EACH (capture, captures)
        if ((*capture)->id == id)
            return *capture;
    return NULL;
}

CUresult fp_capture_fail(struct fp_capture *capture, CUresult error)
{
    capture->invalidated = true;
    return error;
}

CUresult fp_check_uncaptured_call(void)
{
    FP_EACH (each, captures) {
        struct fp_capture *capture = *each;
        bool forbids =
            pthread_equal(capture->thread, pthread_self())
                ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && fp_capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED
                : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && fp_capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
        if (forbids)
            return fp_capture_fail(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return CUDA_SUCCESS;
}

CUresult fp_check_no_capture(CUcontext context)
{
    FP_EACH (capture, captures)
        if ((*capture)->origin->context == context)
            return fp_capture_fail(*capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return CUDA_SUCCESS;
}
