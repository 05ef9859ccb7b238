/* The process's worker threads. */
#ifndef FP_LIB_SUPPORT_PARALLEL_H
#define FP_LIB_SUPPORT_PARALLEL_H
#include <stddef.h>

enum { FP_MAX_WORKERS = 64 };
/* The name of the threads, by which they can be told from those of a program that loads the emulator. */
#define FP_WORKER_NAME "fencepost-work"

/* 0 means one for each processor that the process may use, which is also the default. */
void fp_set_workers(unsigned count);
/* How many threads a call of fp_parallel from here may use: 1 from inside a task. */
unsigned fp_workers(void);

/* Runs task(context, i, worker) for every i below count, and returns when all have ended. `worker` is below
 * fp_workers(), and no two tasks of this call run with the same one at once. */
void fp_parallel(size_t count, void (*task)(void *context, size_t index, unsigned worker), void *context);

/* Ends the threads that wait for jobs, which a forked child would count on and not have. No job may be running. */
void fp_stop_workers(void);

#endif
