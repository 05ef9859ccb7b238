#include "lib/tracer/preload/driver.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

struct fp_driver fp_driver;

// clang-format off
#define FUNCTION(name, has_stand_in) {#name, (void **)&fp_driver.name, has_stand_in},
static const struct function {
    const char *name;
    void **real;
    bool has_stand_in;
} functions[] = {
#define CALLED(name, ...) FUNCTION(name, false)
#define AROUND(name, ...) FUNCTION(name, true)
#define AFTER(name, ...) FUNCTION(name, true)
#include "lib/tracer/preload/calls.h"
    FUNCTION(fencepostEmulation, false)
    FUNCTION(fencepostDirectFunction, false)
    FUNCTION(fencepostWatchMemory, false)
    FUNCTION(fencepostFailure, false)
    {NULL, NULL, false}};
// clang-format on

fp_dlsym_function *fp_find_dlsym(void)
{
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static fp_dlsym_function *_Atomic found;
    for (size_t i = 0; !found && i < sizeof versions / sizeof *versions; i++)
        found = (fp_dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return found;
}

void *fp_real_dlsym(void *handle, const char *name)
{
    /* Kept from being a jump, so that RTLD_NEXT means after this library. */
    void *volatile found = fp_find_dlsym()(handle, name);
    return found;
}

/* It takes no lock, as the caller may hold the dynamic linker's. Threads that race store the same values. */
void fp_find_driver(void)
{
    static atomic_bool done;
    void *library = done ? NULL : dlopen(FP_DRIVER_FILE, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return;
    __atomic_store_n(&fp_driver.library, library, __ATOMIC_RELAXED);
    for (const struct function *function = functions; function->name; function++)
        __atomic_store_n(function->real, fp_real_dlsym(library, function->name), __ATOMIC_RELAXED);
    dlerror();
    done = true;
}

bool fp_is_stood_in_for(const char *name)
{
    const struct function *function = functions;
    while (function->name && strcmp(function->name, name) != 0)
        function++;
    return function->has_stand_in;
}

const char *fp_error_name(CUresult error)
{
    const char *name;
    return FP_CU(cuGetErrorName, error, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

int fp_device_attribute(CUdevice device, unsigned attribute)
{
    int value;
    return FP_CU(cuDeviceGetAttribute, &value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

int fp_function_attribute(CUfunction function, unsigned attribute)
{
    int value;
    return function && FP_CU(cuFuncGetAttribute, &value, attribute, function) == CUDA_SUCCESS ? value : 0;
}

uint32_t fp_sm_of(CUdevice device)
{
    return (uint32_t)(10 * fp_device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      fp_device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}
