/* The runtime keeps no state of the device's. Each call comes down to the driver's public functions, which the dynamic
 * linker binds to the tracer's if that is preloaded. Its errors have the driver's numbers. */
#ifndef FP_LIB_EMULATOR_RUNTIME_RUNTIME_H
#define FP_LIB_EMULATOR_RUNTIME_RUNTIME_H
#define FP_FAILURE fp_keep_error
#include "lib/emulator/api/driver_calls.h"
#include "lib/emulator/runtime/types.h"

extern _Thread_local CUresult fp_last_error;

/* Remembers an error for cudaGetLastError, and returns it. */
static inline CUresult fp_keep_error(CUresult result)
{
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
        fp_last_error = result;
    return result;
}

/* Makes the primary context current, unless the thread has one. */
CUresult fp_use_context(void);
CUresult fp_reset_device(void);
#define FP_IN_CONTEXT(call) (fp_use_context() ?: fp_keep_error(call))

/* These define a call by one expression. In the last, FP_ON_DEFAULT picks the driver's variant for `stream`. */
#define FP_FORWARD(name, parameters, ...)  \
    FP_CALL(name, parameters)              \
    {                                      \
        return FP_IN_CONTEXT(__VA_ARGS__); \
    }
#define FP_FORWARD_STREAM(name, parameters, arguments, ...) \
    FP_STREAM_CALL(name, parameters, arguments)             \
    {                                                       \
        return FP_IN_CONTEXT(__VA_ARGS__);                  \
    }
#define FP_FORWARD_DEFAULT(name, parameters, arguments, ...) \
    FP_DEFAULT_STREAM_CALL(name, parameters, arguments)      \
    {                                                        \
        return FP_IN_CONTEXT(__VA_ARGS__);                   \
    }
#define FP_ON_DEFAULT(name) (stream == CU_STREAM_PER_THREAD ? name##_ptds : name)

/* For a call that is the driver's own under another name. */
#define FP_SAME(name, driver_name, parameters, arguments) FP_FORWARD(name, parameters, driver_name arguments)
#define FP_SAME_STREAM(name, driver_name, parameters, arguments) \
    FP_FORWARD_STREAM(name, parameters, arguments, driver_name arguments)

#endif
