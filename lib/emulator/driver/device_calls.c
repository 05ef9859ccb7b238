/* The one device, as it describes itself. */
#include "lib/emulator/driver/allocations.h"
#include "lib/emulator/driver/modules.h"

#include <stdio.h>

enum { LAST_ATTRIBUTE = 147 };
#define BUS_ID "0000:01:00.0"

FP_CALL(cuDriverGetVersion, (int *version))
{
    return FP_GIVE(version, FP_DRIVER_VERSION);
}

FP_CALL(cuDeviceGetCount, (int *count))
{
    FP_ENTER();
    return FP_GIVE(count, 1);
}

FP_CALL(cuDeviceGet, (CUdevice * result, int device))
{
    FP_ENTER_DEVICE();
    return FP_GIVE(result, device);
}

FP_CALL(cuDeviceGetName, (char *name, int size, CUdevice device))
{
    FP_ENTER_DEVICE();
    FP_VALID(name && size > 0);
    snprintf(name, (size_t)size, "fencepost emulator (sm_%u)", fp_device.model->sm);
    return CUDA_SUCCESS;
}

FP_CALL(cuDeviceGetUuid_v2, (CUuuid * uuid, CUdevice device))
{
    FP_ENTER_DEVICE();
    return FP_GIVE(uuid, (CUuuid){"fencepost"});
}

FP_CALL(cuDeviceGetUuid, (CUuuid * uuid, CUdevice device))
{
    return cuDeviceGetUuid_v2(uuid, device);
}

FP_CALL(cuDeviceGetPCIBusId, (char *id, int size, CUdevice device))
{
    FP_ENTER_DEVICE();
    FP_VALID(id && size > 0);
    snprintf(id, (size_t)size, BUS_ID);
    return CUDA_SUCCESS;
}

FP_CALL(cuDeviceGetByPCIBusId, (CUdevice * device, const char *id))
{
    FP_VALID(id);
    return cuDeviceGet(device, strcmp(id, BUS_ID) != 0);
}

FP_CALL(cuDeviceTotalMem_v2, (size_t * bytes, CUdevice device))
{
    FP_ENTER_DEVICE();
    return FP_GIVE(bytes, fp_total_memory());
}

FP_CALL(cuDeviceGetAttribute, (int *result, unsigned attribute, CUdevice device))
{
    FP_ENTER_DEVICE();
    FP_VALID(attribute && attribute <= LAST_ATTRIBUTE);
    const struct fp_gpu_model *model = fp_device.model;
    const uint32_t values[LAST_ATTRIBUTE + 1] = {
#define ATTRIBUTE(name, number, value) [number] = (value),
#include "lib/emulator/api/attributes.h"
    };
    return FP_GIVE(result, (int)values[attribute]);
}

FP_CALL(cuDeviceComputeCapability, (int *major, int *minor, CUdevice device))
{
    FP_TRY(cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

FP_CALL(cuDeviceCanAccessPeer, (int *can, CUdevice device, CUdevice peer))
{
    FP_ENTER_DEVICE();
    FP_REQUIRE(peer == 0, CUDA_ERROR_INVALID_DEVICE);
    return FP_GIVE(can, 0);
}
