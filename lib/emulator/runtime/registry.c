#include "lib/emulator/runtime/registry.h"

#include "lib/support/map.h"

#include <pthread.h>

struct fatbin {
    const void *wrapper;
    CUlibrary library;
    bool has_managed_pointers; /* the host's have been set */
};

static FP_VEC(struct entry {
    const void *host;
    struct fatbin *fatbin; /* NULL once that is unregistered */
    const char *name;
    bool is_kernel;
    CUkernel kernel;
    void **managed; /* the pointer through which the host reaches a managed variable */
}) entries;
static struct fp_map by_host;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void unlock(FP_UNUSED const int *guard)
{
    pthread_mutex_unlock(&lock);
}

#define LOCK() const int guard __attribute__((cleanup(unlock), unused)) = pthread_mutex_lock(&lock)
#define HIDDEN_CALL(Result, name, parameters) \
    FP_EXPORTED Result name parameters;       \
    Result name parameters

static struct entry *entry_of(const void *host)
{
    uint32_t number = fp_map_get(&by_host, (uintptr_t)host, 0);
    return number && entries.at[number - 1].fatbin ? &entries.at[number - 1] : NULL;
}

/* A template's kernel may be registered by several files. Any of them will do. */
static void enter(struct entry entry)
{
    LOCK();
    if (entry_of(entry.host))
        return;
    FP_PUSH(entries) = entry;
    *fp_map_slot(&by_host, (uintptr_t)entry.host, 0) = (uint32_t)entries.count;
}

static CUresult load(struct fatbin *fatbin)
{
    FP_TRY(fp_use_context());
    return fatbin->library ? CUDA_SUCCESS
                           : cuLibraryLoadData(&fatbin->library, fatbin->wrapper, NULL, NULL, 0, NULL, NULL, 0);
}

static CUresult set_managed_pointers(struct fatbin *fatbin)
{
    FP_TRY(load(fatbin));
    for (size_t i = 0; i < entries.count; i++) {
        CUdeviceptr address;
        if (entries.at[i].fatbin != fatbin || !entries.at[i].managed)
            continue;
        FP_TRY(cuLibraryGetGlobal(&address, NULL, fatbin->library, entries.at[i].name));
        *entries.at[i].managed = (void *)address;
        /* The program names the variable by that address. */
        *fp_map_slot(&by_host, address, 0) = (uint32_t)i + 1;
    }
    fatbin->has_managed_pointers = true;
    return CUDA_SUCCESS;
}

HIDDEN_CALL(struct fatbin *, __cudaRegisterFatBinary, (const void *wrapper))
{
    struct fatbin *fatbin = FP_NEW(fatbin, 1);
    fatbin->wrapper = wrapper;
    return fatbin;
}

HIDDEN_CALL(void, __cudaRegisterFatBinaryEnd, (FP_UNUSED struct fatbin * fatbin))
{
}

HIDDEN_CALL(void, __cudaUnregisterFatBinary, (struct fatbin * fatbin))
{
    {
        LOCK();
        FP_EACH (entry, entries)
            entry->fatbin = entry->fatbin == fatbin ? NULL : entry->fatbin;
    }
    if (fatbin->library)
        cuLibraryUnload(fatbin->library);
    free(fatbin);
}

/* These three have further parameters, which say nothing that the PTX does not. */
HIDDEN_CALL(void, __cudaRegisterFunction,
            (struct fatbin * fatbin, const void *host, FP_UNUSED char *device, const char *name))
{
    enter((struct entry){host, fatbin, name, .is_kernel = true});
}

HIDDEN_CALL(void, __cudaRegisterVar,
            (struct fatbin * fatbin, const void *host, FP_UNUSED char *device, const char *name))
{
    enter((struct entry){host, fatbin, .name = name});
}

HIDDEN_CALL(void, __cudaRegisterManagedVar,
            (struct fatbin * fatbin, void **pointer, FP_UNUSED char *device, const char *name))
{
    enter((struct entry){pointer, fatbin, name, .managed = pointer});
}

/* The host calls it before it first touches a managed variable. */
HIDDEN_CALL(char, __cudaInitModule, (struct fatbin * fatbin))
{
    LOCK();
    return (char)(fatbin->has_managed_pointers || set_managed_pointers(fatbin) == CUDA_SUCCESS);
}

void fp_renew_managed_variables(void)
{
    LOCK();
    const struct fatbin *renewed = NULL;
    FP_EACH (entry, entries)
        if (entry->managed && entry->fatbin && entry->fatbin->has_managed_pointers && entry->fatbin != renewed) {
            set_managed_pointers(entry->fatbin);
            renewed = entry->fatbin;
        }
}

CUresult fp_kernel_for(const void *function, CUfunction *kernel)
{
    FP_TRY(fp_use_context());
    LOCK();
    struct entry *entry = entry_of(function);
    const char *name;
    if (!entry) {
        *kernel = (CUfunction)function;
        bool is_handle =
            cuKernelGetName(&name, (CUkernel)function) == CUDA_SUCCESS || cuFuncGetName(&name, *kernel) == CUDA_SUCCESS;
        return fp_keep_error(is_handle ? CUDA_SUCCESS : cudaErrorInvalidDeviceFunction);
    }
    FP_REQUIRE(entry->is_kernel, cudaErrorInvalidDeviceFunction);
    if (!entry->kernel) {
        FP_TRY(load(entry->fatbin));
        FP_TRY(cuLibraryGetKernel(&entry->kernel, entry->fatbin->library, entry->name));
    }
    *kernel = (CUfunction)entry->kernel;
    return CUDA_SUCCESS;
}

const void *fp_host_function_of(CUkernel kernel)
{
    LOCK();
    FP_EACH (entry, entries)
        if (kernel && entry->fatbin && entry->kernel == kernel)
            return entry->host;
    return NULL;
}

CUresult fp_variable_for(const void *symbol, CUdeviceptr *address, size_t *size)
{
    LOCK();
    const struct entry *entry = entry_of(symbol);
    FP_REQUIRE(entry && !entry->is_kernel, cudaErrorInvalidSymbol);
    FP_TRY(load(entry->fatbin));
    return fp_keep_error(cuLibraryGetGlobal(address, size, entry->fatbin->library, entry->name));
}

CUresult fp_part_of_variable(const void *symbol, size_t offset, size_t count, CUdeviceptr *address)
{
    size_t size;
    FP_TRY(fp_variable_for(symbol, address, &size));
    FP_VALID(offset <= size && count <= size - offset);
    *address += offset;
    return CUDA_SUCCESS;
}
