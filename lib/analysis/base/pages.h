/* A sparse array of zeroed pages of one size, for shadow memory. All zeros is an empty one. */
#ifndef FP_LIB_ANALYSIS_BASE_PAGES_H
#define FP_LIB_ANALYSIS_BASE_PAGES_H
#include "lib/support/map.h"

struct fp_shadow_page {
    uint64_t number;
    void *bytes;
};

struct fp_pages {
    struct fp_map numbers;
    FP_VEC(struct fp_shadow_page) pages;
    struct fp_arena arena;
};

/* NULL if it was never made. Threads may call this at once. */
static inline void *fp_page_find(const struct fp_pages *pages, uint64_t number, uint32_t tag)
{
    uint32_t index = fp_map_get(&pages->numbers, number, tag);
    return index ? pages->pages.at[index - 1].bytes : NULL;
}

static inline void *fp_page_make(struct fp_pages *pages, uint64_t number, uint32_t tag, size_t size)
{
    uint32_t *index = fp_map_slot(&pages->numbers, number, tag);
    if (!*index) {
        FP_PUSH(pages->pages) = (struct fp_shadow_page){number, fp_arena_zeroed(&pages->arena, 1, size)};
        *index = (uint32_t)pages->pages.count;
    }
    return pages->pages.at[*index - 1].bytes;
}

static inline void fp_pages_free(struct fp_pages *pages)
{
    fp_map_free(&pages->numbers);
    fp_arena_free(&pages->arena);
    free(pages->pages.at);
    *pages = (struct fp_pages){0};
}

#endif
