/* The functions that stand in for the driver's, and how the program gets them, however it looks them up. */
#include "lib/tracer/preload/arrays.h"
#include "lib/tracer/preload/graph.h"
#include "lib/tracer/preload/launch.h"
#include "lib/tracer/preload/mappings.h"
#include "lib/tracer/preload/memory.h"
#include "lib/tracer/preload/nvrtc.h"
#include "lib/tracer/preload/objects.h"
#include "lib/tracer/preload/order.h"
#include "lib/tracer/preload/twin.h"
#include "lib/tracer/preload/unknown_calls.h"

#include <dlfcn.h>
#include <string.h>

static CUresult swap_found(CUresult result, const char *name, void **found);

#define HOOK(name, parameters, body)                                                  \
    FP_EXPORT CUresult name parameters;                                               \
    CUresult name parameters                                                          \
    {                                                                                 \
        fp_find_driver();                                                             \
        __typeof__(fp_driver.name) real = fp_driver.name;                             \
        const bool per_thread __attribute__((unused)) = strstr(#name, "_pt") != NULL; \
        CUresult result = CUDA_ERROR_NOT_FOUND;                                       \
        if (real) {                                                                   \
            body                                                                      \
        }                                                                             \
        return fp_note_result(result);                                                \
    }

#define CALLED(...)
#define AROUND(name, parameters, ...) HOOK(name, parameters, result = (__VA_ARGS__);)
#define AFTER(name, parameters, arguments, ...) \
    HOOK(name, parameters, result = real arguments; if (result == CUDA_SUCCESS)(void)(__VA_ARGS__);)
#include "lib/tracer/preload/calls.h"

static const struct stand_in {
    const char *name;
    void **real;
    void *function;
} stand_ins[] = {
#define CALLED(...)
#define AROUND(name, ...) {#name, (void **)&fp_driver.name, (void *)name},
#define AFTER(name, ...) {#name, (void **)&fp_driver.name, (void *)name},
#include "lib/tracer/preload/calls.h"
    {NULL, NULL, NULL}};

/* The address tells which variant of a function it is; the name does not. */
static void *swap(const char *name, void *found)
{
    for (const struct stand_in *stand_in = stand_ins; stand_in->name; stand_in++)
        if (*stand_in->real == found || stand_in->function == found)
            return stand_in->function;
    return fp_watch_call(name, found);
}

static CUresult swap_found(CUresult result, const char *name, void **found)
{
    if (result == CUDA_SUCCESS && found && *found)
        *found = swap(name, *found);
    return result;
}

static __attribute__((noinline)) void *find_stand_in(void *handle, const char *name)
{
    const struct stand_in *stand_in = stand_ins;
    while (strcmp(stand_in->name, name) != 0)
        stand_in++;
    void *found = fp_real_dlsym(handle == RTLD_NEXT ? RTLD_DEFAULT : handle, name);
    if (found != stand_in->function && handle != RTLD_NEXT)
        return found && found == *stand_in->real ? stand_in->function : found;
    /* The stand-in must not pass for a function that nothing else has. */
    return *stand_in->real ? stand_in->function : fp_real_dlsym(RTLD_NEXT, name);
}

/* NULL unless the lookup leads to a function of the driver's that has to be watched. */
static __attribute__((noinline)) void *find_watched(void *handle, const char *name)
{
    void *own = fp_driver.library ? fp_real_dlsym(fp_driver.library, name) : NULL;
    void *watched = own && (handle == RTLD_NEXT || fp_real_dlsym(handle, name) == own) ? swap(name, own) : own;
    dlerror();
    return watched == own ? NULL : watched;
}

FP_EXPORT void *dlsym(void *restrict handle, const char *restrict name)
{
    if (fp_may_be_driver_function(name)) {
        fp_find_driver();
        if (fp_is_stood_in_for(name))
            return find_stand_in(handle, name);
        void *watched = find_watched(handle, name);
        if (watched)
            return watched;
    }
    if (strcmp(name, "nvrtcCompileProgram") == 0)
        return fp_find_compiler(handle);
    /* This must compile to a jump: what RTLD_NEXT and RTLD_DEFAULT mean depends on the return address. */
    return fp_find_dlsym()(handle, name);
}

FP_EXPORT void fencepostGap(const char *reason);

/* The emulator says that it lacks something. */
void fencepostGap(const char *reason)
{
    fp_find_driver();
    fp_note_gap(reason);
}
