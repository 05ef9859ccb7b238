/* One recorded process: its connection, its rings and its trace. */
#ifndef FP_LIB_TRACER_RECORDER_SESSION_H
#define FP_LIB_TRACER_RECORDER_SESSION_H
#include "lib/tracer/recorder/drain.h"
#include "lib/tracer/recorder/recorder.h"

#include <sys/types.h>

struct fp_session {
    const struct fp_record_options *options;
    struct fp_catalog *catalog;
    int socket; /* -1 once the process has closed it */
    pid_t pid;
    char *path;
    struct fp_output output;
    struct fp_recording recording;
    struct fp_session_page *page; /* NULL until it has said hello */
    struct fp_emulation emulation;
    FP_VEC(struct fp_session_ring {
        struct fp_drain *drain; /* NULL once finished */
        char *ending;           /* set when its context is gone: the driver's error, or empty */
    })
    rings;
    FP_VEC(char) inbox;
    fp_images images;
    uint64_t bytes_since_flush, flushed_at_ms;
    bool relayed;
    time_t compiling_since; /* 0 unless its driver is compiling a kernel */
    const char *stopped;    /* why nothing more is recorded */
};

/* Takes what the process and its GPUs have produced. Returns whether there was anything. */
bool fp_session_step(struct fp_session *session);
/* Writes the end of the trace. `abnormal` is NULL if the process exited. */
void fp_session_end(struct fp_session *session, const char *abnormal);
void fp_session_free(struct fp_session *session);

struct fp_kernel_question {
    struct fp_session *session;
    const struct fp_message *message;
    const char *bytes;
    uint32_t number; /* of the kernel in the catalog, or 0 */
    struct fp_error err;
};

/* The rest are in requests.c. This one updates the counts in the shared page. */
void fp_session_publish(struct fp_session *session);
/* The two halves of FP_ASK_KERNEL. The first leaves the recording alone, so it may run beside the drain. */
void fp_session_find_kernel(struct fp_kernel_question *question);
void fp_session_send_kernel(const struct fp_kernel_question *question);
/* Acts on one message, whose `size` bytes are followed by two NULs. */
void fp_session_handle(struct fp_session *session, const struct fp_message *message, const char *bytes);

#endif
