/* Finds the words on which the threads of one block may conflict with no block or warp barrier between them, by
 * remembering who last touched each. It errs only towards calling a word a candidate. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_OWNERS_H
#define FP_LIB_ANALYSIS_PREFILTER_OWNERS_H
#include "lib/analysis/base/pages.h"
#include "lib/analysis/prefilter/phase.h"

enum { FP_OWNER_PAGE_WORDS = 64, FP_OWNER_PAGE_CACHE = 256 };

/* All zeros is ready for use. */
struct fp_owners {
    unsigned shift;             /* a word is 2^shift bytes; for shared memory it may change with each phase */
    const bool *harmless_sites; /* NULL, or for each site whether to pass over its accesses */
    /* Times, in a count of phases and warp barriers. */
    uint32_t now, phase_start, warp_starts[FP_MAX_WARPS];
    uint32_t accessing[FP_MAX_WARPS]; /* the lanes that have, in this phase */
    uint32_t outsiders[FP_MAX_WARPS]; /* those that the last warp barrier left out: they count as another warp */
    uint32_t active_warps;            /* a mask of those for which the last two are not 0 */
    struct fp_pages pages;
    struct fp_shadow_page recent[FP_OWNER_PAGE_CACHE];
};

void fp_owners_begin_phase(struct fp_owners *owners);
void fp_owners_warp_sync(struct fp_owners *owners, const struct fp_segment *segment, const struct fp_step *step,
                         uint32_t existing);
/* Notes the access of some lanes, whose site has a size, and appends the words that it shows to be a candidate. */
void fp_owners_access(struct fp_owners *owners, const struct fp_segment *segment, const struct fp_step *step,
                      const struct fp_site *site, uint32_t lanes, fp_ranges *candidates);

/* The shift for words no larger than a write of this size. */
static inline unsigned fp_word_shift(uint32_t least_write)
{
    return (unsigned)__builtin_ctz(least_write | 16);
}

#endif
