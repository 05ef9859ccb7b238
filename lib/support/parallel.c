#include "lib/support/parallel.h"

#include "lib/support/attempt.h"
#include "lib/support/memory.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

struct job {
    void (*task)(void *, size_t, unsigned);
    void *context;
    size_t count;
    atomic_size_t next;
    unsigned helpers_wanted, helpers, helpers_at_work; /* under the pool's lock */
    uint64_t attempt;
    atomic_bool out_of_memory;
};

struct worker {
    struct job *job;
    unsigned number;
};

static atomic_uint chosen_workers;
static _Thread_local bool inside_task;

void fp_set_workers(unsigned count)
{
    cpu_set_t allowed;
    if (!count)
        count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
    chosen_workers = FP_MIN(count, FP_MAX_WORKERS);
}

unsigned fp_workers(void)
{
    if (!chosen_workers)
        fp_set_workers(0);
    return inside_task ? 1 : chosen_workers;
}

static void take_tasks(void *context)
{
    const struct worker *worker = context;
    struct job *job = worker->job;
    for (size_t i; !job->out_of_memory && (i = atomic_fetch_add(&job->next, 1)) < job->count;)
        job->task(job->context, i, worker->number);
}

/* The caller's attempt is given up only once every thread has left the job. */
static void work(struct job *job, unsigned worker)
{
    if (!fp_attempt_part(job->attempt, take_tasks, &(struct worker){job, worker}))
        job->out_of_memory = true;
}

/* Threads that wait for jobs: starting one, and making its decompressor, takes as long as many a job does. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_job, helper_left;
    struct job *job; /* one that helpers may still join */
    unsigned threads;
    pthread_t helpers[FP_MAX_WORKERS];
    bool stopping;
} pool = {
    .lock = PTHREAD_MUTEX_INITIALIZER, .has_job = PTHREAD_COND_INITIALIZER, .helper_left = PTHREAD_COND_INITIALIZER};

static void *help(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), FP_WORKER_NAME);
    inside_task = true;
    fp_memory_expect_work();
    pthread_mutex_lock(&pool.lock);
    while (!pool.stopping) {
        struct job *job = pool.job;
        if (!job || job->helpers == job->helpers_wanted) {
            pthread_cond_wait(&pool.has_job, &pool.lock);
            continue;
        }
        unsigned worker = ++job->helpers;
        job->helpers_at_work++;
        pthread_mutex_unlock(&pool.lock);
        work(job, worker);
        pthread_mutex_lock(&pool.lock);
        if (--job->helpers_at_work == 0)
            pthread_cond_broadcast(&pool.helper_left);
    }
    pthread_mutex_unlock(&pool.lock);
    return NULL;
}

/* Linux often queues a new thread behind its maker, where it waits for longer than a whole job takes. So each starts
 * on another processor, and is then free to move. Helpers take only the signals of their own faults: others are for the
 * threads that expect them.
 */
static void start_helpers(unsigned wanted)
{
    cpu_set_t allowed, others;
    pthread_attr_t attributes;
    sigset_t signals;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || pthread_attr_init(&attributes) != 0)
        return;
    others = allowed;
    CPU_CLR((size_t)sched_getcpu(), &others);
    if (CPU_COUNT(&others))
        pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    sigfillset(&signals);
    sigdelset(&signals, SIGSEGV);
    sigdelset(&signals, SIGBUS);
    pthread_attr_setsigmask_np(&attributes, &signals);
    while (pool.threads < wanted && pthread_create(&pool.helpers[pool.threads], &attributes, help, NULL) == 0)
        pthread_setaffinity_np(pool.helpers[pool.threads++], sizeof allowed, &allowed);
    pthread_attr_destroy(&attributes);
}

void fp_stop_workers(void)
{
    pthread_mutex_lock(&pool.lock);
    pool.stopping = true;
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.has_job);
    while (pool.threads)
        pthread_join(pool.helpers[--pool.threads], NULL);
    pool.stopping = false;
}

/* While another thread's job has the pool, this one gets no help. */
static void ask_for_help(struct job *job)
{
    fp_memory_expect_work();
    pthread_mutex_lock(&pool.lock);
    if (!pool.job)
        pool.job = job;
    if (pool.threads < job->helpers_wanted)
        start_helpers(job->helpers_wanted);
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.has_job);
}

static void wait_for_helpers(struct job *job)
{
    pthread_mutex_lock(&pool.lock);
    if (pool.job == job)
        pool.job = NULL;
    while (job->helpers_at_work)
        pthread_cond_wait(&pool.helper_left, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

void fp_parallel(size_t count, void (*task)(void *context, size_t index, unsigned worker), void *context)
{
    struct job job = {.task = task,
                      .context = context,
                      .count = count,
                      .helpers_wanted = count ? (unsigned)FP_MIN(count, fp_workers()) - 1 : 0,
                      .attempt = fp_attempt_number()};
    if (!job.helpers_wanted) {
        for (size_t i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    ask_for_help(&job);
    inside_task = true;
    work(&job, 0);
    inside_task = false;
    wait_for_helpers(&job);
    if (job.out_of_memory)
        fp_out_of_memory();
}
