/* Capturing the work of streams into a graph. */
#include "lib/emulator/driver/streams.h"

FP_CALL(cuThreadExchangeStreamCaptureMode, (unsigned *mode))
{
    FP_VALID(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    unsigned before = fp_capture_mode;
    fp_capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

static CUresult check_frontier(CUgraph graph, const CUgraphNode *nodes, const CUgraphEdgeData *data, size_t count)
{
    FP_TRY(fp_check_nodes(graph, nodes, count));
    for (size_t i = 0; data && i < count; i++)
        if (fp_edge_overlaps(data[i]))
            return fp_unsupported("edge data on the dependencies of a capture");
    return CUDA_SUCCESS;
}

static CUresult begin(CUstream stream, CUgraph graph, unsigned mode)
{
    FP_VALID(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    FP_REQUIRE(stream != stream->context->legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    FP_REQUIRE(!stream->capture && !(graph && graph->captured), CUDA_ERROR_ILLEGAL_STATE);
    fp_capture_begin(stream, graph, mode);
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cuStreamBeginCapture_v2, (CUstream stream, unsigned mode), (stream, mode))
{
    FP_ENTER_STREAM();
    return begin(stream, NULL, mode);
}

FP_STREAM_CALL(cuStreamBeginCaptureToGraph,
               (CUstream stream, CUgraph graph, const CUgraphNode *nodes, const CUgraphEdgeData *data, size_t count,
                unsigned mode),
               (stream, graph, nodes, data, count, mode))
{
    FP_ENTER_STREAM();
    FP_TRY(check_frontier(graph, nodes, data, count));
    FP_TRY(begin(stream, graph, mode));
    fp_nodes_join(&stream->frontier, nodes, count);
    return CUDA_SUCCESS;
}

/* Whether the origin follows the work of every other stream in its capture. */
static bool is_joined(CUstream origin)
{
    CUgraph graph = origin->capture->graph;
    bool *reached = FP_NEW(reached, graph->nodes.count), joined = true;
    fp_nodes open = {0};
    fp_nodes_join(&open, origin->frontier.at, origin->frontier.count);
    while (open.count) {
        CUgraphNode node = open.at[--open.count];
        for (size_t i = 0; !reached[node->index] && i < node->edges.count; i++)
            FP_PUSH(open) = node->edges.at[i].from;
        reached[node->index] = true;
    }
    FP_EACH (stream, origin->context->streams)
        for (size_t i = 0; (*stream)->capture == origin->capture && i < (*stream)->frontier.count; i++)
            joined &= reached[(*stream)->frontier.at[i]->index];
    free(open.at);
    free(reached);
    return joined;
}

FP_STREAM_CALL(cuStreamEndCapture, (CUstream stream, CUgraph *graph), (stream, graph))
{
    FP_ENTER_STREAM();
    struct fp_capture *capture = stream->capture;
    FP_REQUIRE(capture, CUDA_ERROR_ILLEGAL_STATE);
    if (capture->origin != stream)
        return fp_capture_fail(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    bool elsewhere = capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && !pthread_equal(capture->thread, pthread_self());
    CUresult result = elsewhere              ? CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD
                      : capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                      : !is_joined(stream)   ? CUDA_ERROR_STREAM_CAPTURE_UNJOINED
                                             : CUDA_SUCCESS;
    CUgraph made = capture->graph;
    bool drops = capture->owns_graph && (result || !graph);
    fp_capture_end(capture);
    if (drops)
        fp_graph_free(made);
    FP_OFFER(graph, result ? NULL : made);
    return result;
}

FP_STREAM_CALL(cuStreamGetCaptureInfo_v3,
               (CUstream stream, unsigned *status, unsigned long long *id, CUgraph *graph, const CUgraphNode **nodes,
                const CUgraphEdgeData **data, size_t *count),
               (stream, status, id, graph, nodes, data, count))
{
    static FP_VEC(CUgraphEdgeData) plain_edges;
    FP_ENTER_STREAM();
    const struct fp_capture *capture = stream->capture;
    FP_VALID(status);
    *status = !capture               ? 0
              : capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                     : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (!capture)
        return CUDA_SUCCESS;
    FP_RESERVE(plain_edges, stream->frontier.count);
    while (plain_edges.count < stream->frontier.count)
        FP_PUSH(plain_edges) = (CUgraphEdgeData){0};
    FP_OFFER(id, capture->id);
    FP_OFFER(graph, capture->graph);
    FP_OFFER(nodes, stream->frontier.at);
    FP_OFFER(data, plain_edges.at);
    FP_OFFER(count, stream->frontier.count);
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cuStreamGetCaptureInfo_v2,
               (CUstream stream, unsigned *status, unsigned long long *id, CUgraph *graph, const CUgraphNode **nodes,
                size_t *count),
               (stream, status, id, graph, nodes, count))
{
    return cuStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, NULL, count);
}

FP_STREAM_CALL(cuStreamGetCaptureInfo, (CUstream stream, unsigned *status, unsigned long long *id),
               (stream, status, id))
{
    return cuStreamGetCaptureInfo_v2(stream, status, id, NULL, NULL, NULL);
}

FP_STREAM_CALL(cuStreamIsCapturing, (CUstream stream, unsigned *status), (stream, status))
{
    return cuStreamGetCaptureInfo(stream, status, NULL);
}

FP_STREAM_CALL(cuStreamUpdateCaptureDependencies_v2,
               (CUstream stream, CUgraphNode *nodes, const CUgraphEdgeData *data, size_t count, unsigned flags),
               (stream, nodes, data, count, flags))
{
    FP_ENTER_STREAM();
    FP_REQUIRE(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    FP_VALID(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    FP_TRY(check_frontier(stream->capture->graph, nodes, data, count));
    if (flags)
        stream->frontier.count = 0;
    fp_nodes_join(&stream->frontier, nodes, count);
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cuStreamUpdateCaptureDependencies, (CUstream stream, CUgraphNode *nodes, size_t count, unsigned flags),
               (stream, nodes, count, flags))
{
    return cuStreamUpdateCaptureDependencies_v2(stream, nodes, NULL, count, flags);
}
