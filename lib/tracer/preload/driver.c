/* Finds the driver's functions, and hands out the tracer's in their place, however the program looks them up. */
#include "lib/tracer/preload/driver.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#define CALLED(...)
#define AROUND(name, parameters, ...) FP_EXPORT CUresult name parameters;
#define AFTER(name, parameters, ...) FP_EXPORT CUresult name parameters;
#include "lib/tracer/preload/calls.h"

struct fp_driver fp_driver;

static const struct function {
    const char *name;
    void **real;
    void *stand_in;
} functions[] = {
#define CALLED(name, ...) {#name, (void **)&fp_driver.name, NULL},
#define AROUND(name, ...) {#name, (void **)&fp_driver.name, (void *)name},
#define AFTER(name, ...) {#name, (void **)&fp_driver.name, (void *)name},
#include "lib/tracer/preload/calls.h"
    {NULL, NULL, NULL}};

typedef void *lookup(void *, const char *);

static lookup *find_dlsym(void)
{
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static lookup *_Atomic found;
    for (size_t i = 0; !found && i < sizeof versions / sizeof *versions; i++)
        found = (lookup *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return found;
}

void *fp_real_dlsym(void *handle, const char *name)
{
    /* Kept from being a jump, so that RTLD_NEXT means after this library. */
    void *volatile found = find_dlsym()(handle, name);
    return found;
}

/* It takes no lock, as the caller may hold the dynamic linker's. Threads that race store the same values. */
void fp_find_driver(void)
{
    static atomic_bool done;
    void *driver = done ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return;
    for (const struct function *function = functions; function->name; function++)
        __atomic_store_n(function->real, fp_real_dlsym(driver, function->name), __ATOMIC_RELAXED);
    __atomic_store_n(&fp_driver.emulation, fp_real_dlsym(driver, FP_EMULATION_FUNCTION), __ATOMIC_RELAXED);
    __atomic_store_n(&fp_driver.direct_function, fp_real_dlsym(driver, FP_DIRECT_FUNCTION), __ATOMIC_RELAXED);
    dlerror();
    done = true;
}

const char *fp_error_name(CUresult error)
{
    const char *name;
    return FP_CU(cuGetErrorName, error, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

/* The address tells which variant of a function it is; the name does not. */
static void *swap(void *found)
{
    for (const struct function *function = functions; found && function->name; function++)
        if (*function->real == found && function->stand_in)
            return function->stand_in;
    return found;
}

CUresult fp_swap_found(CUresult result, void **found)
{
    if (result == CUDA_SUCCESS && found)
        *found = swap(*found);
    return result;
}

static const struct function *stood_in_for(const char *name)
{
    for (const struct function *function = functions; name[0] == 'c' && name[1] == 'u' && function->name; function++)
        if (function->stand_in && strcmp(function->name, name) == 0)
            return function;
    return NULL;
}

static __attribute__((noinline)) void *find_function(void *handle, const struct function *function)
{
    fp_find_driver();
    void *found = fp_real_dlsym(handle == RTLD_NEXT ? RTLD_DEFAULT : handle, function->name);
    if (found != function->stand_in && handle != RTLD_NEXT)
        return swap(found);
    /* The stand-in must not pass for a function that nothing else has. */
    return *function->real ? function->stand_in : fp_real_dlsym(RTLD_NEXT, function->name);
}

FP_EXPORT void *dlsym(void *restrict handle, const char *restrict name)
{
    const struct function *function = stood_in_for(name);
    if (function)
        return find_function(handle, function);
    if (strcmp(name, "nvrtcCompileProgram") == 0)
        return fp_find_compiler(handle);
    /* This must compile to a jump: what RTLD_NEXT and RTLD_DEFAULT mean depends on the return address. */
    return find_dlsym()(handle, name);
}
