/* Reads one warp's steps in its own order. */
#ifndef FP_LIB_REPORT_DRAFT_WARP_H
#define FP_LIB_REPORT_DRAFT_WARP_H
#include "tracefmt/run.h"

struct fp_warp_cursor {
    const struct fp_segment *segment;
    const struct fp_step *step;
    const struct fp_site *site;
    uint64_t position;
    uint64_t epochs[32]; /* of each lane at this step: the fences and barriers that it ran before */

    const struct fp_run *run;
    const struct fp_segment *next_segment, *end;
    unsigned warp;
};

/* Stands before the first step. `block` may be NULL, for one with no records. */
struct fp_warp_cursor fp_warp_start(const struct fp_run *run, const struct fp_block *block, unsigned warp);
/* False after the last step. */
bool fp_warp_next(struct fp_warp_cursor *cursor);

/* An atomic has two records; this is the one that carries its result. */
bool fp_warp_at_second_half(const struct fp_warp_cursor *cursor);
/* Whether a site takes part in ordering: all but plain accesses and exits. */
bool fp_site_synchronizes(const struct fp_site *site);

#endif
