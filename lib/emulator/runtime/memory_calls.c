/* Allocations, pools and variables. */
#include "lib/emulator/runtime/registry.h"

FP_FORWARD(cudaMalloc, (CUdeviceptr * address, size_t size), size ? cuMemAlloc_v2(address, size) : FP_GIVE(address, 0))
FP_FORWARD(cudaMallocManaged, (CUdeviceptr * address, size_t size, unsigned flags),
           size ? cuMemAllocManaged(address, size, flags) : FP_GIVE(address, 0))
FP_FORWARD(cudaMallocPitch, (CUdeviceptr * address, size_t *pitch, size_t width, size_t height),
           width && height ? cuMemAllocPitch_v2(address, pitch, width, height, 4) : FP_GIVE(pitch, 0) ?: FP_GIVE(address, 0))

FP_CALL(cudaMalloc3D, (struct cudaPitchedPtr * result, struct cudaExtent extent))
{
    CUdeviceptr address;
    size_t pitch, rows;
    FP_VALID(result && !__builtin_mul_overflow(extent.height, extent.depth, &rows));
    FP_TRY(cudaMallocPitch(&address, &pitch, extent.width, rows));
    *result = (struct cudaPitchedPtr){(void *)address, pitch, extent.width, extent.height};
    return CUDA_SUCCESS;
}

FP_SAME(cudaFree, cuMemFree_v2, (CUdeviceptr address), (address))
FP_SAME(cudaMallocHost, cuMemAllocHost_v2, (void **host, size_t size), (host, size))
FP_SAME(cudaHostAlloc, cuMemHostAlloc, (void **host, size_t size, unsigned flags), (host, size, flags))
FP_SAME(cudaFreeHost, cuMemFreeHost, (void *host), (host))
FP_SAME(cudaHostRegister, cuMemHostRegister_v2, (void *host, size_t size, unsigned flags), (host, size, flags))
FP_SAME(cudaHostUnregister, cuMemHostUnregister, (void *host), (host))
FP_SAME(cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2, (CUdeviceptr * address, void *host, unsigned flags),
        (address, host, flags))
FP_SAME(cudaHostGetFlags, cuMemHostGetFlags, (unsigned *flags, void *host), (flags, host))
FP_SAME(cudaMemGetInfo, cuMemGetInfo_v2, (size_t * available, size_t *total), (available, total))
FP_FORWARD(cudaGetSymbolAddress, (CUdeviceptr * address, const void *symbol), fp_variable_for(symbol, address, NULL))
FP_FORWARD(cudaGetSymbolSize, (size_t * size, const void *symbol), fp_variable_for(symbol, NULL, size))

FP_CALL(cudaPointerGetAttributes, (struct cudaPointerAttributes * result, CUdeviceptr address))
{
    unsigned managed, attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                      CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
                                      CU_POINTER_ATTRIBUTE_IS_MANAGED};
    FP_VALID(result);
    void *values[] = {&result->type, &result->device, &result->devicePointer, &result->hostPointer, &managed};
    FP_TRY(FP_IN_CONTEXT(cuPointerGetAttributes(sizeof attributes / sizeof *attributes, attributes, values, address)));
    result->type = managed ? cudaMemoryTypeManaged : result->type;
    return CUDA_SUCCESS;
}

FP_SAME_STREAM(cudaMallocAsync, cuMemAllocAsync, (CUdeviceptr * address, size_t size, CUstream stream),
               (address, size, stream))
FP_SAME_STREAM(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync,
               (CUdeviceptr * address, size_t size, CUmemoryPool pool, CUstream stream), (address, size, pool, stream))
FP_SAME_STREAM(cudaFreeAsync, cuMemFreeAsync, (CUdeviceptr address, CUstream stream), (address, stream))
FP_SAME_STREAM(cudaStreamAttachMemAsync, cuStreamAttachMemAsync,
               (CUstream stream, CUdeviceptr address, size_t size, unsigned flags), (stream, address, size, flags))
FP_SAME(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, (CUmemoryPool * pool, int device), (pool, device))
FP_SAME(cudaDeviceGetMemPool, cuDeviceGetMemPool, (CUmemoryPool * pool, int device), (pool, device))
FP_SAME(cudaDeviceSetMemPool, cuDeviceSetMemPool, (int device, CUmemoryPool pool), (device, pool))
FP_SAME(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim, (int device), (device))
FP_SAME(cudaMemPoolCreate, cuMemPoolCreate, (CUmemoryPool * pool, const CUmemAllocationProp *properties),
        (pool, properties))
FP_SAME(cudaMemPoolDestroy, cuMemPoolDestroy, (CUmemoryPool pool), (pool))
FP_SAME(cudaMemPoolTrimTo, cuMemPoolTrimTo, (CUmemoryPool pool, size_t kept), (pool, kept))
FP_SAME(cudaMemPoolGetAttribute, cuMemPoolGetAttribute, (CUmemoryPool pool, unsigned attribute, void *value),
        (pool, attribute, value))
FP_SAME(cudaMemPoolSetAttribute, cuMemPoolSetAttribute, (CUmemoryPool pool, unsigned attribute, void *value),
        (pool, attribute, value))
FP_SAME(cudaMemPoolGetAccess, cuMemPoolGetAccess, (unsigned *flags, CUmemoryPool pool, CUmemLocation *location),
        (flags, pool, location))
FP_SAME(cudaMemPoolSetAccess, cuMemPoolSetAccess, (CUmemoryPool pool, const CUmemAccessDesc *access, size_t count),
        (pool, access, count))
