/* How the driver and the runtime define the functions that programs call. The body follows the macro. */
#ifndef FP_LIB_EMULATOR_API_EXPORT_H
#define FP_LIB_EMULATOR_API_EXPORT_H
#include "lib/emulator/api/cuda.h"

#define FP_EXPORTED __attribute__((visibility("default")))
#define FP_UNUSED __attribute__((unused))
#define FP_UNWRAP(...) __VA_ARGS__

/* The linker gathers these in one array, in which cuGetProcAddress looks. */
struct fp_call {
    const char *name;
    void *function;
};

/* The exported name is a weak alias, so that a library which links this code can wrap a call. */
#define FP_CALL(name, parameters)                                                                                    \
    CUresult fp_##name parameters;                                                                                   \
    FP_EXPORTED __attribute__((weak, alias("fp_" #name))) CUresult name parameters;                                  \
    static const struct fp_call entry_##name __attribute__((used, section("fp_calls"), aligned(8))) = {#name, name}; \
    CUresult fp_##name parameters

/* For a call with a parameter `stream`. It also defines the variant whose null stream is the thread's own. */
#define FP_STREAM_CALL(name, parameters, arguments)      \
    CUresult fp_##name parameters;                       \
    FP_CALL(name##_ptsz, parameters)                     \
    {                                                    \
        stream = stream ? stream : CU_STREAM_PER_THREAD; \
        return fp_##name arguments;                      \
    }                                                    \
    FP_CALL(name, parameters)

/* For a call that works on the default stream, in both variants. Its body gets that as `stream`. */
#define FP_DEFAULT_STREAM_CALL(name, parameters, arguments)                  \
    static CUresult on_stream_##name(CUstream stream, FP_UNWRAP parameters); \
    FP_CALL(name, parameters)                                                \
    {                                                                        \
        return on_stream_##name(CU_STREAM_LEGACY, FP_UNWRAP arguments);      \
    }                                                                        \
    FP_CALL(name##_ptds, parameters)                                         \
    {                                                                        \
        return on_stream_##name(CU_STREAM_PER_THREAD, FP_UNWRAP arguments);  \
    }                                                                        \
    static CUresult on_stream_##name(CUstream stream, FP_UNWRAP parameters)

/* The runtime defines it so as to remember the error. */
#ifndef FP_FAILURE
#define FP_FAILURE(error) (error)
#endif

/* Returns from the caller with the result of a call that failed. */
#define FP_TRY(call)                     \
    do {                                 \
        CUresult fp_tried = (call);      \
        if (fp_tried != CUDA_SUCCESS)    \
            return FP_FAILURE(fp_tried); \
    } while (0)
#define FP_REQUIRE(condition, error) FP_TRY((condition) ? CUDA_SUCCESS : (CUresult)(error))
#define FP_VALID(condition) FP_REQUIRE(condition, CUDA_ERROR_INVALID_VALUE)

/* Gives a result through a pointer that must not be NULL, and is the call's own result. */
#define FP_GIVE(pointer, value) ((pointer) ? (*(pointer) = (value), CUDA_SUCCESS) : (CUresult)CUDA_ERROR_INVALID_VALUE)
/* The same for a result that the caller need not ask for. */
#define FP_OFFER(pointer, value) ((void)((pointer) && (*(pointer) = (value), 1)))

/* Tells the user and the trace that the program needs something which the emulator lacks. The driver exports it.
 * Returns CUDA_ERROR_NOT_SUPPORTED. */
FP_EXPORTED CUresult fencepostUnsupported(const char *what);

#endif
