#include "lib/report/draft/warp.h"

#include "lib/support/search.h"

struct fp_warp_cursor fp_warp_start(const struct fp_run *run, const struct fp_block *block, unsigned warp)
{
    return (struct fp_warp_cursor){.run = run,
                                   .warp = warp,
                                   .next_segment = block ? block->segments : NULL,
                                   .end = block ? block->segments + block->segment_count : NULL};
}

/* The first step of that warp or a later one. */
static const struct fp_step *first_step(const struct fp_pattern *pattern, unsigned warp)
{
    size_t i;
    FP_LOWER_BOUND(i, pattern->step_count, pattern->steps[i].warp < warp);
    return pattern->steps + i;
}

static bool at_own_step(const struct fp_warp_cursor *cursor)
{
    const struct fp_pattern *pattern = cursor->step ? cursor->segment->pattern : NULL;
    return pattern && cursor->step < pattern->steps + pattern->step_count && cursor->step->warp == cursor->warp;
}

bool fp_warp_next(struct fp_warp_cursor *cursor)
{
    if (cursor->step) {
        FP_EACH_LANE (lane, cursor->site->traits & FP_ENDS_EPOCH ? cursor->step->mask : 0)
            cursor->epochs[lane]++;
        cursor->step++;
    }
    while (!at_own_step(cursor)) {
        cursor->step = NULL;
        if (cursor->next_segment == cursor->end)
            return false;
        cursor->segment = cursor->next_segment++;
        cursor->step = first_step(cursor->segment->pattern, cursor->warp);
    }
    cursor->site = &cursor->run->trace->sites.at[cursor->step->site];
    cursor->position = cursor->segment->position + (uint64_t)(cursor->step - cursor->segment->pattern->steps);
    return true;
}

bool fp_warp_at_second_half(const struct fp_warp_cursor *cursor)
{
    return cursor->site->op == FP_OP_ATOMIC && cursor->step->has_result && !cursor->run->trace->header.unordered;
}

bool fp_site_synchronizes(const struct fp_site *site)
{
    return site->op != FP_OP_EXIT && (!(site->traits & FP_ACCESS) || site->traits & FP_STRONG);
}
