#include "lib/tracer/preload/modules.h"

#include "lib/image/extent.h"
#include "lib/tracer/preload/text.h"
#include "lib/tracer/preload/unknown_calls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct fp_kernel *newest_kernel;

/* The cubins that the driver's linker has made, with what it made them from. */
static struct linked {
    struct fp_bytes cubin;
    const struct fp_module *inputs;
    struct linked *older;
} * newest_linked;

static struct fp_bytes measure(const void *image)
{
    return (struct fp_bytes){image, fp_image_size(image)};
}

static struct fp_bytes copy_of(struct fp_bytes bytes)
{
    void *copy = malloc(bytes.size + 1);
    return copy ? (struct fp_bytes){memcpy(copy, bytes.at, bytes.size), bytes.size} : (struct fp_bytes){0};
}

static struct fp_bytes read_file(const char *path)
{
    FILE *file = fopen(path, "rbe");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    void *bytes = size > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size) : NULL;
    struct fp_bytes whole = {bytes, bytes ? fread(bytes, 1, (size_t)size, file) : 0};
    if (file)
        fclose(file);
    return whole;
}

/* Without memory, returns false. */
static bool add_image(struct fp_module *module, struct fp_bytes image)
{
    struct fp_bytes *longer = module ? realloc(module->images, (module->image_count + 1) * sizeof image) : NULL;
    if (longer) {
        module->images = longer;
        longer[module->image_count++] = image;
    }
    return longer;
}

static void give_image(struct fp_module *module, struct fp_bytes owned)
{
    if (!add_image(module, owned))
        free((void *)owned.at);
}

static struct fp_module *new_module(void *handle, enum fp_owner owner, bool owns_images)
{
    struct fp_module *module = malloc(sizeof *module);
    if (module)
        *module = (struct fp_module){handle, owner, owner == FP_MODULE ? fp_context_of(NULL) : NULL,
                                     .owns_images = owns_images};
    fp_table_set(FP_KEY_MODULE, handle, NULL, module);
    return module;
}

static bool is_alive(const struct fp_module *module)
{
    return module && !module->unloaded && !(module->context && module->context->ended);
}

static struct fp_module *module_of(void *handle, enum fp_owner owner)
{
    struct fp_module *module = fp_table_get(FP_KEY_MODULE, handle, NULL);
    return is_alive(module) ? module : new_module(handle, owner, true);
}

/* The runtime keeps its wrappers and their fatbins for as long as the module is loaded. */
static void add_wrapped(struct fp_module *module, const struct fp_fatbin_wrapper *wrapper)
{
    for (size_t i = 0; fp_wrapped_image(wrapper, i); i++)
        add_image(module, measure(fp_wrapped_image(wrapper, i)));
}

static const struct fp_module *inputs_of(struct fp_bytes cubin)
{
    for (const struct linked *linked = newest_linked; linked; linked = linked->older)
        if (linked->cubin.size == cubin.size && memcmp(linked->cubin.at, cubin.at, cubin.size) == 0)
            return linked->inputs;
    return NULL;
}

void fp_note_image(void *handle, enum fp_owner owner, const void *image, const unsigned *options, unsigned option_count)
{
    fp_watch_imports();
    bool wrapped = fp_image_starts_with(image, FP_WRAPPER_MAGIC), preserved = wrapped;
    for (unsigned i = 0; i < option_count; i++)
        preserved |= options[i] == CU_LIBRARY_BINARY_IS_PRESERVED;
    fp_lock();
    const struct fp_module *inputs = wrapped ? NULL : inputs_of(measure(image));
    struct fp_module *module = new_module(handle, owner, !preserved && !inputs);
    if (wrapped)
        add_wrapped(module, image);
    else if (!inputs && preserved)
        add_image(module, measure(image));
    else if (!inputs)
        give_image(module, copy_of(measure(image)));
    for (size_t i = 0; inputs && i < inputs->image_count; i++)
        add_image(module, inputs->images[i]);
    fp_unlock();
}

void fp_note_file(void *handle, enum fp_owner owner, const char *path)
{
    fp_lock();
    give_image(new_module(handle, owner, true), read_file(path));
    fp_unlock();
}

void fp_note_link_input(CUlinkState link, unsigned type, const void *data, size_t size, const char *path)
{
    fp_lock();
    struct fp_module *inputs = type <= CU_JIT_INPUT_FATBINARY ? module_of(link, FP_LIBRARY) : NULL;
    if (inputs)
        give_image(inputs, path ? read_file(path) : copy_of((struct fp_bytes){data, size}));
    fp_unlock();
}

void fp_note_linked(CUlinkState link, void **cubin)
{
    fp_lock();
    struct fp_module *inputs = fp_table_get(FP_KEY_MODULE, link, NULL);
    struct linked *linked = is_alive(inputs) && cubin ? malloc(sizeof *linked) : NULL;
    if (linked) {
        *linked = (struct linked){copy_of(measure(*cubin)), inputs, newest_linked};
        newest_linked = linked;
        fp_table_set(FP_KEY_MODULE, link, NULL, NULL);
    }
    fp_unlock();
}

struct fp_kernel *fp_forget_module(void *handle)
{
    fp_lock();
    struct fp_module *module = fp_table_get(FP_KEY_MODULE, handle, NULL);
    bool is_own = module && module->handle == handle;
    if (is_own) {
        fp_table_set(FP_KEY_MODULE, handle, NULL, NULL);
        module->unloaded = true;
        while (module->owns_images && module->image_count)
            free((void *)module->images[--module->image_count].at);
        free(module->images);
        module->images = NULL;
        module->image_count = 0;
    }
    fp_unlock();
    return is_own ? module->kernels : NULL;
}

static struct fp_kernel *kernel_in(struct fp_module *module, const char *name)
{
    struct fp_kernel *kernel = module ? fp_table_get(FP_KEY_KERNEL_NAME, module, name) : NULL;
    if (kernel || !module || !(kernel = malloc(sizeof *kernel)))
        return kernel;
    *kernel = (struct fp_kernel){module, fp_text("%s", name), .sibling = module->kernels, .older = newest_kernel};
    module->kernels = newest_kernel = kernel;
    fp_table_set(FP_KEY_KERNEL_NAME, module, kernel->name, kernel);
    return kernel;
}

void fp_note_kernel(void *handle, void *module, enum fp_owner owner, const char *name, const void *caller)
{
    fp_lock();
    struct fp_kernel *kernel = kernel_in(module_of(module, owner), name);
    fp_table_set(FP_KEY_KERNEL, handle, NULL, kernel);
    if (kernel && owner == FP_LIBRARY)
        kernel->handle = handle;
    if (kernel && caller) {
        kernel->hints[0] = name;
        kernel->hints[1] = caller;
    }
    fp_unlock();
}

void fp_note_alias(enum fp_key kind, void *handle, void *known)
{
    fp_table_set(kind, handle, NULL, kind == FP_KEY_KERNEL ? fp_kernel_of(known) : fp_table_get(kind, known, NULL));
}

/* A graph gives a library's kernel back as the function that it is in this context. */
static struct fp_kernel *kernel_behind(CUfunction function, const char *name)
{
    for (struct fp_kernel *kernel = newest_kernel; kernel; kernel = kernel->older) {
        CUfunction own;
        if (kernel->handle && is_alive(kernel->module) && strcmp(kernel->name, name) == 0 &&
            FP_CU(cuKernelGetFunction, &own, kernel->handle) == CUDA_SUCCESS && own == function)
            return kernel;
    }
    return NULL;
}

/* For a handle that the program got unseen. A function's is not kept, as a reset may give it to another. */
static struct fp_kernel *ask_driver(void *handle)
{
    const char *name;
    CUlibrary library;
    CUmodule module;
    if (FP_CU(cuKernelGetName, &name, handle) == CUDA_SUCCESS) {
        if (FP_CU(cuKernelGetLibrary, &library, handle) != CUDA_SUCCESS)
            return NULL;
        fp_note_kernel(handle, library, FP_LIBRARY, name, NULL);
        return fp_table_get(FP_KEY_KERNEL, handle, NULL);
    }
    if (FP_CU(cuFuncGetName, &name, handle) != CUDA_SUCCESS || FP_CU(cuFuncGetModule, &module, handle) != CUDA_SUCCESS)
        return NULL;
    struct fp_kernel *kernel = is_alive(fp_table_get(FP_KEY_MODULE, module, NULL)) ? NULL : kernel_behind(handle, name);
    return kernel ? kernel : kernel_in(module_of(module, FP_MODULE), name);
}

struct fp_kernel *fp_kernel_of(void *handle)
{
    struct fp_kernel *kernel = fp_table_get(FP_KEY_KERNEL, handle, NULL);
    if (!handle || (kernel && is_alive(kernel->module)))
        return kernel;
    fp_lock();
    kernel = ask_driver(handle);
    fp_unlock();
    return kernel;
}

CUfunction fp_function_of(const struct fp_kernel *kernel)
{
    CUfunction function;
    CUresult result = kernel->handle ? FP_CU(cuKernelGetFunction, &function, kernel->handle)
                      : kernel->module->owner == FP_MODULE
                          ? FP_CU(cuModuleGetFunction, &function, kernel->module->handle, kernel->name)
                          : CUDA_ERROR_NOT_FOUND;
    return result == CUDA_SUCCESS ? function : NULL;
}
