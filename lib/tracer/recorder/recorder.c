#include "lib/support/parallel.h"
#include "lib/tracer/recorder/program.h"
#include "lib/tracer/recorder/session.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A GPU cannot wake this process, so its ring is looked at often, and less so the longer it stays empty. */
enum { SHORTEST_WAIT_NS = 20 * 1000, LONGEST_RUNNING_WAIT_NS = 1000 * 1000, IDLE_WAIT_NS = 200 * 1000 * 1000 };

struct server {
    const struct fp_recorder *recorder;
    struct fp_catalog catalog;
    FP_VEC(struct fp_session *) sessions;
    FP_VEC(struct pollfd) watched;
    struct fp_map pid_uses;
    struct fp_program_end program;
    bool program_ended, lifeline_closed, output_taken;
    uint64_t ended_records;
    long wait_ns;
};

/* app.fpt becomes app.PID.fpt. A process that starts another program keeps its number, so a count may follow. */
static char *name_for(struct server *server, pid_t pid)
{
    const char *path = server->recorder->output->name;
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        path = FP_DEFAULT_TRACE;
    size_t length = strlen(path), suffix = strlen(".fpt");
    length -= length > suffix && strcmp(path + length - suffix, ".fpt") == 0 ? suffix : 0;
    uint32_t use = ++*fp_map_slot(&server->pid_uses, (uint64_t)pid, 0);
    return use == 1 ? fp_format("%.*s.%d.fpt", (int)length, path, (int)pid)
                    : fp_format("%.*s.%d-%u.fpt", (int)length, path, (int)pid, use);
}

static void open_trace(struct server *server, struct fp_session *session)
{
    struct fp_output *first = server->recorder->output;
    struct fp_recording *recording = &session->recording;
    session->path = server->output_taken ? name_for(server, session->pid) : fp_copy_string(first->name);
    if (server->output_taken) {
        recording->failed = !fp_output_open(session->path, &session->output, &recording->err);
    } else {
        session->output = *first;
        *first = (struct fp_output){.name = first->name};
    }
    server->output_taken = true;
    recording->packers = fp_workers();
    recording->writer =
        fp_writer_open(recording->failed ? -1 : fileno(session->output.file), session->path, recording->packers);
}

static bool accept_process(struct server *server)
{
    int socket = accept4(server->recorder->listener, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return false;
    struct ucred peer = {0};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    struct fp_session *session = FP_NEW(session, 1);
    *session = (struct fp_session){server->recorder->options, &server->catalog, .socket = socket, .pid = peer.pid};
    open_trace(server, session);
    FP_PUSH(server->sessions) = session;
    return true;
}

static void read_lifeline(struct server *server)
{
    struct fp_program_end end;
    ssize_t size = recv(server->recorder->lifeline, &end, sizeof end, MSG_DONTWAIT);
    if (size == sizeof end)
        server->program = end;
    server->program_ended |= size == sizeof end && end.ended;
    server->lifeline_closed |= size == 0;
}

/* NULL if it exited. The caller frees it. */
static char *describe_end(const struct server *server, const struct fp_session *session)
{
    if (session->stopped)
        return fp_copy_string(session->stopped);
    if (session->socket >= 0)
        return fp_copy_string("the recording was interrupted while the process still ran");
    if (session->page && session->page->exited)
        return NULL;
    if (session->pid == server->program.pid && server->program_ended && WIFSIGNALED(server->program.status))
        return fp_format("the program was ended by signal %d (%s)", WTERMSIG(server->program.status),
                         strsignal(WTERMSIG(server->program.status)));
    return fp_copy_string("the process was killed, or replaced by another program");
}

static void finish(struct server *server, struct fp_session *session)
{
    struct fp_recording *recording = &session->recording;
    char *abnormal = describe_end(server, session);
    fp_session_end(session, abnormal);
    struct fp_trace_summary summary = {session->path,
                                       .abnormal = abnormal,
                                       .direct = session->emulation.direct,
                                       .relayed = session->relayed,
                                       .launches = recording->launch_count,
                                       .traced = recording->traced_count,
                                       .records = recording->records,
                                       .bytes = fp_writer_bytes(recording->writer),
                                       .untraced = &recording->untraced};
    /* What was written before a failure is worth having, but not at the cost of an earlier file. */
    struct fp_error late;
    if (!recording->failed || (summary.bytes && access(session->path, F_OK) != 0))
        summary.kept = fp_output_commit(&session->output, recording->failed ? &late : &recording->err);
    summary.error = recording->failed || !summary.kept ? recording->err.message : NULL;
    server->recorder->finished(server->recorder->context, &summary);
    server->ended_records += recording->records;
    free(abnormal);
    fp_session_free(session);
}

static bool is_over(const struct server *server, const struct fp_session *session)
{
    if (session->socket >= 0)
        return server->program_ended && server->lifeline_closed;
    bool awaits_status = session->pid == server->program.pid && !(session->page && session->page->exited);
    return !awaits_status || server->program_ended || server->lifeline_closed;
}

static bool step_sessions(struct server *server)
{
    bool busy = false;
    size_t kept = 0;
    uint64_t records = 0, compiling_seconds = 0;
    FP_EACH (session, server->sessions) {
        busy |= fp_session_step(*session);
        if (is_over(server, *session)) {
            finish(server, *session);
        } else {
            records += (*session)->recording.records;
            if ((*session)->compiling_since)
                compiling_seconds = (uint64_t)(time(NULL) - (*session)->compiling_since);
            server->sessions.at[kept++] = *session;
        }
    }
    server->sessions.count = kept;
    server->recorder->progress(server->recorder->context, server->ended_records + records, compiling_seconds);
    return busy;
}

static void watch(struct server *server, int fd)
{
    FP_PUSH(server->watched) = (struct pollfd){.fd = fd, .events = POLLIN};
}

static void wait_for_work(struct server *server)
{
    bool running = false;
    server->watched.count = 0;
    watch(server, server->recorder->listener);
    watch(server, server->lifeline_closed ? -1 : server->recorder->lifeline);
    FP_EACH (session, server->sessions) {
        watch(server, (*session)->socket);
        running |= (*session)->recording.open_count && !(*session)->stopped;
    }
    server->wait_ns = FP_MIN(2 * server->wait_ns, running ? LONGEST_RUNNING_WAIT_NS : IDLE_WAIT_NS);
    ppoll(server->watched.at, server->watched.count, &(struct timespec){.tv_nsec = server->wait_ns}, NULL);
}

void fp_recorder_serve(const struct fp_recorder *recorder)
{
    struct server server = {recorder, .catalog.sources = recorder->options->sources, .wait_ns = SHORTEST_WAIT_NS};
    fp_cache_open(&server.catalog.cache, recorder->options->cache);
    for (;;) {
        read_lifeline(&server);
        bool busy = accept_process(&server);
        busy |= step_sessions(&server);
        if (busy)
            server.wait_ns = SHORTEST_WAIT_NS;
        else if (!server.sessions.count && (server.program_ended || server.lifeline_closed))
            break;
        else
            wait_for_work(&server);
    }
    fp_catalog_free(&server.catalog);
    fp_map_free(&server.pid_uses);
    free(server.sessions.at);
    free(server.watched.at);
}
