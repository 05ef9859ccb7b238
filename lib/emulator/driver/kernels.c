#include "lib/emulator/driver/kernels.h"

enum { WARP = 32, SHARED_UNIT = 128, PORTABLE_CLUSTER = 8, LARGEST_CLUSTER = 16 };

void fp_launch_set_attribute(struct fp_kernel_launch *launch, unsigned id, const CUlaunchAttributeValue *value)
{
    int number;
    memcpy(&number, value, sizeof number);
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(launch->cluster, &value->clusterDim, sizeof launch->cluster);
    else if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        launch->cooperative = number;
    else if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        launch->overlaps = number;
    else if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        launch->priority = number;
}

struct fp_kernel_launch fp_launch_of(CUfunction function, const CUlaunchConfig *config)
{
    struct fp_kernel_launch launch = {function,
                                      {config->gridDimX, config->gridDimY, config->gridDimZ},
                                      {config->blockDimX, config->blockDimY, config->blockDimZ},
                                      .shared_bytes = config->sharedMemBytes};
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        fp_launch_set_attribute(&launch, config->attrs[i].id, &config->attrs[i].value);
    return launch;
}

static char *bytes_of(const struct fp_kernel_launch *launch)
{
    return (char *)(launch->parameters + launch->parameter_count);
}

static void *extra_item(void **extra, uintptr_t key)
{
    for (; extra && *extra; extra += 2)
        if ((uintptr_t)*extra == key)
            return extra[1];
    return NULL;
}

CUresult fp_launch_take_parameters(struct fp_kernel_launch *launch, void **parameters, void **extra)
{
    const struct fp_kernel_attributes *layout = fp_engine_attributes(launch->function->code);
    const char *buffer = extra_item(extra, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
    const size_t *size = extra_item(extra, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
    FP_VALID(!layout->parameter_count || (parameters ? !buffer : buffer && size));
    for (size_t i = 0; parameters && i < layout->parameter_count; i++)
        FP_VALID(parameters[i]);
    launch->parameter_count = layout->parameter_count;
    launch->parameter_bytes = layout->parameter_bytes;
    launch->parameters = fp_alloc(1, layout->parameter_count * sizeof(void *) + layout->parameter_bytes);
    if (buffer && size)
        memcpy(bytes_of(launch), buffer, FP_MIN(*size, layout->parameter_bytes));
    for (size_t i = 0; i < layout->parameter_count; i++) {
        launch->parameters[i] = bytes_of(launch) + layout->parameters[i].first;
        if (parameters)
            memcpy(launch->parameters[i], parameters[i], layout->parameters[i].count);
    }
    return CUDA_SUCCESS;
}

void fp_launch_unshare(struct fp_kernel_launch *launch)
{
    void **shared = launch->parameters;
    size_t size = launch->parameter_count * sizeof(void *) + launch->parameter_bytes;
    launch->parameters = memcpy(fp_alloc(1, size), shared, size);
    for (size_t i = 0; i < launch->parameter_count; i++)
        launch->parameters[i] = (char *)launch->parameters + ((char *)shared[i] - (char *)shared);
}

uint32_t fp_blocks_per_multiprocessor(CUfunction function, uint32_t threads, size_t shared_bytes)
{
    const struct fp_gpu_model *model = fp_device.model;
    if (!threads || threads > (uint32_t)function->attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] ||
        shared_bytes > (size_t)function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES])
        return 0;
    shared_bytes += (size_t)function->attributes[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] + fp_reserved_shared_bytes();
    size_t units = (shared_bytes + SHARED_UNIT - 1) / SHARED_UNIT;
    uint32_t blocks = FP_MIN(model->blocks, model->threads / WARP / ((threads + WARP - 1) / WARP));
    return units ? (uint32_t)FP_MIN(blocks, model->shared_kib * 1024 / SHARED_UNIT / units) : blocks;
}

uint32_t fp_resident_blocks(const struct fp_kernel_launch *launch)
{
    return fp_blocks_per_multiprocessor(launch->function, (uint32_t)fp_volume(launch->block), launch->shared_bytes) *
           fp_device.model->multiprocessors;
}

bool fp_cluster_shape(const struct fp_kernel_launch *launch, uint32_t cluster[3])
{
    const int *required = &launch->function->attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH];
    for (size_t i = 0; i < 3; i++)
        cluster[i] = FP_MAX(launch->cluster[0] ? launch->cluster[i] : (uint32_t)required[i], 1);
    return launch->cluster[0] || required[0];
}

uint32_t fp_largest_cluster(CUfunction function)
{
    return fp_device.model->sm < 90                                                    ? 1
           : function->attributes[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] ? LARGEST_CLUSTER
                                                                                       : PORTABLE_CLUSTER;
}

static CUresult check_cluster(const struct fp_kernel_launch *launch)
{
    const int *required = &launch->function->attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH];
    uint32_t cluster[3];
    fp_cluster_shape(launch, cluster);
    for (size_t i = 0; i < 3; i++)
        FP_REQUIRE(cluster[i] <= LARGEST_CLUSTER && launch->grid[i] % cluster[i] == 0 &&
                       (!required[i] || cluster[i] == (uint32_t)required[i]),
                   CUDA_ERROR_INVALID_CLUSTER_SIZE);
    return fp_volume(cluster) <= fp_largest_cluster(launch->function) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

CUresult fp_launch_check(const struct fp_kernel_launch *launch)
{
    FP_HANDLE(launch->function, FP_HANDLE_FUNCTION);
    const struct fp_kernel_attributes *attributes = fp_engine_attributes(launch->function->code);
    if (attributes->refusal) {
        fp_report_gap("kernel %s cannot run: %s", launch->function->name, attributes->refusal);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    FP_VALID(fp_shape_fits(launch->grid, launch->block) && fp_resident_blocks(launch));
    FP_VALID(!attributes->required_block[0] ||
             memcmp(launch->block, attributes->required_block, sizeof launch->block) == 0);
    FP_TRY(check_cluster(launch));
    FP_REQUIRE(!launch->cooperative || fp_volume(launch->grid) <= fp_resident_blocks(launch),
               CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    return CUDA_SUCCESS;
}

struct fp_grid *fp_launch_start(const struct fp_kernel_launch *launch, uint64_t workspace, bool depends)
{
    /* The program may have lowered the function's limit on shared memory since it launched. */
    uint32_t resident = fp_resident_blocks(launch);
    struct fp_grid_config config = {launch->function->code,
                                    .dynamic_shared_bytes = launch->shared_bytes,
                                    .parameters = bytes_of(launch),
                                    .resident_blocks = resident ? resident : fp_device.model->multiprocessors,
                                    .stack_bytes =
                                        (uint32_t)launch->function->module->context->limits[CU_LIMIT_STACK_SIZE],
                                    .workspace = workspace,
                                    .depends = depends};
    memcpy(config.grid, launch->grid, sizeof config.grid);
    memcpy(config.block, launch->block, sizeof config.block);
    config.explicit_cluster = fp_cluster_shape(launch, config.cluster);
    return fp_engine_start(fp_device.engine, &config);
}
