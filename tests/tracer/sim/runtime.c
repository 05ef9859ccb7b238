/* Stands in for the CUDA runtime, which accepts only NVIDIA's own driver. It reaches the driver as the real one does:
 * through dlsym and cuGetProcAddress, and with the compiler's own wrapper around each fatbin. */
#include "tests/helpers/check.h"
#include "tests/tracer/sim/device.h"

#include <dlfcn.h>

struct dim3 {
    unsigned x, y, z;
};

struct fatbin {
    const void *wrapper;
    void *loaded;
};

static FP_VEC(struct entry {
    const void *host;
    struct fatbin *fatbin;
    const char *name;
}) entries;
static _Thread_local CUlaunchConfig pushed;
static _Thread_local int last_error;

static void *look_up(const char *name, const char *symbol, cuuint64_t flags)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *found = NULL;
    CHECK(driver);
    if (sim_setting("SIM_OLD_RUNTIME"))
        return dlsym(driver, symbol);
    CHECK(((__typeof__(&cuGetProcAddress))dlsym(driver, "cuGetProcAddress_v2"))(name, &found, CUDA_VERSION, flags,
                                                                                NULL) == 0 &&
          found);
    return found;
}

static void *in_context(void *function)
{
    static _Thread_local CUcontext context;
    if (!context) {
        ((__typeof__(&cuDevicePrimaryCtxRetain))look_up("cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRetain", 0))(
            &context, 0);
        ((__typeof__(&cuCtxSetCurrent))look_up("cuCtxSetCurrent", "cuCtxSetCurrent", 0))(context);
    }
    return function;
}

static int keep(CUresult result)
{
    last_error = result ? (int)result : last_error;
    return (int)result;
}

#define QUOTE(symbol) #symbol
#define DRIVER(name, ...) keep(((__typeof__(&name))in_context(look_up(#name, QUOTE(name), 0)))(__VA_ARGS__))
#define API(name, parameters, result) \
    int name parameters;              \
    int name parameters               \
    {                                 \
        return result;                \
    }
#define UNUSED __attribute__((unused))
CUresult simLoadUnseen(CUmodule *module, const void *image);

static const struct entry *entry_of(const void *host)
{
    const struct entry *entry = entries.at;
    while (entry->host != host)
        entry++;
    struct fatbin *fatbin = entry->fatbin;
    if (!fatbin->loaded && sim_setting("SIM_OLD_RUNTIME"))
        DRIVER(simLoadUnseen, (CUmodule *)&fatbin->loaded, fatbin->wrapper);
    else if (!fatbin->loaded)
        DRIVER(cuLibraryLoadData, (CUlibrary *)&fatbin->loaded, fatbin->wrapper, NULL, NULL, 0, NULL, NULL, 0);
    return entry;
}

static CUfunction function_of(const void *host)
{
    const struct entry *entry = entry_of(host);
    CUfunction function;
    if (sim_setting("SIM_OLD_RUNTIME"))
        DRIVER(cuModuleGetFunction, &function, entry->fatbin->loaded, entry->name);
    else
        DRIVER(cuLibraryGetKernel, (CUkernel *)&function, entry->fatbin->loaded, entry->name);
    return function;
}

static CUdeviceptr variable_of(const void *host)
{
    CUdeviceptr address;
    DRIVER(cuLibraryGetGlobal, &address, &(size_t){0}, entry_of(host)->fatbin->loaded, entry_of(host)->name);
    return address;
}

struct fatbin *__cudaRegisterFatBinary(const void *wrapper);
struct fatbin *__cudaRegisterFatBinary(const void *wrapper)
{
    struct fatbin *fatbin = FP_NEW(fatbin, 1);
    fatbin->wrapper = wrapper;
    return fatbin;
}

static int enter(struct fatbin *fatbin, const void *host, const char *name)
{
    FP_PUSH(entries) = (struct entry){host, fatbin, name};
    return 0;
}

static int pop(struct dim3 *grid, struct dim3 *block, size_t *shared, CUstream *stream)
{
    *grid = (struct dim3){pushed.gridDimX, pushed.gridDimY, pushed.gridDimZ};
    *block = (struct dim3){pushed.blockDimX, pushed.blockDimY, pushed.blockDimZ};
    *shared = pushed.sharedMemBytes;
    *stream = pushed.hStream;
    return 0;
}

static int copy(void *to, const void *from, size_t size, int kind)
{
    enum { TO_DEVICE = 1, TO_HOST = 2 };
    return kind == TO_DEVICE ? DRIVER(cuMemcpyHtoD, (uintptr_t)to, from, size)
           : kind == TO_HOST ? DRIVER(cuMemcpyDtoH, to, (uintptr_t)from, size)
                             : DRIVER(cuMemcpy, (uintptr_t)to, (uintptr_t)from, size);
}

/* The start of a cudaFuncAttributes. */
struct attributes {
    size_t sizes[3];
    int threads, registers, ptx_version;
};

const char *cudaGetErrorString(int error);
const char *cudaGetErrorString(int error)
{
    return fp_format("error %d", error);
}

// clang-format off
#define SHAPE g.x, g.y, g.z, b.x, b.y, b.z, (unsigned)shared, s
#define LAUNCH (const void *host, struct dim3 g, struct dim3 b, void **arguments, size_t shared, CUstream s)
API(__cudaRegisterFatBinaryEnd, (UNUSED void *fatbin), 0)
API(__cudaUnregisterFatBinary, (UNUSED void *fatbin), 0)
API(__cudaInitModule, (UNUSED void *fatbin), 1)
API(__cudaRegisterFunction, (struct fatbin *fatbin, const void *host, UNUSED char *device, const char *name), enter(fatbin, host, name))
API(__cudaRegisterVar, (struct fatbin *fatbin, const void *host, UNUSED char *device, const char *name), enter(fatbin, host, name))
API(__cudaPushCallConfiguration, (struct dim3 g, struct dim3 b, size_t shared, CUstream s), (pushed = (CUlaunchConfig){SHAPE, NULL, 0}, 0))
API(__cudaPopCallConfiguration, (struct dim3 *g, struct dim3 *b, size_t *shared, CUstream *s), pop(g, b, shared, s))
API(__cudaGetKernel, (const void **kernel, const void *host), (*kernel = host, 0))
API(__cudaLaunchKernel, LAUNCH, DRIVER(cuLaunchKernel, function_of(host), SHAPE, arguments, NULL))
API(cudaLaunchKernel, LAUNCH, __cudaLaunchKernel(host, g, b, arguments, shared, s))
API(cudaLaunchCooperativeKernel, LAUNCH, DRIVER(cuLaunchCooperativeKernel, function_of(host), SHAPE, arguments))
API(cudaPeekAtLastError, (void), last_error)
API(cudaGetDevice, (int *device), DRIVER(cuCtxGetDevice, device))
API(cudaGetDeviceCount, (int *count), DRIVER(cuDeviceGetCount, count))
API(cudaSetDevice, (int device), device)
API(cudaDeviceGetAttribute, (int *value, CUdevice_attribute attribute, int device), DRIVER(cuDeviceGetAttribute, value, attribute, device))
API(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int *blocks), (*blocks = 1, 0))
API(cudaFuncGetAttributes, (struct attributes *attributes), (*attributes = (struct attributes){.ptx_version = 90}, 0))
API(cudaLaunchKernelExC, (const CUlaunchConfig *config, const void *host, void **arguments), DRIVER(cuLaunchKernelEx, config, function_of(host), arguments, NULL))
API(cudaMemsetAsync, (CUdeviceptr p, int value, size_t size, CUstream s), DRIVER(cuMemsetD8Async, p, (unsigned char)value, size, s))
API(cudaStreamSynchronize, (CUstream s), DRIVER(cuStreamSynchronize, s))
API(cudaGetLastError, (void), __atomic_exchange_n(&last_error, 0, __ATOMIC_RELAXED))
API(cudaMalloc, (CUdeviceptr *p, size_t size), DRIVER(cuMemAlloc, p, size))
API(cudaHostAlloc, (void **p, size_t size, unsigned flags), DRIVER(cuMemHostAlloc, p, size, flags))
API(cudaHostGetDevicePointer, (CUdeviceptr *p, void *host, unsigned flags), DRIVER(cuMemHostGetDevicePointer, p, host, flags))
API(cudaFree, (CUdeviceptr p), DRIVER(cuMemFree, p))
API(cudaFreeHost, (void *p), DRIVER(cuMemFreeHost, p))
API(cudaMemset, (CUdeviceptr p, int value, size_t size), DRIVER(cuMemsetD8, p, (unsigned char)value, size))
API(cudaMemcpy, (void *to, const void *from, size_t size, int kind), copy(to, from, size, kind))
API(cudaMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t size, UNUSED int kind, CUstream s), DRIVER(cuMemcpyAsync, to, from, size, s))
API(cudaMemcpyToSymbol, (const void *to, const void *from, size_t size), DRIVER(cuMemcpyHtoD, variable_of(to), from, size))
API(cudaMemcpyFromSymbol, (void *to, const void *from, size_t size), DRIVER(cuMemcpyDtoH, to, variable_of(from), size))
API(cudaDeviceSynchronize, (void), DRIVER(cuCtxSynchronize))
API(cudaStreamCreateWithFlags, (CUstream *s, unsigned flags), DRIVER(cuStreamCreate, s, flags))
API(cudaStreamWaitEvent, (CUstream s, CUevent e, unsigned flags), DRIVER(cuStreamWaitEvent, s, e, flags))
API(cudaEventCreateWithFlags, (CUevent *e, unsigned flags), DRIVER(cuEventCreate, e, flags))
API(cudaEventRecord, (CUevent e, CUstream s), DRIVER(cuEventRecord, e, s))
