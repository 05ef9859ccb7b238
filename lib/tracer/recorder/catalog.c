#include "lib/tracer/recorder/catalog.h"

#include "lib/tracer/key.h"

void fp_images_add(fp_images *images, struct fp_image borrowed)
{
    FP_PUSH(*images) =
        (struct fp_image){memcpy(fp_alloc(borrowed.size, 1), borrowed.bytes, borrowed.size), borrowed.size};
}

void fp_images_free(fp_images *images)
{
    FP_EACH (image, *images)
        free((void *)image->bytes);
    free(images->at);
    *images = (fp_images){0};
}

uint32_t fp_catalog_module(struct fp_catalog *catalog, struct fp_cache_key key, struct fp_gpu_target target)
{
    fp_key_add(&key, &target, sizeof target);
    uint32_t *number = fp_map_slot(&catalog->module_numbers, key.low, (uint32_t)key.high);
    if (*number)
        return *number;
    struct fp_known_module *module = FP_NEW(module, 1);
    FP_PUSH(catalog->modules) = module;
    *number = (uint32_t)catalog->modules.count;
    *module = (struct fp_known_module){.number = *number, .key = key, .target = target};
    return *number;
}

bool fp_catalog_lacks_images(const struct fp_catalog *catalog, uint32_t number)
{
    const struct fp_known_module *module = number - 1 < catalog->modules.count ? catalog->modules.at[number - 1] : NULL;
    return module && !module->has_images;
}

void fp_catalog_give_images(struct fp_catalog *catalog, uint32_t number, fp_images *images)
{
    if (fp_catalog_lacks_images(catalog, number)) {
        catalog->modules.at[number - 1]->has_images = true;
        catalog->modules.at[number - 1]->images = *images;
        *images = (fp_images){0};
    }
    fp_images_free(images);
}

static bool read_module(struct fp_known_module *module)
{
    if (module->was_read)
        return !module->failure;
    module->was_read = true;
    struct fp_error err;
    bool ok = true;
    FP_EACH (image, module->images)
        ok = ok && fp_image_ptx(*image, module->target, &module->texts, &err);
    fp_images_free(&module->images);
    FP_EACH (text, module->texts)
        ok = ok && fp_program_add(&module->parsed.program, *text, &err);
    if (!ok)
        module->failure = fp_copy_string(err.message);
    return ok;
}

static bool survey_module(const struct fp_catalog *catalog, struct fp_known_module *module)
{
    if (module->was_surveyed)
        return !module->failure;
    module->was_surveyed = true;
    struct fp_error err;
    if (!fp_module_survey(&module->parsed, &err)) {
        module->failure = fp_copy_string(err.message);
        return false;
    }
    fp_cache_save_sites(&catalog->cache, module->key, &module->parsed.table);
    return true;
}

static bool lacks_ptx(struct fp_gpu_target target, struct fp_error *err)
{
    return fp_fail(err, "it has no PTX; build it with -lineinfo, or add -gencode arch=compute_%u,code=compute_%u",
                   target.virtual_sm, target.virtual_sm);
}

static bool prepare(const struct fp_catalog *catalog, struct fp_known_module *module, const char *name, bool direct,
                    struct fp_prepared *out, struct fp_error *err)
{
    if (read_module(module) && !fp_program_kernel(&module->parsed.program, name))
        return lacks_ptx(module->target, err);
    if (module->failure || !survey_module(catalog, module))
        return fp_fail(err, "its module cannot be read: %s", module->failure);
    return (direct ? fp_describe_kernel : fp_rewrite_kernel)(&module->parsed, name, &catalog->sources, out, err);
}

static bool obtain(const struct fp_catalog *catalog, struct fp_known_module *module, struct fp_cache_key key,
                   const char *name, bool direct, struct fp_prepared *out, struct fp_error *err)
{
    bool has_sites = module->table.sites.count || fp_cache_load_sites(&catalog->cache, module->key, &module->table);
    if (has_sites && fp_cache_load_kernel(&catalog->cache, key, out))
        return true;
    if (!module->has_images)
        return fp_fail(err, "its module has been unloaded");
    if (!prepare(catalog, module, name, direct, out, err))
        return false;
    fp_cache_save_kernel(&catalog->cache, key, out);
    if (!has_sites)
        module->table = module->parsed.table;
    return true;
}

uint32_t fp_catalog_kernel(struct fp_catalog *catalog, uint32_t module_number, const char *name,
                           struct fp_gpu_target target, bool direct, struct fp_error *err)
{
    if (module_number - 1 >= catalog->modules.count)
        return lacks_ptx(target, err);
    struct fp_known_module *module = catalog->modules.at[module_number - 1];
    struct fp_cache_key key = module->key;
    fp_key_add(&key, name, strlen(name));
    fp_key_add(&key, &direct, sizeof direct);
    for (size_t i = 0; i < catalog->sources.count; i++)
        fp_key_add(&key, catalog->sources.globs[i], strlen(catalog->sources.globs[i]));
    uint32_t number = fp_map_get(&catalog->kernel_numbers, key.low, (uint32_t)key.high);
    if (number)
        return number;
    struct fp_prepared prepared = {0};
    if (!obtain(catalog, module, key, name, direct, &prepared, err)) {
        fp_prepared_free(&prepared);
        return 0;
    }
    struct fp_known_kernel *kernel = FP_NEW(kernel, 1);
    *kernel = (struct fp_known_kernel){module, prepared};
    FP_PUSH(catalog->kernels) = kernel;
    return *fp_map_slot(&catalog->kernel_numbers, key.low, (uint32_t)key.high) = (uint32_t)catalog->kernels.count;
}

struct search {
    struct fp_catalog *catalog;
    struct fp_gpu_target target;
    uint64_t key;
    fp_images images;
};

static void collect(void *context, struct fp_image fatbin)
{
    fp_images_add(&((struct search *)context)->images, fatbin);
}

static void end_module(struct search *search)
{
    struct fp_cache_key key = {0};
    FP_EACH (image, search->images)
        fp_key_add(&key, image->bytes, image->size);
    uint32_t module = fp_catalog_module(search->catalog, key, search->target);
    fp_catalog_give_images(search->catalog, module, &search->images);
    read_module(search->catalog->modules.at[module - 1]);
    FP_PUSH(search->catalog->in_files) = (struct fp_file_modules){search->key, module};
}

static void add_whole_module(void *context, struct fp_image fatbin)
{
    collect(context, fatbin);
    end_module(context);
}

uint32_t fp_catalog_search(struct fp_catalog *catalog, const char *path, const char *kernel,
                           struct fp_gpu_target target)
{
    struct search search = {catalog, target, fp_hash(path, strlen(path)) ^ fp_hash(&target, sizeof target), {0}};
    if (!fp_map_get(&catalog->searched_files, search.key, 0)) {
        *fp_map_slot(&catalog->searched_files, search.key, 0) = 1;
        /* The inputs of a device link come first: what was linked from them has their PTX without its lines. */
        fp_each_fatbin(path, "__nv_relfatbin", collect, &search);
        end_module(&search);
        fp_each_fatbin(path, ".nv_fatbin", add_whole_module, &search);
    }
    uint32_t found = 0;
    FP_EACH (in_file, catalog->in_files) {
        const struct fp_known_module *module = catalog->modules.at[in_file->module - 1];
        const struct fp_symbol *symbol =
            in_file->key == search.key ? fp_program_kernel(&module->parsed.program, kernel) : NULL;
        /* Exported kernels of one name are copies of one template. Static ones may differ. */
        if (symbol && found && found != in_file->module && !symbol->exported)
            return 0;
        if (symbol && !found)
            found = in_file->module;
    }
    return found;
}

static void free_module(struct fp_known_module *module)
{
    if (module->table.sites.at != module->parsed.table.sites.at)
        fp_site_table_free(&module->table);
    fp_module_free(&module->parsed);
    fp_images_free(&module->images);
    fp_texts_free(&module->texts);
    free(module->failure);
    free(module);
}

void fp_catalog_free(struct fp_catalog *catalog)
{
    FP_EACH (module, catalog->modules)
        free_module(*module);
    FP_EACH (kernel, catalog->kernels) {
        fp_prepared_free(&(*kernel)->prepared);
        free(*kernel);
    }
    free(catalog->modules.at);
    free(catalog->kernels.at);
    free(catalog->in_files.at);
    fp_map_free(&catalog->module_numbers);
    fp_map_free(&catalog->kernel_numbers);
    fp_map_free(&catalog->searched_files);
    fp_cache_close(&catalog->cache);
}
