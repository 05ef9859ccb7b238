/* The life of the driver and of its contexts. */
#include "lib/emulator/driver/streams.h"
#include "lib/emulator/driver/variables.h"

#include <dlfcn.h>

static CUcontext primary;
static FP_VEC(CUcontext) contexts; /* the primary one among them */
static pid_t initializer;

/* Work that the program never waited for still runs, and the tracer learns how it ended. */
static void finish_work(void)
{
    FP_VEC(CUcontext) failed = {0};
    {
        FP_LOCK();
        if (!fp_device.engine)
            return;
        fp_await_last_work();
        FP_EACH (context, contexts)
            if ((*context)->error)
                FP_PUSH(failed) = *context;
    }
    CUresult (*as_the_program_would)(void) = failed.count ? dlsym(RTLD_DEFAULT, "cuCtxSynchronize") : NULL;
    for (size_t i = 0; as_the_program_would && i < failed.count; i++) {
        fp_context_push(failed.at[i]);
        as_the_program_would();
        fp_context_pop();
    }
    free(failed.at);
}

static CUresult start_engine(void)
{
    const char *arch = getenv(FP_ARCH_VARIABLE), *seed = getenv(FP_SEED_VARIABLE);
    fp_device.model = fp_gpu_model(arch ? arch : FP_DEFAULT_ARCH);
    if (!fp_device.model) {
        fp_report_gap(FP_ARCH_VARIABLE " is %s, which is no GPU that the emulator knows", arch);
        return CUDA_ERROR_NO_DEVICE;
    }
    fp_device.seeded = seed;
    fp_device.seed = seed ? strtoull(seed, NULL, 10) : 0;
    struct fp_engine_options options = {fp_device.model->sm, fp_device.model->multiprocessors, fp_device.seeded,
                                        .seed = fp_device.seed};
    fp_serve_memory(&options);
    fp_device.engine = fp_engine_new(&options);
    FP_PUSH(contexts) = FP_NEW_HANDLE(primary, FP_HANDLE_CONTEXT);
    initializer = getpid();
    atexit(finish_work);
    return CUDA_SUCCESS;
}

FP_CALL(cuInit, (unsigned flags))
{
    FP_LOCK();
    FP_VALID(!flags);
    return fp_device.engine ? CUDA_SUCCESS : initializer ? CUDA_ERROR_NOT_INITIALIZED : start_engine();
}

FP_EXPORTED __attribute__((weak)) fp_emulation_function fencepostEmulation;
FP_EXPORTED __attribute__((weak)) const char *fencepostFailure(void);

void fencepostEmulation(struct fp_emulation *emulation)
{
    FP_LOCK();
    *emulation =
        (struct fp_emulation){.emulated = true, .seeded = fp_device.seeded, .direct = true, .seed = fp_device.seed};
}

const char *fencepostFailure(void)
{
    FP_LOCK();
    CUcontext context = fp_context_top();
    return fp_is_handle(context, FP_HANDLE_CONTEXT) ? context->failure : NULL;
}

static void deactivate(CUcontext context)
{
    fp_await_context(context);
    if (!fp_is_handle(context, FP_HANDLE_CONTEXT) || !context->active)
        return;
    while (context->streams.count)
        fp_stream_free(context->streams.at[context->streams.count - 1]);
    while (context->modules.count)
        fp_module_unload(context->modules.at[context->modules.count - 1]);
    fp_deallocate_all(context);
    fp_operation_refer(&context->orphaned, NULL);
    free(context->streams.at);
    free(context->modules.at);
    free(context->failure);
    *context = (struct CUctx_st){.retained = context->retained};
    bool any_active = false;
    FP_EACH (other, contexts)
        any_active |= (*other)->active;
    if (!any_active)
        fp_drop_heap();
}

FP_CALL(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device))
{
    FP_ENTER_DEVICE();
    FP_TRY(FP_GIVE(context, primary));
    primary->retained++;
    if (!primary->active)
        fp_context_activate(primary);
    return CUDA_SUCCESS;
}

FP_CALL(cuDevicePrimaryCtxRelease_v2, (CUdevice device))
{
    FP_ENTER_DEVICE();
    FP_REQUIRE(primary->retained, CUDA_ERROR_INVALID_CONTEXT);
    if (!--primary->retained)
        deactivate(primary);
    return CUDA_SUCCESS;
}

FP_CALL(cuDevicePrimaryCtxReset_v2, (CUdevice device))
{
    FP_ENTER_DEVICE();
    deactivate(primary);
    return CUDA_SUCCESS;
}

FP_CALL(cuDevicePrimaryCtxGetState, (CUdevice device, unsigned *flags, int *active))
{
    FP_ENTER_DEVICE();
    FP_OFFER(flags, primary->flags);
    return FP_GIVE(active, primary->active);
}

FP_CALL(cuDevicePrimaryCtxSetFlags_v2, (CUdevice device, unsigned flags))
{
    FP_ENTER_DEVICE();
    primary->flags = flags;
    return CUDA_SUCCESS;
}

FP_CALL(cuCtxCreate_v2, (CUcontext * context, unsigned flags, CUdevice device))
{
    FP_ENTER_DEVICE();
    FP_VALID(context);
    FP_NEW_HANDLE(*context, FP_HANDLE_CONTEXT)->flags = flags;
    fp_context_activate(*context);
    fp_context_push(FP_PUSH(contexts) = *context);
    return CUDA_SUCCESS;
}

FP_CALL(cuCtxCreate_v3, (CUcontext * context, FP_UNUSED void *affinities, int count, unsigned flags, CUdevice device))
{
    return count ? fencepostUnsupported("a context with an execution affinity")
                 : cuCtxCreate_v2(context, flags, device);
}

FP_CALL(cuCtxCreate_v4, (CUcontext * context, void *parameters, unsigned flags, CUdevice device))
{
    struct {
        void *affinities;
        int count;
    } *given = parameters;
    return cuCtxCreate_v3(context, NULL, given ? given->count : 0, flags, device);
}

FP_CALL(cuCtxDestroy_v2, (CUcontext context))
{
    FP_ENTER();
    FP_REQUIRE(fp_is_handle(context, FP_HANDLE_CONTEXT) && context != primary, CUDA_ERROR_INVALID_CONTEXT);
    deactivate(context);
    FP_REQUIRE(fp_is_handle(context, FP_HANDLE_CONTEXT), CUDA_ERROR_INVALID_CONTEXT);
    if (fp_context_top() == context)
        fp_context_pop();
    FP_REMOVE_VALUE(contexts, context);
    fp_handle_free(context, FP_HANDLE_CONTEXT);
    return CUDA_SUCCESS;
}

FP_CALL(cuCtxPushCurrent_v2, (CUcontext context))
{
    FP_ENTER();
    FP_REQUIRE(fp_is_handle(context, FP_HANDLE_CONTEXT), CUDA_ERROR_INVALID_CONTEXT);
    fp_context_push(context);
    return CUDA_SUCCESS;
}

FP_CALL(cuCtxPopCurrent_v2, (CUcontext * context))
{
    CUcontext top = fp_context_pop();
    FP_OFFER(context, top);
    return top ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

FP_CALL(cuCtxSetCurrent, (CUcontext context))
{
    FP_ENTER();
    FP_REQUIRE(!context || fp_is_handle(context, FP_HANDLE_CONTEXT), CUDA_ERROR_INVALID_CONTEXT);
    fp_context_pop();
    if (context)
        fp_context_push(context);
    return CUDA_SUCCESS;
}

FP_CALL(cuCtxGetCurrent, (CUcontext * context))
{
    FP_REQUIRE(fp_device.engine, CUDA_ERROR_NOT_INITIALIZED);
    return FP_GIVE(context, fp_context_top());
}

/* Numba calls the _v2 of any function that has one, with the arguments of the first version. For the two below, that
 * leaves the context to chance, so what is no context means the current one. */
static CUcontext named_or_current(CUcontext context)
{
    return fp_is_handle(context, FP_HANDLE_CONTEXT) ? context : fp_context_top();
}

FP_CALL(cuCtxGetDevice_v2, (CUdevice * device, CUcontext context))
{
    FP_ENTER();
    FP_REQUIRE(fp_is_handle(named_or_current(context), FP_HANDLE_CONTEXT), CUDA_ERROR_INVALID_CONTEXT);
    return FP_GIVE(device, 0);
}

FP_CALL(cuCtxGetDevice, (CUdevice * device))
{
    return cuCtxGetDevice_v2(device, NULL);
}

FP_CALL(cuCtxSynchronize_v2, (CUcontext context))
{
    FP_ENTER();
    FP_TRY(fp_context_usable(named_or_current(context), &context));
    FP_TRY(fp_check_no_capture(context));
    fp_await_context(context);
    return fp_context_usable(context, &context);
}

FP_CALL(cuCtxSynchronize, (void))
{
    return cuCtxSynchronize_v2(NULL);
}

FP_CALL(cuCtxGetId, (CUcontext context, unsigned long long *id))
{
    FP_ENTER();
    FP_TRY(fp_context_usable(context, &context));
    return FP_GIVE(id, context->id);
}

FP_CALL(cuCtxGetApiVersion, (CUcontext context, unsigned *version))
{
    FP_ENTER();
    FP_TRY(fp_context_usable(context, &context));
    return FP_GIVE(version, 3020);
}

FP_CALL(cuCtxGetFlags, (unsigned *flags))
{
    FP_ENTER_CONTEXT();
    return FP_GIVE(flags, context->flags);
}

FP_CALL(cuCtxSetFlags, (unsigned flags))
{
    FP_ENTER_CONTEXT();
    context->flags = flags;
    return CUDA_SUCCESS;
}

FP_CALL(cuCtxGetLimit, (size_t * value, unsigned limit))
{
    FP_ENTER_CONTEXT();
    FP_REQUIRE(limit < FP_COUNT(context->limits), CUDA_ERROR_UNSUPPORTED_LIMIT);
    return FP_GIVE(value, context->limits[limit]);
}

FP_CALL(cuCtxSetLimit, (unsigned limit, size_t value))
{
    enum { LARGEST_STACK = 512 << 10 };
    FP_ENTER_CONTEXT();
    FP_REQUIRE(limit < FP_COUNT(context->limits), CUDA_ERROR_UNSUPPORTED_LIMIT);
    FP_VALID(limit != CU_LIMIT_STACK_SIZE || value <= LARGEST_STACK);
    FP_VALID(limit != CU_LIMIT_MALLOC_HEAP_SIZE || fp_set_heap_limit(value));
    context->limits[limit] = value;
    return CUDA_SUCCESS;
}

FP_CALL(cuCtxGetCacheConfig, (unsigned *config))
{
    FP_ENTER_CONTEXT();
    return FP_GIVE(config, context->cache_config);
}

FP_CALL(cuCtxSetCacheConfig, (unsigned config))
{
    FP_ENTER_CONTEXT();
    context->cache_config = config;
    return CUDA_SUCCESS;
}

FP_CALL(cuCtxGetSharedMemConfig, (unsigned *config))
{
    enum { FOUR_BYTE_BANKS = 1 };
    FP_ENTER_CONTEXT();
    return FP_GIVE(config, FOUR_BYTE_BANKS);
}

/* These tune or measure hardware that is not here. */
#define NO_EFFECT(name, parameters) \
    FP_CALL(name, parameters)       \
    {                               \
        FP_ENTER_CONTEXT();         \
        return CUDA_SUCCESS;        \
    }

NO_EFFECT(cuCtxSetSharedMemConfig, (FP_UNUSED unsigned config))
NO_EFFECT(cuCtxResetPersistingL2Cache, (void))
NO_EFFECT(cuProfilerStart, (void))
NO_EFFECT(cuProfilerStop, (void))

/* All contexts are on the one device, which is not its own peer. */
FP_CALL(cuCtxEnablePeerAccess, (FP_UNUSED CUcontext peer, FP_UNUSED unsigned flags))
{
    FP_ENTER_CONTEXT();
    return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
}

FP_CALL(cuCtxDisablePeerAccess, (FP_UNUSED CUcontext peer))
{
    FP_ENTER_CONTEXT();
    return CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
}
