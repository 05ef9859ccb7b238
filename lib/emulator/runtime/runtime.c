/* Errors, and the device and context that a thread uses. */
#include "lib/emulator/runtime/runtime.h"

#include "lib/emulator/runtime/registry.h"

#include <pthread.h>

_Thread_local CUresult fp_last_error;

FP_CALL(cudaGetLastError, (void))
{
    CUresult error = fp_last_error;
    fp_last_error = CUDA_SUCCESS;
    return error;
}

FP_CALL(cudaPeekAtLastError, (void))
{
    return fp_last_error;
}

static const struct error {
    CUresult number;
    const char *name, *text;
} errors[] = {
#define ERROR(number, driver_name, name, text) {number, name, text},
#include "lib/emulator/api/errors.h"
    {0, "unrecognized error code", "unrecognized error code"}};

static const struct error *error_numbered(CUresult number)
{
    const struct error *error = errors;
    while (error->number != number && error + 1 < errors + sizeof errors / sizeof *errors)
        error++;
    return error;
}

FP_EXPORTED const char *cudaGetErrorName(CUresult error);
FP_EXPORTED const char *cudaGetErrorString(CUresult error);

const char *cudaGetErrorName(CUresult error)
{
    return error_numbered(error)->name;
}

const char *cudaGetErrorString(CUresult error)
{
    return error_numbered(error)->text;
}

static CUcontext primary;

static void retain_primary(void)
{
    cuDevicePrimaryCtxRetain(&primary, 0);
}

FP_CALL(cudaSetDevice, (int device))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    FP_TRY(cuInit(0));
    FP_TRY(cuDeviceGet(&device, device));
    pthread_once(&once, retain_primary);
    return fp_keep_error(cuCtxSetCurrent(primary));
}

CUresult fp_use_context(void)
{
    CUcontext current = NULL;
    return cuCtxGetCurrent(&current) == CUDA_SUCCESS && current ? CUDA_SUCCESS : cudaSetDevice(0);
}

CUresult fp_reset_device(void)
{
    FP_TRY(cuInit(0));
    FP_TRY(cuDevicePrimaryCtxReset_v2(0));
    fp_last_error = CUDA_SUCCESS;
    fp_renew_managed_variables();
    return CUDA_SUCCESS;
}

static CUresult check_device(int device)
{
    return cuDeviceGet(&device, device);
}

FP_FORWARD(cudaInitDevice, (int device, FP_UNUSED unsigned device_flags, FP_UNUSED unsigned flags),
           check_device(device))
FP_FORWARD(cudaChooseDevice, (int *device, FP_UNUSED const void *properties), cuDeviceGet(device, 0))
FP_FORWARD(cudaSetValidDevices, (int *devices, int count), check_device(count > 1 || (count && devices && *devices)))
FP_FORWARD(cudaSetDeviceFlags, (unsigned flags), cuDevicePrimaryCtxSetFlags_v2(0, flags))
FP_FORWARD(cudaDeviceEnablePeerAccess, (FP_UNUSED int peer, FP_UNUSED unsigned flags), CUDA_ERROR_INVALID_DEVICE)
FP_FORWARD(cudaDeviceDisablePeerAccess, (FP_UNUSED int peer), CUDA_ERROR_INVALID_DEVICE)
FP_SAME(cudaDeviceReset, fp_reset_device, (void), ())
FP_SAME(cudaGetDevice, cuCtxGetDevice, (int *device), (device))
FP_SAME(cudaGetDeviceCount, cuDeviceGetCount, (int *count), (count))
FP_SAME(cudaGetDeviceFlags, cuCtxGetFlags, (unsigned *flags), (flags))
FP_SAME(cudaDriverGetVersion, cuDriverGetVersion, (int *version), (version))
FP_SAME(cudaDeviceSynchronize, cuCtxSynchronize, (void), ())
FP_SAME(cudaDeviceGetAttribute, cuDeviceGetAttribute, (int *value, unsigned attribute, int device),
        (value, attribute, device))
FP_SAME(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, (char *id, int size, int device), (id, size, device))
FP_SAME(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, (int *device, const char *id), (device, id))
FP_SAME(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer, (int *can, int device, int peer), (can, device, peer))
FP_SAME(cudaDeviceGetLimit, cuCtxGetLimit, (size_t * value, unsigned limit), (value, limit))
FP_SAME(cudaDeviceSetLimit, cuCtxSetLimit, (unsigned limit, size_t value), (limit, value))
FP_SAME(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, (unsigned *config), (config))
FP_SAME(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, (unsigned config), (config))
FP_SAME(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, (unsigned *config), (config))
FP_SAME(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, (unsigned config), (config))
FP_SAME(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, (int *least, int *greatest), (least, greatest))
FP_SAME(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache, (void), ())
FP_SAME(cudaProfilerStart, cuProfilerStart, (void), ())
FP_SAME(cudaProfilerStop, cuProfilerStop, (void), ())
