/* A set of words of memory, as a sparse bitmap. A word here is 2^shift bytes, and is in if any of its bytes is. */
#ifndef FP_LIB_ANALYSIS_BASE_WORDSET_H
#define FP_LIB_ANALYSIS_BASE_WORDSET_H
#include "lib/analysis/base/pages.h"
#include "lib/analysis/base/range.h"

struct fp_wordset {
    unsigned shift;
    bool dense; /* large pages, which are quicker but waste memory on words that lie far apart */
    struct fp_pages pages;
    /* The pages by the low bits of their numbers, once there are several. Neighbouring pages never collide there. */
    struct fp_shadow_page recent, *cache;
    size_t cache_size;
};

/* Words that were in already also go into `again`, if that is not NULL. Sets used together agree in the first two
 * fields. */
void fp_wordset_add(struct fp_wordset *set, struct fp_range bytes, struct fp_wordset *again);
void fp_wordset_add_step(struct fp_wordset *set, const struct fp_segment *segment, const struct fp_step *step,
                         const struct fp_site *site, struct fp_wordset *again);
/* Frees `other`. */
void fp_wordset_take(struct fp_wordset *set, struct fp_wordset *other, struct fp_wordset *again);
/* Adds the words that are in both `a` and `b`. */
void fp_wordset_add_common(struct fp_wordset *set, const struct fp_wordset *a, const struct fp_wordset *b);

/* A set of its `most` lowest words. *has_all tells whether it has no others. */
struct fp_wordset fp_wordset_lowest(const struct fp_wordset *set, size_t most, bool *has_all);

/* Those of the lanes whose bytes touch the set. */
uint32_t fp_wordset_hits(const struct fp_wordset *set, uint32_t lanes, const struct fp_range bytes[32]);
/* The lanes of an access that touch the set. */
uint32_t fp_wordset_lanes(const struct fp_wordset *set, const struct fp_segment *segment, const struct fp_step *step,
                          const struct fp_site *site);

static inline bool fp_wordset_empty(const struct fp_wordset *set)
{
    return !set->pages.pages.count;
}

static inline void fp_wordset_free(struct fp_wordset *set)
{
    fp_pages_free(&set->pages);
    free(set->cache);
    *set = (struct fp_wordset){.shift = set->shift, .dense = set->dense};
}

#endif
