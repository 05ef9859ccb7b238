#include "lib/tracer/recorder/session.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    READ_BYTES = 32 << 10,
    FLUSH_EVERY_MS = 2000,
    NAP_NS = 1000 * 1000,
};

static void disconnect(struct fp_session *session)
{
    if (session->socket >= 0)
        close(session->socket);
    session->socket = -1;
}

static void close_ring(struct fp_session_ring *ring)
{
    if (ring->drain)
        fp_drain_free(ring->drain);
    ring->drain = NULL;
}

/* The program goes on, at its own speed. */
static void stop(struct fp_session *session, const char *why)
{
    session->stopped = why;
    session->page->stopped = true;
    FP_EACH (ring, session->rings)
        close_ring(ring);
}

static uint64_t room_left(const struct fp_session *session)
{
    uint64_t written = fp_writer_bytes(session->recording.writer), most = session->options->max_bytes;
    return most > written ? most - written : 0;
}

/* Records take less room in the trace than in the ring, so a flush is due only when those might fill it. */
static void flush_if_due(struct fp_session *session)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t ms = (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
    if (!session->recording.unflushed || !session->flushed_at_ms)
        session->flushed_at_ms = ms;
    if (session->bytes_since_flush < room_left(session) && ms - session->flushed_at_ms < FLUSH_EVERY_MS)
        return;
    fp_recording_flush(&session->recording, FP_FLUSH_ALL);
    session->bytes_since_flush = 0;
}

static void pack_ring(struct fp_session *session, struct fp_session_ring *ring)
{
    fp_drain_pack(ring->drain);
    if (fp_drain_damaged(ring->drain)) {
        stop(session, "the recording was stopped because the program wrote over the tracer's memory");
    } else if (ring->ending) {
        fp_drain_finish(ring->drain, *ring->ending ? ring->ending : "its context was reset or destroyed",
                        *ring->ending);
        close_ring(ring);
    }
}

static uint64_t scan_rings(struct fp_session *session)
{
    uint64_t found = 0;
    FP_EACH (ring, session->rings)
        if (ring->drain)
            found += fp_drain_scan(ring->drain, room_left(session));
    return found;
}

static void pack_rings(struct fp_session *session, uint64_t found)
{
    if (!session->page || session->stopped)
        return;
    FP_EACH (ring, session->rings)
        if (ring->drain)
            pack_ring(session, ring);
    fp_session_publish(session);
    session->bytes_since_flush += found;
    flush_if_due(session);
    if (session->recording.failed)
        stop(session, "the trace could not be written");
    else if (!room_left(session) && !session->stopped)
        stop(session, "the recording was stopped at its size limit");
}

static void *find_kernel(void *question)
{
    fp_session_find_kernel(question);
    return NULL;
}

/* A large module takes a while to read, and running kernels should not wait for that. Their process says nothing more
 * until it has the answer, so all launches are known. */
static void handle(struct fp_session *session, const struct fp_message *message, const char *bytes)
{
    struct fp_kernel_question question = {session, message, .bytes = bytes};
    pthread_t thread;
    if (message->type != FP_ASK_KERNEL || !session->recording.open_count || session->stopped ||
        pthread_create(&thread, NULL, find_kernel, &question) != 0) {
        fp_session_handle(session, message, bytes);
        return;
    }
    for (uint64_t found = 0;; pack_rings(session, found = scan_rings(session))) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec = FP_MIN(until.tv_nsec + (found ? 0 : NAP_NS), 999999999);
        if (pthread_timedjoin_np(thread, NULL, &until) == 0)
            break;
    }
    fp_session_send_kernel(&question);
}

static void handle_inbox(struct fp_session *session)
{
    size_t done = 0;
    for (struct fp_message message; session->inbox.count - done >= sizeof message;
         done += sizeof message + message.size) {
        memcpy(&message, session->inbox.at + done, sizeof message);
        if (message.size > session->inbox.count - done - sizeof message)
            break;
        char *bytes = session->inbox.at + done + sizeof message, following[2];
        memcpy(following, bytes + message.size, sizeof following);
        memset(bytes + message.size, 0, sizeof following);
        handle(session, &message, bytes);
        memcpy(bytes + message.size, following, sizeof following);
    }
    session->inbox.count -= done;
    if (done)
        memmove(session->inbox.at, session->inbox.at + done, session->inbox.count);
}

static bool receive(struct fp_session *session)
{
    /* One read must take all that has been sent. */
    int waiting = 0;
    ioctl(session->socket, FIONREAD, &waiting);
    size_t wanted = (size_t)FP_MAX(waiting, READ_BYTES);
    FP_RESERVE(session->inbox, session->inbox.count + wanted + 2);
    ssize_t size = recv(session->socket, session->inbox.at + session->inbox.count, wanted, MSG_DONTWAIT);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (size <= 0) {
        disconnect(session);
        return true;
    }
    session->inbox.count += (size_t)size;
    handle_inbox(session);
    return true;
}

bool fp_session_step(struct fp_session *session)
{
    uint64_t found = scan_rings(session);
    bool received = session->socket >= 0 && receive(session);
    pack_rings(session, found);
    return received || found;
}

void fp_session_end(struct fp_session *session, const char *abnormal)
{
    FP_EACH (ring, session->rings) {
        if (ring->drain)
            fp_drain_finish(ring->drain, abnormal ? abnormal : "the program exited without waiting for it", false);
        close_ring(ring);
    }
    fp_recording_event(&session->recording, &(struct fp_event){FP_EVENT_END, .end.abnormal = abnormal});
}

void fp_session_free(struct fp_session *session)
{
    disconnect(session);
    FP_EACH (ring, session->rings) {
        close_ring(ring);
        free(ring->ending);
    }
    fp_recording_free(&session->recording);
    fp_output_abandon(&session->output);
    if (session->page)
        munmap(session->page, sizeof *session->page);
    fp_images_free(&session->images);
    free(session->rings.at);
    free(session->inbox.at);
    free(session->path);
    free(session);
}
