#include "lib/emulator/driver/waiting.h"

#include "lib/emulator/driver/host_threads.h"

#include <semaphore.h>

enum {
    MS = 1000 * 1000,
    MOST_QUEUED = 4096,
    POLL_STEPS = 16,
    SHORTEST_PAUSE_NS = 20 * 1000,
    LONGEST_PAUSE_NS = 2 * MS,
    /* How long the host may leave work alone before the background thread takes it up. */
    NEGLECT_NS = 2 * MS,
    SEEDED_NEGLECT_NS = 250 * MS,
    /* How long a seeded run holds its kernels for a host function, which may itself be waiting for them. */
    SEEDED_HOST_CALL_NS = 250 * MS,
};

/* How long kernels may stand still before it is assumed that no other thread will launch what they wait for. */
#define PATIENCE_NS (5000LL * MS)

struct waiter {
    bool (*is_over)(const void *subject);
    const void *subject;
};

static struct {
    FP_VEC(const struct waiter *) waiters;
    int64_t attended_ns; /* when a thread of the program's last submitted work or ran it */
    int64_t stalled_ns;  /* since when nothing has moved, or 0 */
    bool exiting;
} host;

struct helper {
    sem_t wake;
    bool started, busy;
};

static struct helper background, caller;
static struct fp_operation *host_call;
static int64_t host_call_ns;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL * MS + now.tv_nsec;
}

/* With 0, it only lets another thread have its turn. */
static void pause_for(int64_t ns)
{
    fp_driver_unlock();
    if (ns)
        nanosleep(&(struct timespec){.tv_nsec = ns}, NULL);
    fp_driver_lock();
}

static int64_t next_pause(void)
{
    return host.stalled_ns ? FP_MIN(SHORTEST_PAUSE_NS + (now_ns() - host.stalled_ns) / 2, LONGEST_PAUSE_NS) : 0;
}

static void wake(struct helper *helper, void *(*main)(void *))
{
    if (!helper->started) {
        sem_init(&helper->wake, 0, 0);
        fp_start_own_thread(main);
    }
    if (!helper->busy)
        sem_post(&helper->wake);
    helper->started = helper->busy = true;
}

static void sleep_until_woken(struct helper *helper)
{
    while (sem_wait(&helper->wake) != 0)
        continue;
}

static void *call_host_functions(void *unused)
{
    for (;;) {
        sleep_until_woken(&caller);
        fp_driver_lock();
        struct fp_host_call call = host_call->work.host;
        CUresult error = host_call->context->error;
        fp_driver_unlock();
        if (call.callback)
            call.callback(call.stream, error, call.data);
        else if (!error)
            call.function(call.data);
        fp_driver_lock();
        fp_operation_finish(host_call);
        host_call = NULL;
        host.stalled_ns = 0;
        caller.busy = false;
        fp_driver_unlock();
    }
    return unused;
}

static bool is_held(void)
{
    return host_call && fp_device.seeded && now_ns() - host_call_ns < SEEDED_HOST_CALL_NS;
}

/* Returns whether anything moved. */
static bool advance(void)
{
    bool moved = !is_held() && fp_run_copies();
    if (!host_call && (host_call = fp_next_host_call())) {
        host_call_ns = now_ns();
        wake(&caller, call_host_functions);
    }
    moved = moved || (!is_held() && fp_step_kernels());
    if (moved || !host.stalled_ns)
        host.stalled_ns = moved ? 0 : now_ns();
    return moved;
}

/* For when nothing moved. A running host function, or a thread that does not wait here, could still end that. */
static void look_for_deadlock(void)
{
    if (host_call)
        return;
    size_t blocked = 0;
    FP_EACH (waiter, host.waiters)
        blocked += !(*waiter)->is_over((*waiter)->subject);
    if (host.exiting || (blocked && blocked >= fp_program_threads()))
        fp_end_deadlock(FP_ALSO_HOST);
    else if (now_ns() - host.stalled_ns > PATIENCE_NS)
        fp_end_deadlock(FP_ONLY_DEVICE);
}

static void wait_until(bool (*is_over)(const void *), const void *subject)
{
    const struct waiter self = {is_over, subject};
    FP_PUSH(host.waiters) = &self;
    while (!is_over(subject)) {
        if (!advance())
            look_for_deadlock();
        if (!is_over(subject))
            pause_for(next_pause());
    }
    FP_REMOVE_VALUE(host.waiters, &self);
    host.attended_ns = now_ns();
}

static bool is_done(const void *operation)
{
    return !operation || ((const struct fp_operation *)operation)->done;
}

static bool is_idle(const void *context)
{
    return context ? !fp_is_handle(context, FP_HANDLE_CONTEXT) || !((const struct CUctx_st *)context)->unfinished
                   : !fp_unfinished_operations();
}

void fp_await(struct fp_operation *operation)
{
    struct fp_operation *held = NULL;
    fp_operation_refer(&held, operation);
    wait_until(is_done, held);
    fp_operation_refer(&held, NULL);
}

void fp_await_context(CUcontext context)
{
    wait_until(is_idle, context);
}

void fp_await_device(void)
{
    wait_until(is_idle, NULL);
}

void fp_await_last_work(void)
{
    host.exiting = true;
    /* A host function that calls exit would wait for itself. */
    if (!fp_is_own_thread())
        fp_await_device();
}

bool fp_poll(struct fp_operation *operation)
{
    struct fp_operation *held = NULL;
    fp_operation_refer(&held, operation);
    for (unsigned steps = 0; steps < POLL_STEPS && !is_done(held); steps++) {
        bool moved = advance();
        while (is_held())
            pause_for(SHORTEST_PAUSE_NS);
        if (!moved && host.stalled_ns) {
            look_for_deadlock();
            break;
        }
    }
    host.attended_ns = now_ns();
    bool done = is_done(held);
    fp_operation_refer(&held, NULL);
    return done;
}

/* Runs work that the host has left alone, for a host that could see its effects without calling the driver. */
static void *work_in_background(void *unused)
{
    int64_t neglect = fp_device.seeded ? SEEDED_NEGLECT_NS : NEGLECT_NS;
    for (;;) {
        sleep_until_woken(&background);
        FP_LOCK();
        while (fp_unfinished_operations()) {
            int64_t left = host.waiters.count ? neglect : host.attended_ns + neglect - now_ns();
            if (left <= 0)
                advance();
            pause_for(left > 0 ? left : next_pause());
        }
        background.busy = false;
    }
    return unused;
}

void fp_catch_up(void)
{
    while (fp_unfinished_operations() && (advance() || is_held()))
        pause_for(is_held() ? SHORTEST_PAUSE_NS : 0);
}

void fp_work_submitted(void)
{
    if (!is_held())
        fp_run_copies();
    /* A host that keeps on submitting must not keep the background thread from ever starting. */
    if (!background.busy || fp_device.seeded)
        host.attended_ns = now_ns();
    host.stalled_ns = 0;
    if (fp_unfinished_operations() > MOST_QUEUED)
        fp_catch_up();
    if (fp_unfinished_operations() && (fp_host_may_watch() || fp_has_host_calls()))
        wake(&background, work_in_background);
}
