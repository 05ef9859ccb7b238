/* What a program can ask of a function or a kernel: its attributes, and how many of its blocks the GPU holds. */
#include "lib/emulator/driver/kernels.h"

#define ENTER_FUNCTION(handle) \
    FP_ENTER();                \
    CUfunction function;       \
    FP_TRY(fp_function_of(handle, NULL, &function))

enum { WARP = 32 };

FP_CALL(cuFuncGetAttribute, (int *value, unsigned attribute, CUfunction handle))
{
    ENTER_FUNCTION(handle);
    FP_VALID(attribute < CU_FUNC_ATTRIBUTE_MAX);
    return FP_GIVE(value, function->attributes[attribute]);
}

static bool may_set(CUfunction function, unsigned attribute, int value)
{
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return value >= 0 &&
               value <= (int)fp_most_shared_bytes() - function->attributes[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES];
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return value >= -1 && value <= 100;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        return value >= 0 && !fp_engine_attributes(function->code)->required_cluster[0];
    default:
        return attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED ||
               attribute == CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE;
    }
}

FP_CALL(cuFuncSetAttribute, (CUfunction handle, unsigned attribute, int value))
{
    ENTER_FUNCTION(handle);
    FP_VALID(may_set(function, attribute, value));
    function->attributes[attribute] = value;
    return CUDA_SUCCESS;
}

FP_CALL(cuFuncGetParamInfo, (CUfunction handle, size_t index, size_t *offset, size_t *size))
{
    ENTER_FUNCTION(handle);
    const struct fp_kernel_attributes *attributes = fp_engine_attributes(function->code);
    FP_VALID(index < attributes->parameter_count);
    FP_OFFER(size, attributes->parameters[index].count);
    return FP_GIVE(offset, attributes->parameters[index].first);
}

FP_CALL(cuFuncLoad, (CUfunction handle))
{
    ENTER_FUNCTION(handle);
    return CUDA_SUCCESS;
}

FP_CALL(cuFuncIsLoaded, (unsigned *loaded, CUfunction function))
{
    FP_TRY(cuFuncLoad(function));
    return FP_GIVE(loaded, 1);
}

/* There are no caches or banks to configure. */
FP_CALL(cuFuncSetCacheConfig, (CUfunction function, FP_UNUSED unsigned config))
{
    return cuFuncLoad(function);
}

FP_CALL(cuFuncSetSharedMemConfig, (CUfunction function, FP_UNUSED unsigned config))
{
    return cuFuncLoad(function);
}

FP_CALL(cuFuncGetName, (const char **name, CUfunction function))
{
    FP_ENTER();
    FP_HANDLE(function, FP_HANDLE_FUNCTION);
    return FP_GIVE(name, function->name);
}

FP_CALL(cuFuncGetModule, (CUmodule * module, CUfunction function))
{
    FP_ENTER();
    FP_HANDLE(function, FP_HANDLE_FUNCTION);
    return FP_GIVE(module, function->module);
}

FP_CALL(cuKernelGetFunction, (CUfunction * result, CUkernel kernel))
{
    ENTER_FUNCTION(kernel);
    FP_HANDLE(kernel, FP_HANDLE_KERNEL);
    return FP_GIVE(result, function);
}

FP_CALL(cuKernelGetName, (const char **name, CUkernel kernel))
{
    FP_ENTER();
    FP_HANDLE(kernel, FP_HANDLE_KERNEL);
    return FP_GIVE(name, kernel->name);
}

FP_CALL(cuKernelGetLibrary, (CUlibrary * library, CUkernel kernel))
{
    FP_ENTER();
    FP_HANDLE(kernel, FP_HANDLE_KERNEL);
    return FP_GIVE(library, kernel->library);
}

FP_CALL(cuKernelGetAttribute, (int *value, unsigned attribute, CUkernel kernel, FP_UNUSED CUdevice device))
{
    return cuFuncGetAttribute(value, attribute, (CUfunction)kernel);
}

FP_CALL(cuKernelSetAttribute, (unsigned attribute, int value, CUkernel kernel, FP_UNUSED CUdevice device))
{
    return cuFuncSetAttribute((CUfunction)kernel, attribute, value);
}

FP_CALL(cuKernelSetCacheConfig, (CUkernel kernel, unsigned config, FP_UNUSED CUdevice device))
{
    return cuFuncSetCacheConfig((CUfunction)kernel, config);
}

FP_CALL(cuKernelGetParamInfo, (CUkernel kernel, size_t index, size_t *offset, size_t *size))
{
    return cuFuncGetParamInfo((CUfunction)kernel, index, offset, size);
}

FP_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, CUfunction handle, int threads, size_t shared))
{
    ENTER_FUNCTION(handle);
    FP_VALID(threads > 0);
    return FP_GIVE(blocks, (int)fp_blocks_per_multiprocessor(function, (uint32_t)threads, shared));
}

FP_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
        (int *blocks, CUfunction function, int threads, size_t shared, FP_UNUSED unsigned flags))
{
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared);
}

/* The largest block with which a multiprocessor holds the most threads. */
FP_CALL(cuOccupancyMaxPotentialBlockSize,
        (int *grid, int *block, CUfunction function, size_t (*shared_for)(int), size_t shared, int limit))
{
    int most, best = 0;
    FP_VALID(grid && block && limit >= 0);
    FP_TRY(cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    *grid = *block = 0;
    for (int threads = limit ? FP_MIN(limit, most) : most; threads > 0; threads = (threads - 1) / WARP * WARP) {
        int blocks;
        FP_TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads,
                                                           shared_for ? shared_for(threads) : shared));
        if (blocks * threads > best) {
            best = blocks * threads;
            *grid = blocks * (int)fp_device.model->multiprocessors;
            *block = threads;
        }
    }
    return CUDA_SUCCESS;
}

FP_CALL(cuOccupancyMaxPotentialBlockSizeWithFlags,
        (int *grid, int *block, CUfunction function, size_t (*shared_for)(int), size_t shared, int limit,
         FP_UNUSED unsigned flags))
{
    return cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_for, shared, limit);
}

FP_CALL(cuOccupancyAvailableDynamicSMemPerBlock, (size_t * shared, CUfunction handle, int blocks, int threads))
{
    ENTER_FUNCTION(handle);
    FP_VALID(blocks > 0 && threads > 0 &&
             fp_blocks_per_multiprocessor(function, (uint32_t)threads, 0) >= (uint32_t)blocks);
    size_t bytes = (size_t)function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES];
    while (fp_blocks_per_multiprocessor(function, (uint32_t)threads, bytes) < (uint32_t)blocks)
        bytes--;
    return FP_GIVE(shared, bytes);
}

FP_CALL(cuOccupancyMaxPotentialClusterSize, (int *size, CUfunction handle, const CUlaunchConfig *config))
{
    ENTER_FUNCTION(handle);
    FP_VALID(config);
    struct fp_kernel_launch launch = {.function = function};
    uint32_t cluster[3];
    return FP_GIVE(size, (int)(fp_cluster_shape(&launch, cluster) ? fp_volume(cluster) : fp_largest_cluster(function)));
}

FP_CALL(cuOccupancyMaxActiveClusters, (int *clusters, CUfunction handle, const CUlaunchConfig *config))
{
    ENTER_FUNCTION(handle);
    FP_VALID(config);
    struct fp_kernel_launch launch = fp_launch_of(function, config);
    uint32_t cluster[3];
    fp_cluster_shape(&launch, cluster);
    FP_REQUIRE(fp_volume(cluster) <= fp_largest_cluster(function), CUDA_ERROR_INVALID_CLUSTER_SIZE);
    FP_VALID(fp_volume(launch.block));
    return FP_GIVE(clusters, (int)(fp_resident_blocks(&launch) / fp_volume(cluster)));
}

FP_EXPORTED fp_direct_function fencepostDirectFunction;

int fencepostDirectFunction(void *original, const struct fp_direct_plan *plan, void **traced)
{
    FP_LOCK();
    CUfunction function;
    CUresult result = fp_function_of(original, NULL, &function);
    if (result == CUDA_SUCCESS)
        *traced = fp_function_for(function->module, function->name, fp_engine_recording_kernel(function->code, plan));
    return (int)result;
}
