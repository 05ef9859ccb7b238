/* A schedule lists the records of a block set that synchronize or touch candidate memory, in an order in which they
 * could have run. Each entry is an action, and the checks replay them one by one. */
#ifndef FP_LIB_ANALYSIS_SCHEDULE_SCHEDULE_H
#define FP_LIB_ANALYSIS_SCHEDULE_SCHEDULE_H
#include "lib/analysis/schedule/prepass.h"

/* One record of one warp. Its time is its index in the schedule plus 1. */
struct fp_action {
    const struct fp_segment *segment;
    const struct fp_step *step;
    uint32_t block;   /* in the block set */
    uint32_t checked; /* the lanes whose access is compared with others */
};

struct fp_schedule {
    const struct fp_block_set *block_set;
    const struct fp_prepass *prepass;
    FP_VEC(struct fp_action) actions;
    unsigned scopes; /* bit S: an action that synchronizes has scope S */
    bool has_sc_fence;
    uint64_t checked_lanes;
    /* With several launches: for each, the latest of each stream that it follows, up to the next one's start. */
    uint32_t *predecessor_starts;
    FP_VEC(uint32_t) predecessors;
};

enum fp_checked {
    FP_CHECK_CANDIDATES,
    FP_CHECK_STRONG_TOO,    /* whose conflicts are never findings, but may carry or need order */
    FP_CHECK_ALL_BUT_LOCKS, /* the same, less the locks themselves */
};

void fp_schedule_build(struct fp_schedule *schedule, const struct fp_prepass *prepass, enum fp_checked checked);
void fp_schedule_free(struct fp_schedule *schedule);

static inline const struct fp_action *fp_action_at(const struct fp_schedule *schedule, uint32_t time)
{
    return &schedule->actions.at[time - 1];
}

/* Actions jump between blocks, so that their steps and values are seldom in the cache. */
static inline void fp_schedule_prefetch(const struct fp_schedule *schedule, uint32_t time)
{
    enum { AHEAD = 4 };
    if (time + 3 * AHEAD > schedule->actions.count)
        return;
    const struct fp_action *near = fp_action_at(schedule, time + AHEAD), *middle = near + AHEAD, *far = middle + AHEAD;
    __builtin_prefetch(far->step);
    if (middle->step->turn)
        __builtin_prefetch(&middle->segment->turns[middle->step->values]);
    if (near->step->turn)
        __builtin_prefetch(near->segment->turns[near->step->values].values);
    __builtin_prefetch(near->step->list);
}

static inline uint32_t fp_action_warp(const struct fp_schedule *schedule, const struct fp_action *action)
{
    return schedule->block_set->blocks.at[action->block].first_warp + action->step->warp;
}

#endif
