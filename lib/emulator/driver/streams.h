/* Streams and events: what each new piece of work must wait for, or during a capture which node it follows. */
#ifndef FP_LIB_EMULATOR_DRIVER_STREAMS_H
#define FP_LIB_EMULATOR_DRIVER_STREAMS_H
#include "lib/emulator/driver/graphs.h"
#include "lib/emulator/driver/waiting.h"

#include <pthread.h>

/* A graph that streams are being captured into. */
struct fp_capture {
    uint64_t id;
    CUgraph graph;
    CUstream origin;
    unsigned mode;
    pthread_t thread;
    bool invalidated, owns_graph;
};

struct CUstream_st {
    CUcontext context;
    uint64_t id;
    unsigned flags;
    int priority;
    uint64_t thread; /* whose default stream it is, or 0 */
    struct fp_operation *last;
    struct fp_capture *capture;
    fp_nodes frontier; /* the nodes that the next captured one follows */
};

struct CUevent_st {
    unsigned flags;
    struct fp_operation *recorded;
    uint64_t capture_id; /* if it was last recorded in a capture */
    fp_nodes frontier;
};

CUstream fp_stream_new(CUcontext context, unsigned flags, int priority);
/* Its work goes on. */
void fp_stream_free(CUstream stream);
/* Turns the name of a default stream into the stream. */
CUresult fp_stream_resolve(CUstream *stream);
#define FP_ENTER_STREAM() \
    FP_ENTER();           \
    FP_TRY(fp_stream_resolve(&stream))

/* Whether the stream can take work, given the captures under way. */
CUresult fp_stream_admit(CUstream stream);
/* A new last operation of a stream that has been admitted and is not being captured. The caller submits it. */
struct fp_operation *fp_stream_append(CUstream stream, struct fp_work work);
/* Queues or captures the work, which it takes even if it fails. */
CUresult fp_stream_submit(CUstream stream, struct fp_work work);
/* For a call that waits for a stream, or only asks: an operation that is done when the stream's work is, or NULL. */
CUresult fp_stream_tail(CUstream stream, bool waits, struct fp_operation **tail);

CUresult fp_event_record(CUevent event, CUstream stream);

struct fp_capture *fp_capture_begin(CUstream origin, CUgraph graph, unsigned mode);
/* The graph stays. */
void fp_capture_end(struct fp_capture *capture);
/* NULL once it has ended. */
struct fp_capture *fp_capture_numbered(uint64_t id);
/* Spoils the capture, and returns the error. */
CUresult fp_capture_fail(struct fp_capture *capture, CUresult error);
/* For a call that a capture would not replay, such as an allocation: whether the captures under way allow it. */
CUresult fp_check_uncaptured_call(void);
/* For a call that waits for a whole context. */
CUresult fp_check_no_capture(CUcontext context);
extern _Thread_local unsigned fp_capture_mode;

#endif
