/* Finding the driver's functions by name, and the names of its errors. */
#include "lib/emulator/driver/state.h"

#include <dlfcn.h>
#include <stdio.h>

extern const struct fp_call __start_fp_calls[], __stop_fp_calls[];

enum { LONGEST_NAME = 100, NEWEST_REVISION = 4 };

/* The version of CUDA from which a name means a later revision of its function. Other revisions are older than 11.3,
 * which brought cuGetProcAddress. */
static const struct revision {
    const char *symbol;
    int since;
} revisions[] = {{"cuCtxCreate_v3", 11040},
                 {"cuDeviceGetUuid_v2", 11040},
                 {"cuStreamWaitValue32_v2", 11070},
                 {"cuStreamWaitValue64_v2", 11070},
                 {"cuStreamWriteValue32_v2", 11070},
                 {"cuStreamWriteValue64_v2", 11070},
                 {"cuStreamBatchMemOp_v2", 11070},
                 {"cuGetProcAddress_v2", 12000},
                 {"cuGraphAddKernelNode_v2", 12000},
                 {"cuGraphKernelNodeGetParams_v2", 12000},
                 {"cuGraphKernelNodeSetParams_v2", 12000},
                 {"cuGraphExecKernelNodeSetParams_v2", 12000},
                 {"cuGraphExecUpdate_v2", 12000},
                 {"cuMemAdvise_v2", 12020},
                 {"cuMemPrefetchAsync_v2", 12020},
                 {"cuGraphAddNode_v2", 12030},
                 {"cuGraphAddDependencies_v2", 12030},
                 {"cuGraphRemoveDependencies_v2", 12030},
                 {"cuGraphGetEdges_v2", 12030},
                 {"cuGraphNodeGetDependencies_v2", 12030},
                 {"cuGraphNodeGetDependentNodes_v2", 12030},
                 {"cuStreamGetCaptureInfo_v2", 11030},
                 {"cuStreamGetCaptureInfo_v3", 12030},
                 {"cuStreamUpdateCaptureDependencies_v2", 12030},
                 {"cuCtxCreate_v4", 12050},
                 {"cuStreamGetCtx_v2", 12050},
                 {"cuEventElapsedTime_v2", 12080},
                 {"cuCtxGetDevice_v2", 13000},
                 {"cuCtxSynchronize_v2", 13000},
                 {"cuMemcpyBatchAsync_v2", 13000},
                 {"cuMemcpy3DBatchAsync_v2", 13000}};

static void *function_named(const char *symbol, const char *suffix)
{
    size_t length = strlen(symbol);
    for (const struct fp_call *call = __start_fp_calls; call < __stop_fp_calls; call++)
        if (strncmp(call->name, symbol, length) == 0 && strcmp(call->name + length, suffix) == 0)
            return call->function;
    return NULL;
}

static void *find_function(const char *name, int version, bool per_thread)
{
    for (int revision = NEWEST_REVISION; revision; revision--) {
        char symbol[LONGEST_NAME];
        snprintf(symbol, sizeof symbol, revision > 1 ? "%s_v%d" : "%s", name, revision);
        int since = 0;
        for (size_t i = 0; i < FP_COUNT(revisions); i++)
            since = strcmp(revisions[i].symbol, symbol) == 0 ? revisions[i].since : since;
        void *plain = since <= version ? function_named(symbol, "") : NULL;
        void *own = plain && per_thread ? function_named(symbol, "_ptsz") : NULL;
        own = plain && per_thread && !own ? function_named(symbol, "_ptds") : own;
        if (plain)
            return own ? own : plain;
    }
    return NULL;
}

FP_CALL(cuGetProcAddress_v2, (const char *name, void **function, int version, uint64_t flags, unsigned *status))
{
    FP_VALID(name && function);
    *function = find_function(name, version, flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    FP_OFFER(status, *function ? 0 : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    return CUDA_SUCCESS;
}

FP_CALL(cuGetProcAddress, (const char *name, void **function, int version, uint64_t flags))
{
    FP_TRY(cuGetProcAddress_v2(name, function, version, flags, NULL));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

static const char *file_holding(const void *address)
{
    Dl_info info;
    const char *path = dladdr(address, &info) && info.dli_fname ? info.dli_fname : "the program";
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The compilers only ask for the driver's cache, and work without it. */
static const char *const compilers[] = {"libnvrtc", "libnvJitLink", "libnvvm", "libnvfatbin", NULL};
static const char *const libraries[] = {"libcublas",   "libcudart", "libcudnn",  "libcudss",    "libcufft",
                                        "libcufile",   "libcupti",  "libcurand", "libcusolver", "libcusparse",
                                        "libcutensor", "libnccl",   "libnpp",    "libnv",       NULL};

static bool is_among(const char *file, const char *const *prefixes)
{
    while (*prefixes && strncmp(file, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}

/* NVIDIA's runtime and libraries reach private parts of its driver through this, and work with no other driver. */
FP_CALL(cuGetExportTable, (const void **table, FP_UNUSED const CUuuid *id))
{
    const char *file = file_holding(__builtin_return_address(0));
    FP_OFFER(table, NULL);
    FP_REQUIRE(!is_among(file, compilers), CUDA_ERROR_NOT_SUPPORTED);
    cuInit(0);
    FP_LOCK();
    if (is_among(file, libraries))
        fp_report_gap("%s works only with NVIDIA's driver, so it cannot run on the emulator", file);
    else
        fp_report_gap(
            "%s has NVIDIA's static runtime, which works only with NVIDIA's driver: build it with -cudart shared",
            file);
    return CUDA_ERROR_NOT_SUPPORTED;
}

static const struct error {
    CUresult number;
    const char *name, *text;
} errors[] = {
#define ERROR(number, name, runtime_name, text) {number, name, text},
#include "lib/emulator/api/errors.h"
};

static CUresult describe_error(CUresult number, bool by_name, const char **result)
{
    FP_TRY(FP_GIVE(result, NULL));
    for (const struct error *error = errors; error < errors + FP_COUNT(errors); error++)
        if (error->number == number && error->name)
            return FP_GIVE(result, by_name ? error->name : error->text);
    return CUDA_ERROR_INVALID_VALUE;
}

FP_CALL(cuGetErrorName, (CUresult error, const char **name))
{
    return describe_error(error, true, name);
}

FP_CALL(cuGetErrorString, (CUresult error, const char **text))
{
    return describe_error(error, false, text);
}
