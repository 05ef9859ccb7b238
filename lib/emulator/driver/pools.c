#include "lib/emulator/driver/pools.h"

#include "lib/emulator/driver/streams.h"

struct CUmemPoolHandle_st {
    uint64_t attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1];
};

static CUmemoryPool default_pool, current_pool;

static CUmemoryPool new_pool(void)
{
    CUmemoryPool pool = FP_NEW_HANDLE(pool, FP_HANDLE_POOL);
    /* The three ways to reuse memory are allowed at first. */
    *pool = (struct CUmemPoolHandle_st){{0, 1, 1, 1}};
    return pool;
}

static CUmemoryPool device_pool(void)
{
    default_pool = default_pool ? default_pool : new_pool();
    return current_pool ? current_pool : default_pool;
}

static void count_use(CUmemoryPool pool, int64_t bytes)
{
    if (!fp_is_handle(pool, FP_HANDLE_POOL))
        return;
    uint64_t *counts = pool->attributes;
    counts[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] += (uint64_t)bytes;
    counts[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = fp_round_up(counts[CU_MEMPOOL_ATTR_USED_MEM_CURRENT], FP_HUGE_PAGE);
    for (size_t now = CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT; now <= CU_MEMPOOL_ATTR_USED_MEM_CURRENT; now += 2)
        counts[now + 1] = FP_MAX(counts[now + 1], counts[now]);
}

CUresult fp_free_pooled(struct fp_allocation *allocation)
{
    if (allocation->graph_nodes) {
        FP_VALID(allocation->graph_holds);
        allocation->graph_holds = false;
        return CUDA_SUCCESS;
    }
    count_use(allocation->pool, -(int64_t)allocation->size);
    fp_free_when_idle(allocation);
    return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream)
{
    FP_HANDLE(pool, FP_HANDLE_POOL);
    FP_TRY(FP_GIVE(address, 0));
    FP_TRY(fp_stream_admit(stream));
    if (!size)
        return CUDA_SUCCESS;
    struct fp_allocation *allocation = fp_allocate(size, FP_DEVICE_MEMORY, NULL);
    FP_REQUIRE(allocation, CUDA_ERROR_OUT_OF_MEMORY);
    *address = (uintptr_t)allocation->block.start;
    if (stream->capture)
        return fp_stream_submit(stream, fp_memory_work(CU_GRAPH_NODE_TYPE_MEM_ALLOC, allocation));
    allocation->pool = pool;
    count_use(pool, (int64_t)size);
    return CUDA_SUCCESS;
}

FP_STREAM_CALL(cuMemAllocFromPoolAsync, (CUdeviceptr * address, size_t size, CUmemoryPool pool, CUstream stream),
               (address, size, pool, stream))
{
    FP_ENTER_STREAM();
    return allocate(address, size, pool, stream);
}

FP_STREAM_CALL(cuMemAllocAsync, (CUdeviceptr * address, size_t size, CUstream stream), (address, size, stream))
{
    FP_ENTER_STREAM();
    return allocate(address, size, device_pool(), stream);
}

FP_STREAM_CALL(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), (address, stream))
{
    FP_ENTER_STREAM();
    if (!address)
        return CUDA_SUCCESS;
    struct fp_allocation *allocation = fp_allocation_from(address);
    FP_VALID(allocation && allocation->kind == FP_DEVICE_MEMORY && !allocation->is_variable);
    FP_TRY(fp_stream_admit(stream));
    if (stream->capture) {
        FP_VALID(allocation->graph_nodes || allocation->graph_holds);
        return fp_stream_submit(stream, fp_memory_work(CU_GRAPH_NODE_TYPE_MEM_FREE, allocation));
    }
    FP_TRY(fp_free_pooled(allocation));
    /* A program that never waits would otherwise pile up what it has freed. */
    if (fp_retired_bytes() > fp_total_memory() / 8)
        fp_catch_up();
    return CUDA_SUCCESS;
}

FP_CALL(cuDeviceGetDefaultMemPool, (CUmemoryPool * pool, CUdevice device))
{
    FP_ENTER_DEVICE();
    device_pool();
    return FP_GIVE(pool, default_pool);
}

FP_CALL(cuDeviceGetMemPool, (CUmemoryPool * pool, CUdevice device))
{
    FP_ENTER_DEVICE();
    return FP_GIVE(pool, device_pool());
}

#define ENTER_POOL() \
    FP_ENTER();      \
    FP_VALID(fp_is_handle(pool, FP_HANDLE_POOL))

FP_CALL(cuDeviceSetMemPool, (CUdevice device, CUmemoryPool pool))
{
    ENTER_POOL();
    FP_REQUIRE(device == 0, CUDA_ERROR_INVALID_DEVICE);
    current_pool = pool;
    return CUDA_SUCCESS;
}

/* A pool's properties start as an allocation's do. */
FP_CALL(cuMemPoolCreate, (CUmemoryPool * pool, const CUmemAllocationProp *properties))
{
    FP_ENTER();
    FP_VALID(properties);
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return fp_unsupported("a pool of host or managed memory");
    FP_VALID(properties->location.id == 0);
    return FP_GIVE(pool, new_pool());
}

FP_CALL(cuMemPoolDestroy, (CUmemoryPool pool))
{
    ENTER_POOL();
    FP_VALID(pool != default_pool);
    current_pool = current_pool == pool ? NULL : current_pool;
    fp_handle_free(pool, FP_HANDLE_POOL);
    return CUDA_SUCCESS;
}

static size_t size_of_attribute(unsigned attribute)
{
    return attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? sizeof(int) : sizeof(uint64_t);
}

FP_CALL(cuMemPoolGetAttribute, (CUmemoryPool pool, unsigned attribute, void *value))
{
    ENTER_POOL();
    FP_VALID(value && attribute && attribute < FP_COUNT(pool->attributes));
    memcpy(value, &pool->attributes[attribute], size_of_attribute(attribute));
    return CUDA_SUCCESS;
}

FP_CALL(cuMemPoolSetAttribute, (CUmemoryPool pool, unsigned attribute, void *value))
{
    ENTER_POOL();
    FP_VALID(value && attribute && attribute < FP_COUNT(pool->attributes) &&
             attribute != CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT && attribute != CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
    memcpy(&pool->attributes[attribute], value, size_of_attribute(attribute));
    count_use(pool, 0);
    return CUDA_SUCCESS;
}

/* A pool holds back nothing that could be trimmed. */
FP_CALL(cuMemPoolTrimTo, (CUmemoryPool pool, FP_UNUSED size_t kept))
{
    ENTER_POOL();
    return CUDA_SUCCESS;
}

FP_CALL(cuDeviceGraphMemTrim, (CUdevice device))
{
    FP_ENTER_DEVICE();
    return CUDA_SUCCESS;
}

/* The one device always has access. */
FP_CALL(cuMemPoolSetAccess, (CUmemoryPool pool, const CUmemAccessDesc *access, size_t count))
{
    ENTER_POOL();
    for (size_t i = 0; i < count; i++)
        FP_REQUIRE(access && access[i].location.id == 0 && access[i].flags, CUDA_ERROR_INVALID_DEVICE);
    return CUDA_SUCCESS;
}

FP_CALL(cuMemPoolGetAccess, (unsigned *flags, CUmemoryPool pool, CUmemLocation *location))
{
    ENTER_POOL();
    FP_VALID(location);
    return FP_GIVE(flags, location->type == CU_MEM_LOCATION_TYPE_DEVICE ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : 0);
}
