/* Keeps site tables and rewritten kernels on disk, for this user alone. A cache that cannot be used is just empty. */
#ifndef FP_LIB_TRACER_RECORDER_CACHE_H
#define FP_LIB_TRACER_RECORDER_CACHE_H
#include "lib/tracer/rewriter/kernel.h"

struct fp_cache {
    int folder;                /* -1 for none */
    struct fp_cache_key build; /* another build may rewrite otherwise */
};

void fp_cache_open(struct fp_cache *cache, bool enabled);
void fp_cache_close(struct fp_cache *cache);

/* What is loaded must be empty beforehand. */
bool fp_cache_load_sites(const struct fp_cache *cache, struct fp_cache_key key, struct fp_site_table *table);
void fp_cache_save_sites(const struct fp_cache *cache, struct fp_cache_key key, const struct fp_site_table *table);
bool fp_cache_load_kernel(const struct fp_cache *cache, struct fp_cache_key key, struct fp_prepared *kernel);
void fp_cache_save_kernel(const struct fp_cache *cache, struct fp_cache_key key, const struct fp_prepared *kernel);

#endif
