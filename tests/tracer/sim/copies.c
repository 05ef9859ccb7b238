/* The test driver's allocations and copies. */
#include "lib/ptx/tensor_map.h"
#include "tests/tracer/sim/device.h"

static FP_VEC(void *) registered;
static CUdeviceptr pooled;

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
    *address = (uintptr_t)sim_allocate(size, SIM_DEVICE);
    return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    *address = (uintptr_t)sim_allocate(size, SIM_MANAGED);
    return flags ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemHostAlloc(void **memory, size_t size, unsigned flags)
{
    *memory = sim_allocate(size, SIM_HOST);
    return flags > 7 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    CUresult result = sim_wait();
    sim_unmap((void *)address);
    return result;
}

CUresult cuMemFreeHost(void *memory)
{
    return cuMemFree((uintptr_t)memory);
}

/* The pool holds the last block that was freed, for any stream. */
CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream)
{
    (void)stream;
    *address = sim_kind_at(pooled, size) ? pooled : (uintptr_t)sim_allocate(size, SIM_DEVICE);
    pooled = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    (void)stream;
    pooled = address;
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *memory, size_t size, unsigned flags)
{
    if (sim_setting("SIM_REFUSE") == REFUSE_RING || !(flags & CU_MEMHOSTREGISTER_DEVICEMAP))
        return CUDA_ERROR_OUT_OF_MEMORY;
    sim_map(memory, size, SIM_HOST);
    FP_PUSH(registered) = memory;
    return CUDA_SUCCESS;
}

void sim_forget_registrations(void)
{
    while (registered.count)
        sim_unmap(registered.at[--registered.count]);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *memory, unsigned flags)
{
    *address = (uintptr_t)memory;
    return flags || sim_kind_at(*address, 1) != SIM_HOST ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    enum sim_kind kind = sim_kind_at(address, 1);
    *(unsigned *)value = attribute == CU_POINTER_ATTRIBUTE_IS_MANAGED ? kind == SIM_MANAGED
                         : kind == SIM_HOST                           ? CU_MEMORYTYPE_HOST
                                                                      : CU_MEMORYTYPE_DEVICE;
    return kind ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult copy_rows(CUdeviceptr to, size_t to_pitch, CUdeviceptr from, size_t from_pitch, size_t width,
                          size_t height, CUstream stream)
{
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = from,
                          .srcPitch = from_pitch,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = to,
                          .dstPitch = to_pitch,
                          .WidthInBytes = width,
                          .Height = height,
                          .Depth = 1};
    CUresult result = sim_submit(stream, (struct work){CU_GRAPH_NODE_TYPE_MEMCPY, .copy = copy});
    bool pageable = !sim_kind_at(to, 1) || !sim_kind_at(from, 1);
    return (!stream || pageable) && !sim_captures(stream) ? sim_wait() : result;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    return copy_rows(to, size, from, size, size, 1, stream);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return cuMemcpyAsync(to, from, size, NULL);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size)
{
    return cuMemcpy(to, (uintptr_t)from, size);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size)
{
    return cuMemcpy((uintptr_t)to, from, size);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    if (!sim_is_idle(stream))
        return cuMemcpyAsync(to, (uintptr_t)from, size, stream);
    if (!sim_kind_at(to, size))
        return CUDA_ERROR_INVALID_VALUE;
    memcpy((void *)to, from, size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D *p)
{
    return copy_rows(p->dstDevice + p->dstY * p->dstPitch + p->dstXInBytes, p->dstPitch,
                     p->srcDevice + p->srcY * p->srcPitch + p->srcXInBytes, p->srcPitch, p->WidthInBytes, p->Height,
                     NULL);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream)
{
    return sim_submit(stream, (struct work){CU_GRAPH_NODE_TYPE_MEMSET, .fill = {to, 0, value, 1, size, 1}});
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t size)
{
    return cuMemsetD8Async(to, value, size, NULL);
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                const cuuint64_t *dims, const cuuint64_t *strides, const cuuint32_t *box,
                                const cuuint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    struct fp_tensor_map asked = {(uintptr_t)address,       .rank = rank,       .type = type,
                                  .interleave = interleave, .swizzle = swizzle, .fills_nan = fill};
    (void)promotion;
    memcpy(asked.dims, dims, rank * sizeof *dims);
    memcpy(asked.strides, strides, (rank - 1) * sizeof *strides);
    memcpy(asked.box, box, rank * sizeof *box);
    memcpy(asked.steps, steps, rank * sizeof *steps);
    fp_tensor_map_encode(&asked, map);
    return CUDA_SUCCESS;
}
