/* cudaGetDeviceProperties, whose structure lost some fields in CUDA 13. */
#include "lib/emulator/runtime/runtime.h"

#include <string.h>

struct cudaDeviceProp {
    char name[256];
    CUuuid uuid;
    char luid[8];
    unsigned luidDeviceNodeMask;
    size_t totalGlobalMem;
#define FIELD(Type, name, count, attribute) Type name[count];
#include "lib/emulator/runtime/versioned/properties.h"
    int reserved[63];
};

static int value_of(unsigned attribute, int device)
{
    int value = 0;
    cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

FP_CALL(cudaGetDeviceProperties, (struct cudaDeviceProp * properties, int device))
{
    FP_VALID(properties);
    FP_TRY(cuInit(0));
    memset(properties, 0, sizeof *properties);
    FP_TRY(cuDeviceGetName(properties->name, sizeof properties->name, device));
    FP_TRY(cuDeviceGetUuid_v2(&properties->uuid, device));
    FP_TRY(cuDeviceTotalMem_v2(&properties->totalGlobalMem, device));
#define FIELD(Type, name, count, attribute) \
    for (unsigned i = 0; i < (count); i++)  \
        properties->name[i] = (Type)value_of((attribute) + i, device);
#include "lib/emulator/runtime/versioned/properties.h"
    return CUDA_SUCCESS;
}

#if FP_RUNTIME_VERSION < 13000
FP_SAME(cudaGetDeviceProperties_v2, cudaGetDeviceProperties, (struct cudaDeviceProp * properties, int device),
        (properties, device))
#endif
