/* What all parts of the driver share: the engine, the one lock, the handles and messages to the user. */
#ifndef FP_LIB_EMULATOR_DRIVER_STATE_H
#define FP_LIB_EMULATOR_DRIVER_STATE_H
#include "lib/emulator/api/driver_calls.h"
#include "lib/emulator/engine/engine.h"
#include "lib/emulator/gpus.h"

struct fp_device {
    const struct fp_gpu_model *model;
    struct fp_engine *engine; /* NULL before cuInit, and in a child that was forked after it */
    bool seeded;
    uint64_t seed;
};

extern struct fp_device fp_device;

void fp_driver_lock(void);
/* It also passes on the gaps that were noted meanwhile. */
void fp_driver_unlock(void);

static inline void fp_unlock_at_end(FP_UNUSED const char *guard)
{
    fp_driver_unlock();
}

/* Holds the lock until the calling block ends. A function that has it must not call an exported one. */
#define FP_LOCK() const char fp_guard __attribute__((cleanup(fp_unlock_at_end), unused)) = (fp_driver_lock(), 0)
/* The same for a call that needs cuInit. */
#define FP_ENTER() \
    FP_LOCK();     \
    FP_REQUIRE(fp_device.engine, CUDA_ERROR_NOT_INITIALIZED)

/* The same for one with a parameter `device`. */
#define FP_ENTER_DEVICE() \
    FP_ENTER();           \
    FP_REQUIRE(device == 0, CUDA_ERROR_INVALID_DEVICE)

/* Prints a line on standard error, and leaves a gap in the trace, so that the run is not called clean. Each text is
 * reported once. */
void fp_report_gap(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* As fencepostUnsupported, with the lock held. */
CUresult fp_unsupported(const char *what);

enum fp_handle_kind {
    FP_HANDLE_CONTEXT,
    FP_HANDLE_STREAM,
    FP_HANDLE_EVENT,
    FP_HANDLE_MODULE,
    FP_HANDLE_FUNCTION,
    FP_HANDLE_LIBRARY,
    FP_HANDLE_KERNEL,
    FP_HANDLE_LINK,
    FP_HANDLE_GRAPH,
    FP_HANDLE_NODE,
    FP_HANDLE_EXECUTABLE,
    FP_HANDLE_POOL,
    FP_HANDLE_PHYSICAL,
    FP_HANDLE_ARRAY,
};

/* A zeroed object whose address the program may pass back. A handle that is stale or of another kind gives an error. */
void *fp_handle_new(size_t size, enum fp_handle_kind kind);
void fp_handle_free(void *handle, enum fp_handle_kind kind);
bool fp_is_handle(const void *handle, enum fp_handle_kind kind);
#define FP_NEW_HANDLE(pointer, kind) ((pointer) = fp_handle_new(sizeof(__typeof__(*(pointer))), kind))
#define FP_HANDLE(handle, kind) FP_REQUIRE(fp_is_handle(handle, kind), CUDA_ERROR_INVALID_HANDLE)

/* Takes an item out of a vector, and keeps the order of the rest. */
#define FP_REMOVE(vec, item) \
    memmove(item, (item) + 1, (size_t)((vec).at + --(vec).count - (item)) * sizeof(__typeof__(*(vec).at)))
#define FP_REMOVE_VALUE(vec, value)            \
    for (size_t fp_at = (vec).count; fp_at--;) \
        if ((vec).at[fp_at] == (value)) {      \
            FP_REMOVE(vec, (vec).at + fp_at);  \
            break;                             \
        }

#endif
