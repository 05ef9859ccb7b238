#include "lib/emulator/driver/state.h"

#include <pthread.h>
#include <stdio.h>

/* The tracer's, if it is preloaded. It may call the driver. */
extern FP_EXPORTED __attribute__((weak)) void fencepostGap(const char *reason);

struct fp_device fp_device;

/* A thread that runs kernels lets go of the lock only for a moment. It must then pass the gate, behind any thread that
 * is already waiting. */
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER, lock = PTHREAD_MUTEX_INITIALIZER;
static struct fp_interner gaps;
static size_t gaps_passed_on;

enum { HANDLE_LIVE = 1, HANDLE_FREED };
static struct fp_map handles;

void fp_driver_lock(void)
{
    pthread_mutex_lock(&gate);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&gate);
}

void fp_driver_unlock(void)
{
    while (fencepostGap && gaps_passed_on < gaps.items.count) {
        const char *reason = gaps.items.at[gaps_passed_on++].bytes;
        pthread_mutex_unlock(&lock);
        fencepostGap(reason);
        fp_driver_lock();
    }
    pthread_mutex_unlock(&lock);
}

/* As with NVIDIA's driver, a child cannot use the device that its parent has initialized. */
static void leave_to_parent(void)
{
    /* The engine's threads are gone, so it cannot be freed. It stays reachable for the sake of leak checkers. */
    static struct fp_engine *volatile inherited;
    if (!inherited)
        inherited = fp_device.engine;
    gate = lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    fp_device.engine = NULL;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, leave_to_parent);
}

void fp_report_gap(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = fp_vformat(format, arguments);
    va_end(arguments);
    size_t known = gaps.items.count;
    if (fp_intern(&gaps, text, strlen(text)) == known)
        fprintf(stderr, "fencepost: %s\n", text);
    free(text);
}

CUresult fp_unsupported(const char *what)
{
    fp_report_gap("the program needs %s, which the emulator lacks", what);
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult fencepostUnsupported(const char *what)
{
    FP_LOCK();
    return fp_unsupported(what);
}

void *fp_handle_new(size_t size, enum fp_handle_kind kind)
{
    void *handle = fp_alloc(1, size);
    *fp_map_slot(&handles, (uintptr_t)handle, kind) = HANDLE_LIVE;
    return handle;
}

void fp_handle_free(void *handle, enum fp_handle_kind kind)
{
    *fp_map_slot(&handles, (uintptr_t)handle, kind) = HANDLE_FREED;
    free(handle);
}

bool fp_is_handle(const void *handle, enum fp_handle_kind kind)
{
    return handle && fp_map_get(&handles, (uintptr_t)handle, kind) == HANDLE_LIVE;
}
