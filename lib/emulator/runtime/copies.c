/* Copies and fills. */
#include "lib/emulator/runtime/copies.h"

#include "lib/emulator/runtime/arrays.h"
#include "lib/emulator/runtime/registry.h"

/* As in NVIDIA's runtime, the end that a program calls the host's may be any memory. */
CUresult fp_describe_linear_copy(CUdeviceptr to, CUdeviceptr from, size_t size, unsigned kind, CUDA_MEMCPY3D *copy)
{
    FP_REQUIRE(kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    *copy = fp_linear_copy(kind & cudaMemcpyHostToDevice ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_UNIFIED, to,
                           kind & cudaMemcpyDeviceToHost ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_UNIFIED, from, size);
    copy->srcPitch = copy->dstPitch = size;
    copy->srcHeight = copy->dstHeight = 1;
    return CUDA_SUCCESS;
}

CUresult fp_describe_variable_copy(const void *symbol, bool to_symbol, CUdeviceptr other, size_t size, size_t offset,
                                   unsigned kind, CUDA_MEMCPY3D *copy)
{
    CUdeviceptr part;
    FP_TRY(fp_part_of_variable(symbol, offset, size, &part));
    FP_REQUIRE(kind == cudaMemcpyDefault || kind & (to_symbol ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost),
               cudaErrorInvalidMemcpyDirection);
    return fp_describe_linear_copy(to_symbol ? part : other, to_symbol ? other : part, size, kind, copy);
}

CUresult fp_use_arrays(CUDA_MEMCPY3D *copy, CUarray to, CUarray from, unsigned kind)
{
    unsigned needed = (to ? cudaMemcpyHostToDevice : 0) | (from ? cudaMemcpyDeviceToHost : 0);
    FP_REQUIRE(kind == cudaMemcpyDefault || (kind & needed) == needed, cudaErrorInvalidMemcpyDirection);
    copy->dstArray = to;
    copy->srcArray = from;
    copy->dstMemoryType = to ? CU_MEMORYTYPE_ARRAY : copy->dstMemoryType;
    copy->srcMemoryType = from ? CU_MEMORYTYPE_ARRAY : copy->srcMemoryType;
    return CUDA_SUCCESS;
}

CUresult fp_describe_copy(const struct cudaMemcpy3DParms *p, CUDA_MEMCPY3D *copy)
{
    FP_VALID(p);
    /* In an array x counts texels, and so does the width of a copy that has one. */
    size_t from_unit = 1, to_unit = 1;
    FP_VALID(!(p->srcArray && p->srcPtr.ptr) && !(p->dstArray && p->dstPtr.ptr));
    FP_TRY(p->srcArray ? fp_array_texel_bytes(p->srcArray, &from_unit) : CUDA_SUCCESS);
    FP_TRY(p->dstArray ? fp_array_texel_bytes(p->dstArray, &to_unit) : CUDA_SUCCESS);
    size_t width = p->extent.width * (p->srcArray ? from_unit : to_unit);
    FP_TRY(fp_describe_linear_copy((uintptr_t)p->dstPtr.ptr, (uintptr_t)p->srcPtr.ptr, width, p->kind, copy));
    FP_REQUIRE((p->extent.height <= 1 && p->extent.depth <= 1) ||
                   ((p->srcArray || width <= p->srcPtr.pitch) && (p->dstArray || width <= p->dstPtr.pitch)),
               cudaErrorInvalidPitchValue);
    copy->srcXInBytes = p->srcPos.x * from_unit;
    copy->srcY = p->srcPos.y;
    copy->srcZ = p->srcPos.z;
    copy->srcPitch = p->srcPtr.pitch;
    copy->srcHeight = p->srcPtr.ysize;
    copy->dstXInBytes = p->dstPos.x * to_unit;
    copy->dstY = p->dstPos.y;
    copy->dstZ = p->dstPos.z;
    copy->dstPitch = p->dstPtr.pitch;
    copy->dstHeight = p->dstPtr.ysize;
    copy->Height = p->extent.height;
    copy->Depth = p->extent.depth;
    return fp_use_arrays(copy, p->dstArray, p->srcArray, p->kind);
}

static CUresult describe_2d(void *to, size_t to_pitch, void *from, size_t from_pitch, size_t width, size_t height,
                            unsigned kind, CUDA_MEMCPY3D *copy)
{
    struct cudaMemcpy3DParms parameters = {.srcPtr = {from, from_pitch, width, height},
                                           .dstPtr = {to, to_pitch, width, height},
                                           .extent = {width, height, 1},
                                           .kind = kind};
    return fp_describe_copy(&parameters, copy);
}

FP_COPIES(cudaMemcpy, (CUdeviceptr to, CUdeviceptr from, size_t size, unsigned kind), (to, from, size, kind),
          fp_describe_linear_copy(to, from, size, kind, &copy))
FP_COPIES(cudaMemcpy2D,
          (void *to, size_t to_pitch, void *from, size_t from_pitch, size_t width, size_t height, unsigned kind),
          (to, to_pitch, from, from_pitch, width, height, kind),
          describe_2d(to, to_pitch, from, from_pitch, width, height, kind, &copy))
FP_COPIES(cudaMemcpy3D, (const struct cudaMemcpy3DParms *parameters), (parameters), fp_describe_copy(parameters, &copy))
FP_COPIES(cudaMemcpyToSymbol, (const void *symbol, CUdeviceptr from, size_t size, size_t offset, unsigned kind),
          (symbol, from, size, offset, kind), fp_describe_variable_copy(symbol, true, from, size, offset, kind, &copy))
FP_COPIES(cudaMemcpyFromSymbol, (CUdeviceptr to, const void *symbol, size_t size, size_t offset, unsigned kind),
          (to, symbol, size, offset, kind), fp_describe_variable_copy(symbol, false, to, size, offset, kind, &copy))

#define PEERS CUdeviceptr to, int to_device, CUdeviceptr from, int from_device, size_t size

FP_FORWARD(cudaMemcpyPeer, (PEERS),
           to_device || from_device ? CUDA_ERROR_INVALID_DEVICE : cuMemcpyPeer(to, NULL, from, NULL, size))
FP_FORWARD(cudaMemcpyPeerAsync, (PEERS, CUstream stream),
           to_device || from_device ? CUDA_ERROR_INVALID_DEVICE : cuMemcpyDtoDAsync_v2(to, from, size, stream))

FP_FORWARD_DEFAULT(cudaMemset, (CUdeviceptr to, int value, size_t size), (to, value, size),
                   FP_ON_DEFAULT(cuMemsetD8_v2)(to, (unsigned char)value, size))
FP_FORWARD_STREAM(cudaMemsetAsync, (CUdeviceptr to, int value, size_t size, CUstream stream), (to, value, size, stream),
                  cuMemsetD8Async(to, (unsigned char)value, size, stream))
FP_FORWARD_DEFAULT(cudaMemset2D, (CUdeviceptr to, size_t pitch, int value, size_t width, size_t height),
                   (to, pitch, value, width, height),
                   FP_ON_DEFAULT(cuMemsetD2D8_v2)(to, pitch, (unsigned char)value, width, height))
FP_FORWARD_STREAM(cudaMemset2DAsync,
                  (CUdeviceptr to, size_t pitch, int value, size_t width, size_t height, CUstream stream),
                  (to, pitch, value, width, height, stream),
                  cuMemsetD2D8Async(to, pitch, (unsigned char)value, width, height, stream))

static CUdeviceptr slice_of(struct cudaPitchedPtr to, size_t z)
{
    return (uintptr_t)to.ptr + z * to.pitch * to.ysize;
}

FP_DEFAULT_STREAM_CALL(cudaMemset3D, (struct cudaPitchedPtr to, int value, struct cudaExtent extent),
                       (to, value, extent))
{
    for (size_t z = 0; z < extent.depth; z++)
        FP_TRY(FP_ON_DEFAULT(cudaMemset2D)(slice_of(to, z), to.pitch, value, extent.width, extent.height));
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cudaMemset3DAsync, (struct cudaPitchedPtr to, int value, struct cudaExtent extent, CUstream stream),
               (to, value, extent, stream))
{
    for (size_t z = 0; z < extent.depth; z++)
        FP_TRY(cudaMemset2DAsync(slice_of(to, z), to.pitch, value, extent.width, extent.height, stream));
    return CUDA_SUCCESS;
}
