/* Whether a clock knows of an access: whether it reaches the end of the access's epoch, the access's token, or the end
 * of its launch. */
#include "lib/analysis/order/state.h"

/* The end of the epoch that holds a lane's access; NULL while it lasts. */
static const struct fp_epoch_end *epoch_end(const struct fp_track *track, uint32_t time, unsigned lane)
{
    if (!track->count || (track->count >= FP_LONG_TRACK && fp_lanes_get(&track->last_end, lane) < time))
        return NULL;
    uint32_t low = 0;
    for (uint32_t left = track->count; left > 1; left -= left / 2)
        low += track->ends[low + left / 2 - 1].time < time ? left / 2 : 0;
    for (const struct fp_epoch_end *end = track->ends + low; low < track->count; low++, end++)
        if (end->mask >> lane & 1 && end->time >= time)
            return end;
    return NULL;
}

/* 0 if the clock does not know of the end of that epoch. Otherwise the lanes that it knows of with it. */
static inline uint32_t known_on_track(struct fp_hb *hb, const struct fp_track *track, fp_node clock, uint32_t time,
                                      unsigned lane)
{
    for (; track; track = track->as_one) {
        const struct fp_epoch_end *end = epoch_end(track, time, lane);
        if (end && fp_graph_reaches(hb->graph, end->node + (end->each_own ? fp_lane_rank(end->mask, lane) : 0), clock))
            return end->each_own ? 1U << lane : end->mask;
    }
    return 0;
}

/* Of an asynchronous access that is not a turn. One that is has a token instead. */
static unsigned track_of(const struct fp_site *site)
{
    switch (site->op) {
    case FP_OP_BULK_READ:
        return FP_BULK_READ_TRACK;
    case FP_OP_BULK_WRITE:
        return FP_BULK_WRITE_TRACK;
    case FP_OP_MMA_READ:
    case FP_OP_MMA_WRITE:
        return FP_MMA_TRACK;
    case FP_OP_TMEM_READ:
        return FP_TMEM_READ_TRACK;
    case FP_OP_TMEM_WRITE:
        return FP_TMEM_WRITE_TRACK;
    default:
        return FP_COPY_TRACK;
    }
}

static bool knows_launch(struct fp_hb *hb, fp_node clock, uint32_t launch)
{
    if (hb->prerequisite_done)
        return launch == 0 && fp_graph_reaches(hb->graph, hb->prerequisite_done, clock);
    return hb->launch_ends && fp_graph_reaches(hb->graph, hb->launch_ends[launch], clock);
}

/* 0 if the clock does not know of the lane's access. Otherwise that lane, and others that it knows of with it. */
static uint32_t known_lanes(struct fp_hb *hb, fp_node clock, uint32_t time, unsigned lane)
{
    const struct fp_action *action = fp_action_at(hb->schedule, time);
    const struct fp_site *site = &hb->block_set->sites[action->step->site];
    const struct fp_warp *warp = hb->warps[fp_action_warp(hb->schedule, action)];
    const struct fp_track *track = &warp->threads;
    if (site->traits & FP_ASYNC)
        track = warp->async && !action->step->turn ? &warp->async[track_of(site)] : NULL;
    /* An access that the warp makes together is done once any of its lanes has gone on. */
    bool collective = site->modifiers & FP_MOD_COLLECTIVE && !(site->traits & FP_ASYNC);
    FP_EACH_LANE (each, collective ? warp->existing : 1U << lane) {
        uint32_t known = known_on_track(hb, track, clock, time, each);
        if (known)
            return collective ? UINT32_MAX : known;
    }
    if (site->op == FP_OP_WGMMA_READ &&
        fp_graph_reaches(hb->graph, fp_map_get(&hb->tokens, time, FP_ALL_LANES_TOKEN), clock))
        return UINT32_MAX;
    FP_EACH_LANE (level, !action->step->turn ? 0 : site->traits & FP_ASYNC ? 1 : hb->levels)
        if (fp_graph_reaches(hb->graph, fp_map_get(&hb->tokens, time, level * 32 + lane), clock))
            return 1U << lane;
    return knows_launch(hb, clock, hb->block_set->blocks.at[action->block].launch) ? UINT32_MAX : 0;
}

bool fp_hb_knows(struct fp_hb *hb, fp_node clock, uint32_t time, unsigned lane)
{
    if (!clock)
        return false;
    FP_ASSERT(time && time <= hb->time);
    while (hb->rules.proxy_of)
        hb = hb->rules.proxy_of;
    struct fp_cached_query *query = &hb->queries[time % FP_COUNT(hb->queries)];
    if (query->time != time || query->clock != clock)
        *query = (struct fp_cached_query){time, clock, 0, 0};
    if (!((query->known | query->unknown) >> lane & 1)) {
        query->known |= known_lanes(hb, clock, time, lane);
        query->unknown |= 1U << lane & ~query->known;
    }
    return query->known >> lane & 1;
}

bool fp_hb_knows_issue(struct fp_hb *hb, fp_node clock, uint32_t time, unsigned lane)
{
    const struct fp_warp *warp = hb->warps[fp_action_warp(hb->schedule, fp_action_at(hb->schedule, time))];
    return known_on_track(hb, &warp->threads, clock, time, lane);
}

fp_node fp_hb_block_start(const struct fp_hb *hb, uint32_t block)
{
    return hb->block_starts[block];
}

fp_node fp_hb_block_clock(struct fp_hb *hb, uint32_t block)
{
    const struct fp_block_member *member = &hb->block_set->blocks.at[block];
    fp_node clock = 0;
    for (uint32_t i = member->first_warp; i < member->first_warp + member->loaded->warps; i++)
        if (hb->warps[i])
            clock = fp_join_over(hb, clock, &hb->warps[i]->threads.clock, hb->warps[i]->existing);
    return clock;
}
