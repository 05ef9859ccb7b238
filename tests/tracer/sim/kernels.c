/* The test driver's modules and launches. A CUfunction is a struct function, and a CUkernel is one byte further. */
#include "lib/image/fatbin.h"
#include "lib/tracer/ring.h"
#include "tests/tracer/sim/device.h"
#include "tracefmt/event.h"

#include <elf.h>
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t decoding = PTHREAD_MUTEX_INITIALIZER;

static bool add_image(struct module *module, const void *bytes, struct fp_error *err)
{
    const struct fp_fatbin_header *fatbin = bytes;
    const Elf64_Ehdr *elf = bytes;
    size_t size = strncmp(bytes, ELFMAG, SELFMAG) == 0 ? elf->e_phoff + elf->e_phnum * sizeof(Elf64_Phdr)
                  : fatbin->magic == FP_FATBIN_MAGIC   ? fatbin->header_size + fatbin->size
                                                       : strlen(bytes);
    size_t before = module->texts.count;
    uint32_t sm = sim_setting("SIM_SM") ? (uint32_t)sim_setting("SIM_SM") : 90;
    bool ok = true;
    for (uint32_t virtual_sm = sm; ok && virtual_sm && module->texts.count == before; virtual_sm--)
        ok = fp_image_ptx((struct fp_image){bytes, size}, (struct fp_gpu_target){virtual_sm, sm}, &module->texts, err);
    return ok;
}

/* Machine code cannot run here, so a kernel without PTX is one that does nothing. */
CUresult simLoadUnseen(CUmodule *loaded, const void *image);
CUresult simLoadUnseen(CUmodule *loaded, const void *image)
{
    struct module *module = FP_NEW(module, 1);
    const struct fp_fatbin_wrapper *wrapper = image;
    bool wrapped = wrapper->magic == FP_WRAPPER_MAGIC, linked = wrapped && wrapper->version == FP_WRAPPER_LINKED;
    struct fp_error err;
    bool ok = linked || add_image(module, wrapped ? wrapper->fatbin : image, &err);
    for (size_t i = 0; linked && wrapper->inputs[i]; i++)
        ok = ok && add_image(module, wrapper->inputs[i], &err);
    *loaded = (CUmodule)module;
    if (!ok || !sim_load(module, &err))
        return CUDA_ERROR_INVALID_PTX;
    module->is_rewritten = module->texts.count && strstr(*module->texts.at, FP_CONTROL_NAME);
    if (module->is_rewritten && sim_setting("SIM_REFUSE") == REFUSE_VERSION && module->program.version > 82)
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    return module->is_rewritten && sim_setting("SIM_REFUSE") == REFUSE_MODULE ? CUDA_ERROR_INVALID_PTX : CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    *module = strncmp(image, ELFMAG, SELFMAG) == 0 ? (CUmodule)((const Elf64_Ehdr *)image)->e_entry : NULL;
    return *module ? CUDA_SUCCESS : simLoadUnseen(module, image);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values)
{
    CUresult result = simLoadUnseen(module, image);
    if (result && count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER)
        snprintf(values[0], (size_t)values[1], "the test says no\nand more");
    return result;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options, void **jit_values,
                           unsigned jit_count, CUlibraryOption *options, void **values, unsigned count)
{
    bool has_options = jit_options || jit_values || jit_count || options || values || count;
    return has_options ? CUDA_ERROR_NOT_SUPPORTED : simLoadUnseen((CUmodule *)library, image);
}

CUresult cuModuleUnload(CUmodule module)
{
    return module ? sim_wait() : CUDA_ERROR_INVALID_HANDLE;
}

/* What is linked is a cubin without PTX, whose entry point is the module that runs for it. */
struct CUlinkState_st {
    Elf64_Ehdr cubin;
    struct module module;
};

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *link)
{
    FP_NEW(*link, 1);
    return count || options || values ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void *data, size_t size, const char *name, unsigned count,
                       CUjit_option *options, void **values)
{
    FP_PUSH(link->module.texts) = fp_format("%.*s", (int)size, (char *)data);
    return type != CU_JIT_INPUT_PTX || !name || count || options || values ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

CUresult cuLinkComplete(CUlinkState link, void **cubin, size_t *size)
{
    struct fp_error err;
    link->cubin = (Elf64_Ehdr){ELFMAG, .e_entry = (uintptr_t)&link->module, .e_phoff = sizeof link->cubin};
    *cubin = &link->cubin;
    *size = sizeof link->cubin;
    return sim_load(&link->module, &err) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
}

CUresult cuModuleGetFunction(CUfunction *found, CUmodule handle, const char *name)
{
    struct module *module = (struct module *)handle;
    const struct fp_symbol *symbol = fp_program_kernel(&module->program, name);
    struct function *function =
        symbol ? &module->functions[symbol - module->program.symbols.at] : fp_alloc(1, sizeof *function);
    *found = (CUfunction)function;
    function->attributes[CU_FUNC_ATTRIBUTE_PTX_VERSION] = module->texts.count ? (int)module->program.sm : 90;
    function->attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024;
    if (!symbol)
        return module->texts.count ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS;
    pthread_mutex_lock(&decoding);
    if (!function->code)
        function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = 48 << 10;
    sim_decode(function);
    pthread_mutex_unlock(&decoding);
    const char *next = memmem(symbol->start, (size_t)(symbol->end - symbol->start), ".reqnctapercluster", 18);
    for (int axis = 0; next && axis < 3 && (fp_next_token(&next), fp_peek_token(next).kind == FP_TOKEN_NUMBER);
         axis++) {
        struct fp_token number = fp_next_token(&next);
        function->attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis] = (int)fp_token_number(&number);
    }
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    CUfunction function;
    CUresult result = cuModuleGetFunction(&function, (CUmodule)library, name);
    *kernel = (CUkernel)((char *)function + 1);
    return result;
}

struct function *sim_function(void *handle)
{
    return (struct function *)((uintptr_t)handle & ~(uintptr_t)1);
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    *function = (CUfunction)sim_function(kernel);
    return (uintptr_t)kernel & 1 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    *name = fp_format("%.*s", FP_TOKEN_TEXT(&sim_function(function)->symbol->name));
    return CUDA_SUCCESS;
}

/* A library's module has a handle of its own. */
CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    *module = (CUmodule)((char *)sim_function(function)->module + 1);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    *value = sim_function(function)->attributes[attribute];
    return (uintptr_t)function & 1 ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    sim_function(function)->attributes[attribute] = value;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule handle, const char *name)
{
    const struct module *module = (const struct module *)handle;
    for (size_t i = 0; i < module->program.symbols.count; i++)
        if (module->sizes[i] && fp_token_is(&module->program.symbols.at[i].name, name) &&
            sim_setting("SIM_REFUSE") != REFUSE_VARIABLE) {
            *address = module->addresses[i];
            *size = module->sizes[i];
            return CUDA_SUCCESS;
        }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    return cuModuleGetGlobal(address, size, (CUmodule)library, name);
}

CUresult sim_describe_kernel(struct work *work, const CUDA_KERNEL_NODE_PARAMS *p)
{
    struct function *function = sim_function(p->func ? (void *)p->func : p->kern);
    struct launch launch = {function,
                            {p->gridDimX, p->gridDimY, p->gridDimZ},
                            {p->blockDimX, p->blockDimY, p->blockDimZ},
                            .dynamic_shared = p->sharedMemBytes};
    if (!function->code)
        return CUDA_SUCCESS;
    if (!fp_volume(launch.grid) || fp_volume(launch.block) - 1 >= 1024 ||
        (int)p->sharedMemBytes > function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES])
        return CUDA_ERROR_INVALID_VALUE;
    if (function->module->is_rewritten && sim_setting("SIM_REFUSE") == REFUSE_LAUNCH)
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    for (unsigned axis = 0; axis < 3; axis++)
        launch.cluster[axis] =
            (unsigned)FP_MAX(function->attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis], 1);
    launch.frame = fp_alloc(function->frame_bytes, 1);
    void **pointers = fp_alloc(function->parameters.count, sizeof *pointers);
    for (size_t i = 0, offset = 0; i < function->parameters.count; offset += function->parameters.at[i++].axis) {
        const struct term *parameter = &function->parameters.at[i];
        offset = (offset + parameter->axis - 1) / parameter->axis * parameter->axis;
        pointers[i] = memcpy(launch.frame + parameter->value,
                             p->extra ? (char *)p->extra[1] + offset : p->kernelParams[i], parameter->axis);
    }
    work->type = CU_GRAPH_NODE_TYPE_KERNEL;
    work->launch = launch;
    work->kernel = *p;
    work->kernel.func = (CUfunction)function;
    work->kernel.kernelParams = pointers;
    work->kernel.extra = NULL;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *c, CUfunction function, void **parameters, void **extra)
{
    struct work work = {.type = CU_GRAPH_NODE_TYPE_EMPTY};
    CUresult result = sim_describe_kernel(
        &work, &(CUDA_KERNEL_NODE_PARAMS){function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY,
                                          c->blockDimZ, c->sharedMemBytes, parameters, .extra = extra});
    for (unsigned i = 0; i < c->numAttrs; i++) {
        if (c->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(work.launch.cluster, &c->attrs[i].value.clusterDim, sizeof work.launch.cluster);
        if (c->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            work.launch.grid_barrier = sim_allocate(2 * sizeof(uint32_t), SIM_DEVICE);
    }
    return result ? result : sim_submit(c->hStream, work);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream stream, void **parameters, void **extra)
{
    return cuLaunchKernelEx(&(CUlaunchConfig){gx, gy, gz, bx, by, bz, shared, stream, NULL, 0}, f, parameters, extra);
}

__typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;
CUresult cuLaunchKernel_ptsz(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                             unsigned shared, CUstream stream, void **parameters, void **extra)
{
    return cuLaunchKernel(f, gx, gy, gz, bx, by, bz, shared, stream ? stream : CU_STREAM_PER_THREAD, parameters, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                                   unsigned bz, unsigned shared, CUstream stream, void **parameters)
{
    CUlaunchAttribute cooperative = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    return cuLaunchKernelEx(&(CUlaunchConfig){gx, gy, gz, bx, by, bz, shared, stream, &cooperative, 1}, f, parameters,
                            NULL);
}
