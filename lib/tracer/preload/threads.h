/* The tracer's own threads in the program. */
#ifndef FP_LIB_TRACER_PRELOAD_THREADS_H
#define FP_LIB_TRACER_PRELOAD_THREADS_H
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* It takes none of the program's signals, and is never joined. `name` may be NULL. */
static inline bool fp_start_thread(void *(*run)(void *), const char *name)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started && name)
        pthread_setname_np(thread, name);
    return started && pthread_detach(thread) == 0;
}

#endif
