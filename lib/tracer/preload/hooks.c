/* The functions that stand in for the driver's. */
#include "lib/tracer/preload/graph.h"
#include "lib/tracer/preload/notes.h"
#include "lib/tracer/preload/objects.h"
#include "lib/tracer/preload/twin.h"

#include <string.h>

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
