/* The modules that the recorded processes have loaded, and the kernels prepared from them. */
#ifndef FP_LIB_TRACER_RECORDER_CATALOG_H
#define FP_LIB_TRACER_RECORDER_CATALOG_H
#include "lib/image/image.h"
#include "lib/tracer/recorder/cache.h"

/* The list owns its bytes. */
typedef FP_VEC(struct fp_image) fp_images;
void fp_images_add(fp_images *images, struct fp_image borrowed);
void fp_images_free(fp_images *images);

struct fp_known_module {
    uint32_t number;
    struct fp_cache_key key;
    struct fp_gpu_target target;
    struct fp_site_table table; /* empty until a kernel has been prepared */
    /* The images are sent, and their PTX is read, only if something is not in the cache. */
    fp_images images;
    fp_texts texts;
    struct fp_ptx_module parsed;
    bool has_images, was_read, was_surveyed;
    char *failure;
};

struct fp_known_kernel {
    const struct fp_known_module *module;
    struct fp_prepared prepared;
};

struct fp_catalog {
    struct fp_cache cache;
    struct fp_source_filter sources;
    FP_VEC(struct fp_known_module *) modules;
    FP_VEC(struct fp_known_kernel *) kernels;
    FP_VEC(struct fp_file_modules {
        uint64_t key;
        uint32_t module;
    })
    in_files;
    struct fp_map module_numbers, kernel_numbers, searched_files;
};

/* Numbers count from 1. The key is made of its images. */
uint32_t fp_catalog_module(struct fp_catalog *catalog, struct fp_cache_key key, struct fp_gpu_target target);
bool fp_catalog_lacks_images(const struct fp_catalog *catalog, uint32_t number);
/* Takes them over. */
void fp_catalog_give_images(struct fp_catalog *catalog, uint32_t number, fp_images *images);
/* Looks through the fatbins of an executable or a library. 0 if none has the kernel, or if it is unclear which. */
uint32_t fp_catalog_search(struct fp_catalog *catalog, const char *path, const char *kernel,
                           struct fp_gpu_target target);
/* Without a module, or on failure, 0 and why: phrased to follow the kernel's name. A `direct` kernel is
 * not rewritten. */
uint32_t fp_catalog_kernel(struct fp_catalog *catalog, uint32_t module, const char *name, struct fp_gpu_target target,
                           bool direct, struct fp_error *err);
void fp_catalog_free(struct fp_catalog *catalog);

#endif
