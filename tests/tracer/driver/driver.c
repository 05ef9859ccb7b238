/* The emulator's driver, posing as NVIDIA's so that the tracer rewrites its kernels, and failing on request.
 *
 * Settings in the environment, beside the emulator's own:
 *   TEST_DEVICES=N       how many GPUs there are, 1 or 2; 99 for none
 *   TEST_SM=N            the architecture that it reports
 *   TEST_FAULT_AFTER=N   a launch faults after so many steps of the engine, wherever its warps are
 *   TEST_REFUSE=N        an enum refusal
 *   TEST_MACHINE_CODE=F  a fatbin runs the PTX in this file, as if that were its machine code
 *   TEST_BLOCKING=1      a launch returns only when it has ended
 *   TEST_WATCHDOG=1      it says that it has a watchdog
 *   TEST_TELL=1          each launch says on standard error whether its kernel is rewritten */
#include "lib/emulator/driver/kernels.h"

#include <stdio.h>

enum refusal { REFUSE_MODULE = 1, REFUSE_LAUNCH, REFUSE_RING, REFUSE_VARIABLE, REFUSE_VERSION, REFUSE_REGISTERING };
enum { CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701, NO_DEVICES = 99, RING_BYTES_AT_LEAST = 128 << 10 };

/* Defines an exported call in place of the emulator's, which is then fp_NAME. */
#define INSTEAD_OF(name, parameters) \
    CUresult fp_##name parameters;   \
    FP_EXPORTED CUresult name parameters

static long setting(const char *name)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : 0;
}

static bool refuses(enum refusal what)
{
    return setting("TEST_REFUSE") == what;
}

FP_EXPORTED fp_emulation_function fencepostEmulation;

void fencepostEmulation(struct fp_emulation *emulation)
{
    *emulation = (struct fp_emulation){0};
}

FP_EXPORTED const char *fencepostFailure(void);

const char *fencepostFailure(void)
{
    return NULL;
}

static bool is_rewritten(CUfunction function)
{
    return fp_engine_variable(function->module->loaded, FP_CONTROL_NAME, &(size_t){0});
}

INSTEAD_OF(cuModuleLoadDataEx, (CUmodule * module, const void *image, unsigned count, unsigned *keys, void **values))
{
    bool rewritten = strncmp(image, ".version ", strlen(".version ")) == 0 && strstr(image, FP_CONTROL_NAME);
    if (!rewritten && getenv("TEST_MACHINE_CODE"))
        return cuModuleLoad(module, getenv("TEST_MACHINE_CODE"));
    if (rewritten && refuses(REFUSE_VERSION) && strncmp(image, ".version 8.2", strlen(".version 8.2")) > 0)
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    if (!rewritten || !refuses(REFUSE_MODULE))
        return fp_cuModuleLoadDataEx(module, image, count, keys, values);
    fp_write_logs((struct fp_jit_options){count, keys, values}, "the test says no");
    return CUDA_ERROR_INVALID_PTX;
}

INSTEAD_OF(cuModuleGetGlobal_v2, (CUdeviceptr * address, size_t *size, CUmodule module, const char *name))
{
    return refuses(REFUSE_VARIABLE) ? CUDA_ERROR_NOT_FOUND : fp_cuModuleGetGlobal_v2(address, size, module, name);
}

INSTEAD_OF(cuMemHostRegister_v2, (void *host, size_t size, unsigned flags))
{
    return refuses(REFUSE_RING)          ? CUDA_ERROR_OUT_OF_MEMORY
           : refuses(REFUSE_REGISTERING) ? CUDA_ERROR_NOT_SUPPORTED
                                         : fp_cuMemHostRegister_v2(host, size, flags);
}

INSTEAD_OF(cuMemHostAlloc, (void **host, size_t size, unsigned flags))
{
    return refuses(REFUSE_RING) && size >= RING_BYTES_AT_LEAST ? CUDA_ERROR_OUT_OF_MEMORY
                                                               : fp_cuMemHostAlloc(host, size, flags);
}

INSTEAD_OF(cuLaunchKernel, (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                            unsigned bz, unsigned shared, CUstream stream, void **parameters, void **extra))
{
    FP_TRY(fp_cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra));
    return setting("TEST_BLOCKING") ? cuStreamSynchronize(stream) : CUDA_SUCCESS;
}

/* The second device is a second context of the first. */
static CUcontext second_primary;

static CUdevice own_device(CUdevice device)
{
    return device == 1 && setting("TEST_DEVICES") == 2 ? 0 : device;
}

INSTEAD_OF(cuDeviceGetCount, (int *count))
{
    long devices = setting("TEST_DEVICES");
    return devices ? FP_GIVE(count, (int)(devices % NO_DEVICES)) : fp_cuDeviceGetCount(count);
}

INSTEAD_OF(cuDeviceGetAttribute, (int *value, unsigned attribute, CUdevice device))
{
    if (attribute == CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)
        return FP_GIVE(value, (int)setting("TEST_WATCHDOG"));
    int sm = (int)setting("TEST_SM");
    return sm && attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? FP_GIVE(value, sm / 10)
           : sm && attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
               ? FP_GIVE(value, sm % 10)
               : fp_cuDeviceGetAttribute(value, attribute, own_device(device));
}

INSTEAD_OF(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device))
{
    if (own_device(device) == device)
        return fp_cuDevicePrimaryCtxRetain(context, device);
    FP_TRY(cuCtxCreate_v2(&second_primary, 0, 0));
    return cuCtxPopCurrent_v2(context);
}

INSTEAD_OF(cuCtxGetDevice, (CUdevice * device))
{
    return second_primary && fp_context_top() == second_primary ? FP_GIVE(device, 1) : fp_cuCtxGetDevice(device);
}

INSTEAD_OF(cuCtxEnablePeerAccess, (CUcontext peer, unsigned flags))
{
    return second_primary ? CUDA_SUCCESS : fp_cuCtxEnablePeerAccess(peer, flags);
}

/* A variant from the future. It fails unless its arguments count up from 0. */
FP_EXPORTED CUresult cuCtxSynchronize_v99(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                                          uint64_t g, uint64_t h, uint64_t i)
{
    return memcmp((uint64_t[]){a, b, c, d, e, f, g, h, i}, (uint64_t[]){0, 1, 2, 3, 4, 5, 6, 7, 8}, 9 * sizeof a) != 0;
}

INSTEAD_OF(cuGetProcAddress_v2, (const char *name, void **found, int version, uint64_t flags, unsigned *status))
{
    enum { FUTURE = 99000 };
    return version == FUTURE ? FP_GIVE(found, (void *)cuCtxSynchronize_v99)
                             : fp_cuGetProcAddress_v2(name, found, version, flags, status);
}

/* For old_runtime.c: a way to load a module that the tracer does not know. */
FP_EXPORTED CUresult testLoadUnseen(CUmodule *module, const void *image);

CUresult testLoadUnseen(CUmodule *module, const void *image)
{
    return cuModuleLoadData(module, image);
}

/* The linker puts these between the parts of the emulator. */
extern __typeof__(fp_launch_check) __real_fp_launch_check, __wrap_fp_launch_check;
extern __typeof__(fp_launch_start) __real_fp_launch_start, __wrap_fp_launch_start;
extern __typeof__(fp_engine_step) __real_fp_engine_step, __wrap_fp_engine_step;
extern __typeof__(fp_grid_state) __real_fp_grid_state, __wrap_fp_grid_state;
extern __typeof__(fp_grid_failure) __real_fp_grid_failure, __wrap_fp_grid_failure;

CUresult __wrap_fp_launch_check(const struct fp_kernel_launch *launch)
{
    FP_TRY(__real_fp_launch_check(launch));
    return refuses(REFUSE_LAUNCH) && is_rewritten(launch->function) ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES : CUDA_SUCCESS;
}

struct fp_grid *__wrap_fp_launch_start(const struct fp_kernel_launch *launch, uint64_t workspace, bool depends)
{
    if (setting("TEST_TELL"))
        fprintf(stderr, "test driver: %s\n", is_rewritten(launch->function) ? "rewritten" : "own");
    return __real_fp_launch_start(launch, workspace, depends);
}

static long steps;

static bool has_faulted(void)
{
    return setting("TEST_FAULT_AFTER") && steps >= setting("TEST_FAULT_AFTER");
}

bool __wrap_fp_engine_step(struct fp_engine *engine)
{
    steps++;
    return __real_fp_engine_step(engine);
}

enum fp_grid_state __wrap_fp_grid_state(const struct fp_grid *grid)
{
    return has_faulted() ? FP_GRID_ILLEGAL_ADDRESS : __real_fp_grid_state(grid);
}

const char *__wrap_fp_grid_failure(const struct fp_grid *grid)
{
    /* A GPU does not say where, which would differ between a kernel and its rewritten form. */
    return __wrap_fp_grid_state(grid) == FP_GRID_ILLEGAL_ADDRESS ? "an illegal address" : __real_fp_grid_failure(grid);
}
