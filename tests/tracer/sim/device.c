/* The test driver's devices, contexts, streams and events. */
#include "tests/tracer/sim/device.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    FP_VEC(struct work) work;
    size_t done;
    bool started;
    atomic_bool stop;
    _Atomic CUresult error;
} queue = {PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static struct CUctx_st primaries[] = {{0, false}, {1, false}};
static _Thread_local CUcontext stack[8];
static _Thread_local unsigned depth;

static CUresult perform(const struct work *work)
{
    const CUDA_MEMCPY3D *copy = &work->copy;
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL && sim_setting("SIM_TELL"))
        fprintf(stderr, "sim: %s\n", work->launch.kernel->module->is_rewritten ? "rewritten" : "own");
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        return (CUresult)sim_run(&work->launch, &queue.stop);
    if (work->type == CU_GRAPH_NODE_TYPE_HOST)
        work->host.fn(work->host.userData);
    for (size_t i = 0; i < work->fill.width; i++)
        ((uint8_t *)work->fill.dst)[i] = (uint8_t)work->fill.value;
    for (size_t y = 0; y < copy->Height; y++)
        memmove((char *)copy->dstDevice + y * copy->dstPitch, (char *)copy->srcDevice + y * copy->srcPitch,
                copy->WidthInBytes);
    return CUDA_SUCCESS;
}

static void *run_queue(void *unused)
{
    for (pthread_mutex_lock(&queue.lock);; queue.done++, pthread_cond_broadcast(&queue.changed)) {
        while (queue.done == queue.work.count)
            pthread_cond_wait(&queue.changed, &queue.lock);
        struct work work = queue.work.at[queue.done];
        pthread_mutex_unlock(&queue.lock);
        queue.error = queue.error ? queue.error : perform(&work);
        pthread_mutex_lock(&queue.lock);
    }
    return unused;
}

bool sim_captures(CUstream stream)
{
    return (uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD && stream->capture.graph;
}

bool sim_is_idle(CUstream stream)
{
    return (uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD && stream->flags && !stream->used &&
           !stream->capture.graph;
}

CUresult sim_submit(CUstream stream, struct work work)
{
    if (sim_captures(stream)) {
        struct work *node = FP_NEW(node, 1);
        *node = work;
        node->dependency_count = stream->capture.count;
        memcpy(node->dependencies, stream->capture.last, sizeof node->dependencies);
        FP_PUSH(stream->capture.graph->nodes) = node;
        stream->capture = (struct capture){stream->capture.graph, 1, {node}};
        return CUDA_SUCCESS;
    }
    if (sim_is_idle(stream))
        stream->used = true;
    pthread_t thread;
    CUresult earlier = queue.error;
    pthread_mutex_lock(&queue.lock);
    queue.started = queue.started || pthread_create(&thread, NULL, run_queue, NULL) == 0;
    FP_PUSH(queue.work) = work;
    pthread_cond_broadcast(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
    return earlier || !sim_setting("SIM_BLOCKING") ? earlier : sim_wait();
}

CUresult sim_wait(void)
{
    pthread_mutex_lock(&queue.lock);
    for (size_t wanted = queue.work.count; queue.done < wanted;)
        pthread_cond_wait(&queue.changed, &queue.lock);
    pthread_mutex_unlock(&queue.lock);
    return queue.error;
}

CUresult cuInit(unsigned flags)
{
    return flags || sim_setting("SIM_DEVICES") > FP_COUNT(primaries) ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

/* The newest variant of a function is the one that this driver has. */
CUresult cuGetProcAddress(const char *name, void **found, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status)
{
    static const char *const suffixes[] = {"_ptsz", "_v2", ""};
    void *self = dlopen("libcuda.so.1", RTLD_LAZY);
    /* Not the tracer's dlsym: a real driver gives its own addresses. */
    void *(*look_up)(void *, const char *) =
        (void *(*)(void *, const char *))dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34");
    look_up = (void *(*)(void *, const char *))look_up(dlopen("libc.so.6", RTLD_LAZY), "dlsym");
    *found = NULL;
    for (size_t i = flags != CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM; i < FP_COUNT(suffixes) && !*found; i++) {
        char variant[128];
        snprintf(variant, sizeof variant, "%s%s", name, suffixes[i]);
        *found = look_up(self, variant);
    }
    if (status)
        *status = *found && version ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    *name = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
            : error == CUDA_ERROR_INVALID_PTX   ? "CUDA_ERROR_INVALID_PTX"
                                                : "CUDA_ERROR_UNKNOWN";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = (int)FP_MAX(sim_setting("SIM_DEVICES"), 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    snprintf(name, (size_t)size, "Simulated GPU %d", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    int sm = sim_setting("SIM_SM") ? (int)sim_setting("SIM_SM") : 90;
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? sm / 10
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? sm % 10
             : attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT     ? 2
             : attribute == CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X           ? INT32_MAX
                                                                         : 48 << 10;
    return device < 0 ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    *context = &primaries[device];
    (*context)->active = true;
    return CUDA_SUCCESS;
}

/* Whatever runs is stopped where it stands, and the handle will be used again. */
CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    queue.stop = true;
    sim_wait();
    queue.stop = false;
    queue.error = CUDA_SUCCESS;
    primaries[device].active = false;
    sim_forget_registrations();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    stack[depth] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    stack[++depth] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    *context = stack[depth--];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = stack[depth] ? stack[depth]->device : 0;
    return stack[depth] ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    return peer && !flags ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuCtxSynchronize(void)
{
    return sim_wait();
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    *FP_NEW(*stream, 1) = (struct CUstream_st){stack[depth], .flags = flags};
    return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags)
{
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    *context = stream->context;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    return sim_is_idle(stream) ? CUDA_SUCCESS : sim_wait();
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    FP_NEW(*event, 1);
    return flags > 7 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    free(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    event->capture = sim_captures(stream) ? stream->capture : (struct capture){0};
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    return event ? sim_wait() : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    if (sim_is_idle(stream))
        stream->used = true;
    if (event->capture.graph && !stream->capture.graph)
        stream->capture = (struct capture){.graph = event->capture.graph};
    for (size_t i = 0; i < event->capture.count; i++)
        stream->capture.last[stream->capture.count++] = event->capture.last[i];
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    return sim_submit(stream, (struct work){CU_GRAPH_NODE_TYPE_HOST, .host = {function, data}});
}
