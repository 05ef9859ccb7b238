#include "tracefmt/support/parallel.h"

#include "tracefmt/support/memory.h"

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

static void work(struct job *job, unsigned worker)
{
    for (size_t i; (i = atomic_fetch_add(&job->next, 1)) < job->count;)
        job->task(job->context, i, worker);
}

static void *help(void *argument)
{
    struct job *job = argument;
    inside_task = true;
    work(job, ++job->helpers);
    return NULL;
}

void fp_parallel(size_t count, void (*task)(void *context, size_t index, unsigned worker), void *context)
{
    struct job job = {.task = task, .context = context, .count = count};
    pthread_t threads[FP_MAX_WORKERS];
    size_t started = 0, wanted = FP_MIN(count, fp_workers());
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, help, &job) == 0)
        started++;
    bool was_inside = inside_task;
    inside_task |= started > 0;
    work(&job, 0);
    inside_task = was_inside;
    while (started)
        pthread_join(threads[--started], NULL);
}
