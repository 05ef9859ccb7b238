/* The steps of a scene that synchronize or touch contested memory, in an order in which they could have run. */
#ifndef FP_LIB_ANALYSIS_SCENE_SCRIPT_H
#define FP_LIB_ANALYSIS_SCENE_SCRIPT_H
#include "lib/analysis/scene/survey.h"

/* A move's time is its index plus 1. */
struct fp_move {
    const struct fp_segment *segment;
    const struct fp_step *step;
    uint32_t block;   /* in the scene */
    uint32_t checked; /* the lanes whose access is compared with others */
};

struct fp_script {
    const struct fp_scene *scene;
    const struct fp_survey *survey;
    FP_VEC(struct fp_move) moves;
    unsigned scopes; /* bit S: a move that synchronizes has scope S */
    bool has_sc_fence;
    uint64_t checked_lanes;
    /* With several launches: for each, the latest of each stream that it follows, up to the next one's start. */
    uint32_t *predecessor_starts;
    FP_VEC(uint32_t) predecessors;
};

enum fp_checked {
    FP_CHECK_CONTESTED,
    FP_CHECK_STRONG_TOO,    /* whose conflicts are never findings, but may carry or need order */
    FP_CHECK_ALL_BUT_LOCKS, /* the same, less the locks themselves */
};

void fp_script_write(struct fp_script *script, const struct fp_survey *survey, enum fp_checked checked);
void fp_script_free(struct fp_script *script);

static inline const struct fp_move *fp_move_at(const struct fp_script *script, uint32_t time)
{
    return &script->moves.at[time - 1];
}

/* Moves jump between blocks, so that their steps and values are seldom in the cache. */
static inline void fp_script_prefetch(const struct fp_script *script, uint32_t time)
{
    enum { AHEAD = 4 };
    if (time + 3 * AHEAD > script->moves.count)
        return;
    const struct fp_move *near = fp_move_at(script, time + AHEAD), *middle = near + AHEAD, *far = middle + AHEAD;
    __builtin_prefetch(far->step);
    if (middle->step->turn)
        __builtin_prefetch(&middle->segment->turns[middle->step->values]);
    if (near->step->turn)
        __builtin_prefetch(near->segment->turns[near->step->values].values);
    __builtin_prefetch(near->step->list);
}

static inline uint32_t fp_move_warp(const struct fp_script *script, const struct fp_move *move)
{
    return script->scene->blocks.at[move->block].first_warp + move->step->warp;
}

#endif
