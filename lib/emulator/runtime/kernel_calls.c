/* Launching kernels and asking about them. */
#include "lib/emulator/api/shapes.h"
#include "lib/emulator/runtime/registry.h"

enum { MOST_NESTED_LAUNCHES = 16 };

/* `<<<...>>>` pushes its configuration and then evaluates the arguments, which may launch kernels too. */
static _Thread_local cudaLaunchConfig_t pushed[MOST_NESTED_LAUNCHES];
static _Thread_local unsigned depth;

FP_CALL(__cudaPushCallConfiguration, (dim3 grid, dim3 block, size_t shared, CUstream stream))
{
    FP_REQUIRE(depth < MOST_NESTED_LAUNCHES, CUDA_ERROR_OUT_OF_MEMORY);
    pushed[depth++] = (cudaLaunchConfig_t){grid, block, shared, .stream = stream};
    return CUDA_SUCCESS;
}

FP_CALL(__cudaPopCallConfiguration, (dim3 * grid, dim3 *block, size_t *shared, CUstream *stream))
{
    FP_REQUIRE(depth, cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t *config = &pushed[--depth];
    *grid = config->gridDim;
    *block = config->blockDim;
    *shared = config->dynamicSmemBytes;
    *stream = config->stream;
    return CUDA_SUCCESS;
}

static CUlaunchConfig driver_config(const cudaLaunchConfig_t *c)
{
    unsigned shared = c->dynamicSmemBytes > UINT32_MAX ? UINT32_MAX : (unsigned)c->dynamicSmemBytes;
    return (CUlaunchConfig){c->gridDim.x,  c->gridDim.y, c->gridDim.z, c->blockDim.x, c->blockDim.y,
                            c->blockDim.z, shared,       c->stream,    c->attrs,      c->numAttrs};
}

#define FIND_KERNEL()  \
    CUfunction kernel; \
    FP_TRY(fp_kernel_for(function, &kernel))

FP_CALL(cudaLaunchKernelExC, (const cudaLaunchConfig_t *config, const void *function, void **arguments))
{
    FIND_KERNEL();
    FP_VALID(config);
    const CUlaunchConfig c = driver_config(config);
    FP_REQUIRE(fp_shape_fits((uint32_t[]){c.gridDimX, c.gridDimY, c.gridDimZ},
                             (uint32_t[]){c.blockDimX, c.blockDimY, c.blockDimZ}),
               cudaErrorInvalidConfiguration);
    return fp_keep_error(cuLaunchKernelEx(&c, kernel, arguments, NULL));
}

FP_CALL(cudaLaunchKernelExC_ptsz, (const cudaLaunchConfig_t *config, const void *function, void **arguments))
{
    FP_VALID(config);
    cudaLaunchConfig_t own = *config;
    own.stream = own.stream ? own.stream : CU_STREAM_PER_THREAD;
    return cudaLaunchKernelExC(&own, function, arguments);
}

#define LAUNCH const void *function, dim3 grid, dim3 block, void **arguments, size_t shared, CUstream stream
#define LAUNCH_NAMES function, grid, block, arguments, shared, stream

FP_STREAM_CALL(cudaLaunchKernel, (LAUNCH), (LAUNCH_NAMES))
{
    return cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared, .stream = stream}, function, arguments);
}

FP_STREAM_CALL(cudaLaunchCooperativeKernel, (LAUNCH), (LAUNCH_NAMES))
{
    CUlaunchAttribute cooperative = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.pad = {1}};
    return cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared, stream, &cooperative, 1}, function,
                               arguments);
}

/* Generated code asks once and keeps the answer, even if it was a failure. So the kernel is found at each launch. */
FP_CALL(__cudaGetKernel, (const void **handle, const void *function))
{
    return FP_GIVE(handle, function);
}

FP_STREAM_CALL(__cudaLaunchKernel, (LAUNCH), (LAUNCH_NAMES))
{
    return cudaLaunchKernel(LAUNCH_NAMES);
}

FP_CALL(cudaFuncGetAttributes, (struct cudaFuncAttributes * result, const void *function))
{
    FIND_KERNEL();
    int a[CU_FUNC_ATTRIBUTE_MAX];
    for (unsigned i = 0; i < CU_FUNC_ATTRIBUTE_MAX; i++)
        FP_TRY(cuFuncGetAttribute(&a[i], i, kernel));
    struct cudaFuncAttributes all = {(size_t)a[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES],
                                     (size_t)a[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES],
                                     (size_t)a[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES],
                                     a[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
                                     a[CU_FUNC_ATTRIBUTE_NUM_REGS],
                                     a[CU_FUNC_ATTRIBUTE_PTX_VERSION],
                                     a[CU_FUNC_ATTRIBUTE_BINARY_VERSION],
                                     0,
                                     a[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
                                     a[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT],
                                     a[CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET],
                                     a[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH],
                                     a[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT],
                                     a[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH],
                                     a[CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE],
                                     a[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED],
                                     {0}};
    return fp_keep_error(FP_GIVE(result, all));
}

/* Defines a call about the kernel of `function`. */
#define ABOUT_KERNEL(name, parameters, ...) \
    FP_CALL(name, parameters)               \
    {                                       \
        FIND_KERNEL();                      \
        return fp_keep_error(__VA_ARGS__);  \
    }

static CUresult function_of(CUfunction *function, CUfunction kernel)
{
    return cuKernelGetFunction(function, (CUkernel)kernel);
}

ABOUT_KERNEL(cudaGetKernel, (CUfunction * result, const void *function), FP_GIVE(result, kernel))
ABOUT_KERNEL(cudaGetFuncBySymbol, (CUfunction * result, const void *function), function_of(result, kernel))
ABOUT_KERNEL(cudaFuncGetName, (const char **name, const void *function), cuKernelGetName(name, (CUkernel)kernel))
ABOUT_KERNEL(cudaFuncSetAttribute, (const void *function, unsigned attribute, int value),
             cuFuncSetAttribute(kernel, attribute, value))
ABOUT_KERNEL(cudaKernelSetAttributeForDevice, (const void *function, unsigned attribute, int value, int device),
             cuKernelSetAttribute(attribute, value, (CUkernel)kernel, device))
ABOUT_KERNEL(cudaFuncSetCacheConfig, (const void *function, unsigned config), cuFuncSetCacheConfig(kernel, config))
ABOUT_KERNEL(cudaFuncSetSharedMemConfig, (const void *function, unsigned config),
             cuFuncSetSharedMemConfig(kernel, config))
ABOUT_KERNEL(cudaFuncGetParamInfo, (const void *function, size_t index, size_t *offset, size_t *size),
             cuFuncGetParamInfo(kernel, index, offset, size))
ABOUT_KERNEL(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
             (int *blocks, const void *function, int threads, size_t shared),
             cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared))
ABOUT_KERNEL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             (int *blocks, const void *function, int threads, size_t shared, unsigned flags),
             cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, shared, flags))
ABOUT_KERNEL(cudaOccupancyAvailableDynamicSMemPerBlock,
             (size_t * shared, const void *function, int blocks, int threads),
             cuOccupancyAvailableDynamicSMemPerBlock(shared, kernel, blocks, threads))

static CUresult ask_about_clusters(CUresult (*ask)(int *, CUfunction, const CUlaunchConfig *), int *answer,
                                   CUfunction kernel, const cudaLaunchConfig_t *config)
{
    FP_VALID(config);
    const CUlaunchConfig converted = driver_config(config);
    return ask(answer, kernel, &converted);
}

ABOUT_KERNEL(cudaOccupancyMaxActiveClusters, (int *clusters, const void *function, const cudaLaunchConfig_t *config),
             ask_about_clusters(cuOccupancyMaxActiveClusters, clusters, kernel, config))
ABOUT_KERNEL(cudaOccupancyMaxPotentialClusterSize, (int *size, const void *function, const cudaLaunchConfig_t *config),
             ask_about_clusters(cuOccupancyMaxPotentialClusterSize, size, kernel, config))

#define OPTIONS unsigned *jit_keys, void **jit_values, unsigned jit_count, unsigned *keys, void **values, unsigned count
#define OPTION_NAMES jit_keys, jit_values, jit_count, keys, values, count

FP_SAME(cudaLibraryLoadData, cuLibraryLoadData, (CUlibrary * library, const void *image, OPTIONS),
        (library, image, OPTION_NAMES))
FP_SAME(cudaLibraryLoadFromFile, cuLibraryLoadFromFile, (CUlibrary * library, const char *path, OPTIONS),
        (library, path, OPTION_NAMES))
FP_SAME(cudaLibraryUnload, cuLibraryUnload, (CUlibrary library), (library))
FP_SAME(cudaLibraryGetKernel, cuLibraryGetKernel, (CUkernel * kernel, CUlibrary library, const char *name),
        (kernel, library, name))
FP_SAME(cudaLibraryGetKernelCount, cuLibraryGetKernelCount, (unsigned *count, CUlibrary library), (count, library))
FP_SAME(cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels, (CUkernel * kernels, unsigned most, CUlibrary library),
        (kernels, most, library))
FP_SAME(cudaLibraryGetGlobal, cuLibraryGetGlobal,
        (CUdeviceptr * address, size_t *size, CUlibrary library, const char *name), (address, size, library, name))
FP_SAME(cudaLibraryGetManaged, cuLibraryGetManaged,
        (CUdeviceptr * address, size_t *size, CUlibrary library, const char *name), (address, size, library, name))
