#include "lib/support/parallel.h"

#include "lib/support/attempt.h"
#include "lib/support/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

struct job {
    void (*task)(void *, size_t, unsigned);
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_uint helpers;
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

static void *help(void *argument)
{
    struct job *job = argument;
    inside_task = true;
    fp_memory_expect_work();
    work(job, ++job->helpers);
    return NULL;
}

/* Linux often queues a new thread behind its maker, where it waits for longer than a whole job takes. So each starts
 * on another processor, and is then free to move. */
static size_t start_helpers(struct job *job, pthread_t *threads, size_t wanted)
{
    cpu_set_t allowed, others;
    pthread_attr_t attributes;
    if (!wanted || sched_getaffinity(0, sizeof allowed, &allowed) != 0 || pthread_attr_init(&attributes) != 0)
        return 0;
    others = allowed;
    CPU_CLR((size_t)sched_getcpu(), &others);
    if (CPU_COUNT(&others))
        pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], &attributes, help, job) == 0)
        pthread_setaffinity_np(threads[started++], sizeof allowed, &allowed);
    pthread_attr_destroy(&attributes);
    return started;
}

void fp_parallel(size_t count, void (*task)(void *context, size_t index, unsigned worker), void *context)
{
    struct job job = {.task = task, .context = context, .count = count, .attempt = fp_attempt_number()};
    pthread_t threads[FP_MAX_WORKERS];
    size_t started = start_helpers(&job, threads, count ? FP_MIN(count, fp_workers()) - 1 : 0);
    if (started)
        fp_memory_expect_work();
    bool was_inside = inside_task;
    inside_task |= started > 0;
    work(&job, 0);
    inside_task = was_inside;
    while (started)
        pthread_join(threads[--started], NULL);
    if (job.out_of_memory)
        fp_out_of_memory();
}
