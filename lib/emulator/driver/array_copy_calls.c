/* The copies between linear memory and an array of one dimension. */
#include "lib/emulator/api/texture_calls.h"

#define TO_ARRAY .dstMemoryType = CU_MEMORYTYPE_ARRAY, .dstArray = to, .dstXInBytes = to_offset
#define FROM_ARRAY .srcMemoryType = CU_MEMORYTYPE_ARRAY, .srcArray = from, .srcXInBytes = from_offset
#define TO_HOST .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = to
#define FROM_HOST .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = from
#define BETWEEN(...)                                               \
    &(CUDA_MEMCPY3D)                                               \
    {                                                              \
        __VA_ARGS__, .WidthInBytes = size, .Height = 1, .Depth = 1 \
    }

#define WAITING(name, parameters, arguments, ...)                                                           \
    FP_DEFAULT_STREAM_CALL(name, (FP_UNWRAP parameters, size_t size), (FP_UNWRAP arguments, size))          \
    {                                                                                                       \
        return (stream == CU_STREAM_PER_THREAD ? cuMemcpy3D_v2_ptds : cuMemcpy3D_v2)(BETWEEN(__VA_ARGS__)); \
    }
#define ON_STREAM(name, parameters, arguments, ...)                                                                 \
    FP_STREAM_CALL(name, (FP_UNWRAP parameters, size_t size, CUstream stream), (FP_UNWRAP arguments, size, stream)) \
    {                                                                                                               \
        return cuMemcpy3DAsync_v2(BETWEEN(__VA_ARGS__), stream);                                                    \
    }

WAITING(cuMemcpyHtoA_v2, (CUarray to, size_t to_offset, const void *from), (to, to_offset, from), TO_ARRAY, FROM_HOST)
WAITING(cuMemcpyAtoH_v2, (void *to, CUarray from, size_t from_offset), (to, from, from_offset), TO_HOST, FROM_ARRAY)
WAITING(cuMemcpyDtoA_v2, (CUarray to, size_t to_offset, CUdeviceptr from), (to, to_offset, from), TO_ARRAY,
        .srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = from)
WAITING(cuMemcpyAtoD_v2, (CUdeviceptr to, CUarray from, size_t from_offset), (to, from, from_offset), FROM_ARRAY,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = to)
WAITING(cuMemcpyAtoA_v2, (CUarray to, size_t to_offset, CUarray from, size_t from_offset),
        (to, to_offset, from, from_offset), TO_ARRAY, FROM_ARRAY)
ON_STREAM(cuMemcpyHtoAAsync_v2, (CUarray to, size_t to_offset, const void *from), (to, to_offset, from), TO_ARRAY,
          FROM_HOST)
ON_STREAM(cuMemcpyAtoHAsync_v2, (void *to, CUarray from, size_t from_offset), (to, from, from_offset), TO_HOST,
          FROM_ARRAY)
