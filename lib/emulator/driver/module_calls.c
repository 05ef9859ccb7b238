/* Loading modules and libraries, and finding what they hold. */
#include "lib/emulator/driver/allocations.h"
#include "lib/emulator/driver/modules.h"
#include "lib/emulator/driver/waiting.h"

FP_CALL(cuModuleLoadDataEx, (CUmodule * module, const void *image, unsigned count, unsigned *keys, void **values))
{
    FP_ENTER_CONTEXT();
    FP_VALID(module);
    struct fp_code code;
    FP_TRY(fp_code_at(image, &code));
    return fp_module_load(context, NULL, code, (struct fp_jit_options){count, keys, values}, module);
}

FP_CALL(cuModuleLoadData, (CUmodule * module, const void *image))
{
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

FP_CALL(cuModuleLoadFatBinary, (CUmodule * module, const void *image))
{
    return cuModuleLoadData(module, image);
}

FP_CALL(cuModuleLoad, (CUmodule * module, const char *path))
{
    FP_ENTER_CONTEXT();
    FP_VALID(module);
    struct fp_code code;
    FP_TRY(fp_code_in_file(path, &code));
    return fp_module_load(context, NULL, code, (struct fp_jit_options){0}, module);
}

FP_CALL(cuModuleUnload, (CUmodule module))
{
    FP_ENTER();
    FP_HANDLE(module, FP_HANDLE_MODULE);
    FP_REQUIRE(!module->library, CUDA_ERROR_NOT_PERMITTED);
    fp_await_context(module->context);
    FP_HANDLE(module, FP_HANDLE_MODULE);
    fp_module_unload(module);
    return CUDA_SUCCESS;
}

FP_CALL(cuModuleGetLoadingMode, (unsigned *mode))
{
    enum { CU_MODULE_LAZY_LOADING = 2 };
    return FP_GIVE(mode, CU_MODULE_LAZY_LOADING);
}

FP_CALL(cuModuleGetFunction, (CUfunction * function, CUmodule module, const char *name))
{
    FP_ENTER();
    FP_HANDLE(module, FP_HANDLE_MODULE);
    return fp_function_named(module, name, function);
}

FP_CALL(cuModuleGetGlobal_v2, (CUdeviceptr * address, size_t *size, CUmodule module, const char *name))
{
    FP_ENTER();
    FP_HANDLE(module, FP_HANDLE_MODULE);
    return fp_module_variable(module, name, address, size);
}

FP_CALL(cuModuleGetFunctionCount, (unsigned *count, CUmodule module))
{
    FP_ENTER();
    FP_HANDLE(module, FP_HANDLE_MODULE);
    return FP_GIVE(count, (unsigned)fp_module_kernel_names(module, NULL, 0));
}

static CUkernel kernel_named(CUlibrary library, const char *name)
{
    uint32_t index = fp_intern(&library->names, name, strlen(name));
    if (index == library->kernels.count) {
        CUkernel kernel = FP_NEW_HANDLE(kernel, FP_HANDLE_KERNEL);
        *kernel = (struct CUkern_st){library, library->names.items.at[index].bytes};
        FP_PUSH(library->kernels) = kernel;
    }
    return library->kernels.at[index];
}

/* Fills in whichever list is not NULL. */
static CUresult enumerate(CUmodule module, CUfunction *functions, CUkernel *kernels, size_t most)
{
    FP_VALID(functions || kernels);
    most = FP_MIN(most, fp_module_kernel_names(module, NULL, 0));
    char **names = FP_NEW(names, most);
    fp_module_kernel_names(module, names, most);
    for (size_t i = 0; i < most; i++) {
        if (functions)
            fp_function_named(module, names[i], &functions[i]);
        else
            kernels[i] = kernel_named(module->library, names[i]);
        free(names[i]);
    }
    free(names);
    return CUDA_SUCCESS;
}

FP_CALL(cuModuleEnumerateFunctions, (CUfunction * functions, unsigned most, CUmodule module))
{
    FP_ENTER();
    FP_HANDLE(module, FP_HANDLE_MODULE);
    return enumerate(module, functions, NULL, most);
}

static CUresult new_library(CUresult found, const struct fp_code *code, CUlibrary *library)
{
    if (found == CUDA_SUCCESS)
        FP_NEW_HANDLE(*library, FP_HANDLE_LIBRARY)->code = *code;
    return found;
}

#define LIBRARY_OPTIONS                                                                                                \
    FP_UNUSED unsigned *jit_keys, FP_UNUSED void **jit_values, FP_UNUSED unsigned jit_count, FP_UNUSED unsigned *keys, \
        FP_UNUSED void **values, FP_UNUSED unsigned count

FP_CALL(cuLibraryLoadData, (CUlibrary * library, const void *image, LIBRARY_OPTIONS))
{
    FP_ENTER();
    FP_VALID(library);
    struct fp_code code;
    return new_library(fp_code_at(image, &code), &code, library);
}

FP_CALL(cuLibraryLoadFromFile, (CUlibrary * library, const char *path, LIBRARY_OPTIONS))
{
    FP_ENTER();
    FP_VALID(library);
    struct fp_code code;
    return new_library(fp_code_in_file(path, &code), &code, library);
}

FP_CALL(cuLibraryUnload, (CUlibrary library))
{
    FP_ENTER();
    FP_HANDLE(library, FP_HANDLE_LIBRARY);
    fp_await_device();
    FP_HANDLE(library, FP_HANDLE_LIBRARY);
    while (library->modules.count)
        fp_module_unload(library->modules.at[0]);
    FP_EACH (kernel, library->kernels)
        fp_handle_free(*kernel, FP_HANDLE_KERNEL);
    free(library->modules.at);
    free(library->kernels.at);
    fp_interner_free(&library->names);
    fp_texts_free(&library->code.texts);
    fp_handle_free(library, FP_HANDLE_LIBRARY);
    return CUDA_SUCCESS;
}

FP_CALL(cuLibraryGetModule, (CUmodule * module, CUlibrary library))
{
    FP_ENTER_CONTEXT();
    FP_VALID(module);
    return fp_module_of_library(library, context, module);
}

/* A library may be asked for its kernels when no context is current. */
static CUresult list_kernels(CUlibrary library, const char *wanted, size_t *count, CUkernel *kernels, size_t most)
{
    FP_HANDLE(library, FP_HANDLE_LIBRARY);
    struct CUctx_st borrowed = {0};
    CUcontext context;
    CUmodule module;
    if (fp_context_usable(NULL, &context) != CUDA_SUCCESS)
        context = &borrowed;
    FP_TRY(fp_module_of_library(library, context, &module));
    CUresult result = CUDA_SUCCESS;
    if (count)
        *count = fp_module_kernel_names(module, NULL, 0);
    else if (!wanted)
        result = enumerate(module, NULL, kernels, most);
    else if (fp_engine_kernel(module->loaded, wanted))
        result = FP_GIVE(kernels, kernel_named(library, wanted));
    else
        result = CUDA_ERROR_NOT_FOUND;
    if (context == &borrowed)
        fp_module_unload(module);
    free(borrowed.modules.at);
    return result;
}

FP_CALL(cuLibraryGetKernel, (CUkernel * kernel, CUlibrary library, const char *name))
{
    FP_ENTER();
    FP_VALID(name);
    return list_kernels(library, name, NULL, kernel, 1);
}

FP_CALL(cuLibraryGetKernelCount, (unsigned *count, CUlibrary library))
{
    FP_ENTER();
    size_t found;
    FP_TRY(list_kernels(library, NULL, &found, NULL, 0));
    return FP_GIVE(count, (unsigned)found);
}

FP_CALL(cuLibraryEnumerateKernels, (CUkernel * kernels, unsigned most, CUlibrary library))
{
    FP_ENTER();
    return list_kernels(library, NULL, NULL, kernels, most);
}

FP_CALL(cuLibraryGetGlobal, (CUdeviceptr * address, size_t *size, CUlibrary library, const char *name))
{
    FP_ENTER_CONTEXT();
    CUmodule module;
    FP_TRY(fp_module_of_library(library, context, &module));
    return fp_module_variable(module, name, address, size);
}

FP_CALL(cuLibraryGetManaged, (CUdeviceptr * address, size_t *size, CUlibrary library, const char *name))
{
    CUdeviceptr found;
    FP_TRY(cuLibraryGetGlobal(&found, size, library, name));
    FP_ENTER();
    const struct fp_allocation *variable = fp_allocation_at(found);
    FP_REQUIRE(variable && variable->kind == FP_MANAGED_MEMORY, CUDA_ERROR_NOT_FOUND);
    FP_OFFER(address, found);
    return CUDA_SUCCESS;
}
