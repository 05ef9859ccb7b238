#include "lib/emulator/driver/modules.h"

#include "lib/emulator/driver/variables.h"

/* PTX has no physical registers. With this many, they never limit how many threads a multiprocessor holds. */
enum { ASSUMED_REGISTERS = 32 };

uint32_t fp_reserved_shared_bytes(void)
{
    return fp_device.model->sm >= 80 ? 1024 : 0;
}

uint32_t fp_most_shared_bytes(void)
{
    return fp_device.model->shared_kib * 1024 - fp_reserved_shared_bytes();
}

CUresult fp_module_load(CUcontext context, CUlibrary library, struct fp_code code, struct fp_jit_options options,
                        CUmodule *module)
{
    struct fp_error err;
    struct fp_engine_module *loaded = fp_engine_load(fp_device.engine, code.texts.at, code.texts.count, &err);
    fp_write_logs(options, loaded ? "" : err.message);
    if (!loaded) {
        fp_report_gap("a module cannot be loaded: %s", err.message);
        if (!library)
            fp_texts_free(&code.texts);
        return CUDA_ERROR_INVALID_PTX;
    }
    fp_prepare_memory(fp_engine_program(loaded), &code.texts);
    *FP_NEW_HANDLE(*module, FP_HANDLE_MODULE) = (struct CUmod_st){context, library, code, .loaded = loaded};
    FP_PUSH(context->modules) = *module;
    if (library)
        FP_PUSH(library->modules) = *module;
    return CUDA_SUCCESS;
}

void fp_module_unload(CUmodule module)
{
    FP_EACH (function, module->functions) {
        free((*function)->name);
        fp_handle_free(*function, FP_HANDLE_FUNCTION);
    }
    fp_engine_unload(module->loaded);
    FP_REMOVE_VALUE(module->context->modules, module);
    if (module->library) {
        FP_REMOVE_VALUE(module->library->modules, module);
    } else {
        fp_texts_free(&module->code.texts);
    }
    free(module->functions.at);
    fp_map_free(&module->by_kernel);
    fp_handle_free(module, FP_HANDLE_MODULE);
}

CUresult fp_module_of_library(CUlibrary library, CUcontext context, CUmodule *module)
{
    FP_HANDLE(library, FP_HANDLE_LIBRARY);
    FP_EACH (known, library->modules)
        if ((*known)->context == context)
            return FP_GIVE(module, *known);
    return fp_module_load(context, library, library->code, (struct fp_jit_options){0}, module);
}

CUresult fp_module_variable(CUmodule module, const char *name, CUdeviceptr *address, size_t *size)
{
    FP_VALID(name && (address || size));
    size_t bytes;
    void *variable = fp_engine_variable(module->loaded, name, &bytes);
    FP_REQUIRE(variable, CUDA_ERROR_NOT_FOUND);
    FP_OFFER(address, (uintptr_t)variable);
    FP_OFFER(size, bytes);
    return CUDA_SUCCESS;
}

size_t fp_module_kernel_names(CUmodule module, char **names, size_t most)
{
    size_t count = 0;
    const struct fp_program *program = fp_engine_program(module->loaded);
    FP_EACH (symbol, program->symbols)
        if (symbol->kind == FP_SYMBOL_KERNEL && symbol->defined && count++ < most)
            names[count - 1] = fp_format("%.*s", (int)symbol->name.size, symbol->name.at);
    return count;
}

CUfunction fp_function_for(CUmodule module, const char *name, struct fp_engine_kernel *code)
{
    CUfunction *function = FP_ITEM_FOR(module->functions, &module->by_kernel, (uintptr_t)code, 0, NULL);
    if (!*function)
        *FP_NEW_HANDLE(*function, FP_HANDLE_FUNCTION) =
            (struct CUfunc_st){module, .name = fp_copy_string(name), .code = code};
    return *function;
}

CUresult fp_function_named(CUmodule module, const char *name, CUfunction *function)
{
    FP_VALID(name && function);
    struct fp_engine_kernel *code = fp_engine_kernel(module->loaded, name);
    FP_REQUIRE(code, CUDA_ERROR_NOT_FOUND);
    *function = fp_function_for(module, name, code);
    return CUDA_SUCCESS;
}

static void describe(CUfunction function)
{
    const struct fp_kernel_attributes *own = fp_engine_attributes(function->code);
    int *attributes = function->attributes;
    uint32_t required = own->required_block[0] * own->required_block[1] * own->required_block[2];
    uint32_t most = required ? required : own->max_threads ? own->max_threads : FP_MOST_THREADS;
    attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = (int)FP_MIN(most, FP_MOST_THREADS);
    attributes[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)own->shared_bytes;
    attributes[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)own->local_bytes;
    attributes[CU_FUNC_ATTRIBUTE_NUM_REGS] = ASSUMED_REGISTERS;
    attributes[CU_FUNC_ATTRIBUTE_PTX_VERSION] = (int)function->module->code.virtual_sm;
    attributes[CU_FUNC_ATTRIBUTE_BINARY_VERSION] = (int)fp_device.model->sm;
    attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] =
        FP_MAX(FP_PLAIN_SHARED_BYTES - (int)own->shared_bytes, 0);
    attributes[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = -1;
    attributes[CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET] = own->required_cluster[0] != 0;
    for (size_t i = 0; i < 3; i++)
        attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + i] = (int)own->required_cluster[i];
    function->described = true;
}

CUresult fp_function_of(void *handle, CUcontext context, CUfunction *function)
{
    *function = handle;
    if (!fp_is_handle(handle, FP_HANDLE_FUNCTION)) {
        FP_HANDLE(handle, FP_HANDLE_KERNEL);
        CUkernel kernel = handle;
        CUmodule module;
        FP_TRY(fp_context_usable(context, &context));
        FP_TRY(fp_module_of_library(kernel->library, context, &module));
        FP_TRY(fp_function_named(module, kernel->name, function));
        (*function)->kernel = kernel;
    }
    if (!(*function)->described)
        describe(*function);
    return CUDA_SUCCESS;
}
