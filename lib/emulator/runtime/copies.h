/* The runtime's descriptions of copies, as the driver's. */
#ifndef FP_LIB_EMULATOR_RUNTIME_COPIES_H
#define FP_LIB_EMULATOR_RUNTIME_COPIES_H
#include "lib/emulator/runtime/runtime.h"

CUresult fp_describe_copy(const struct cudaMemcpy3DParms *parameters, CUDA_MEMCPY3D *copy);
CUresult fp_describe_linear_copy(CUdeviceptr to, CUdeviceptr from, size_t size, unsigned kind, CUDA_MEMCPY3D *copy);
/* `other` is the end that is not the variable. */
CUresult fp_describe_variable_copy(const void *symbol, bool to_symbol, CUdeviceptr other, size_t size, size_t offset,
                                   unsigned kind, CUDA_MEMCPY3D *copy);
/* Makes an end of the copy an array, unless that is NULL. */
CUresult fp_use_arrays(CUDA_MEMCPY3D *copy, CUarray to, CUarray from, unsigned kind);

/* Defines the call that waits. `describe` fills in `copy`. */
#define FP_WAITING_COPY(name, parameters, arguments, describe)                   \
    FP_DEFAULT_STREAM_CALL(name, parameters, arguments)                          \
    {                                                                            \
        CUDA_MEMCPY3D copy;                                                      \
        return FP_IN_CONTEXT((describe) ?: FP_ON_DEFAULT(cuMemcpy3D_v2)(&copy)); \
    }
/* That one, and the one that takes a stream. */
#define FP_COPIES(name, parameters, arguments, describe)                                                \
    FP_WAITING_COPY(name, parameters, arguments, describe)                                              \
    FP_STREAM_CALL(name##Async, (FP_UNWRAP parameters, CUstream stream), (FP_UNWRAP arguments, stream)) \
    {                                                                                                   \
        CUDA_MEMCPY3D copy;                                                                             \
        return FP_IN_CONTEXT((describe) ?: cuMemcpy3DAsync_v2(&copy, stream));                          \
    }

#endif
