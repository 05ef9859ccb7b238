#include "lib/analysis/order/state.h"

struct fp_graph *fp_hb_graph(struct fp_hb *hb)
{
    return hb->graph;
}

fp_node fp_hb_clock(const struct fp_hb *hb, unsigned lane)
{
    return fp_lanes_get(&hb->warp->threads.clock, lane);
}

void fp_join_lanes(struct fp_hb *hb, struct fp_lanes *lanes, uint32_t mask, fp_node node)
{
    FP_EACH_ALIKE (group, lanes, node ? mask : 0)
        fp_lanes_fill(lanes, group, hb->warp->existing, fp_join(hb, fp_lanes_first(lanes, group), node), &hb->arena);
}

fp_node fp_join_over(struct fp_hb *hb, fp_node node, const struct fp_lanes *lanes, uint32_t mask)
{
    FP_EACH_ALIKE (group, lanes, mask)
        node = fp_join(hb, node, fp_lanes_first(lanes, group));
    return node;
}

struct fp_fence_clocks *fp_fences_of(struct fp_hb *hb, struct fp_warp *warp)
{
    if (!warp->fences)
        warp->fences = fp_arena_zeroed(&hb->arena, 1, sizeof *warp->fences);
    return warp->fences;
}

struct fp_track *fp_async_track(struct fp_hb *hb, unsigned kind)
{
    if (!hb->warp->async)
        hb->warp->async = fp_arena_zeroed(&hb->arena, FP_ASYNC_TRACKS, sizeof(struct fp_track));
    return &hb->warp->async[kind];
}

void fp_gather(struct fp_hb *hb, struct fp_gathering *gathering, uint32_t mask, unsigned least_level)
{
    const struct fp_fence_clocks *fences = hb->warp->fences;
    gathering->clock = fp_join_over(hb, gathering->clock, &hb->warp->threads.clock, mask);
    for (unsigned level = least_level; fences && hb->channels > FP_SC && level < FP_LEVELS; level++) {
        gathering->released[level] =
            fp_join_over(hb, gathering->released[level], &fences->released[FP_SC][level], mask);
        gathering->pending[level] = fp_join_over(hb, gathering->pending[level], &fences->pending[FP_SC][level], mask);
    }
}

static void log_end(struct fp_hb *hb, struct fp_warp *warp, struct fp_track *track, struct fp_epoch_end end)
{
    if (track->count == track->capacity) {
        track->capacity = track->capacity ? 4 * track->capacity : 4;
        struct fp_epoch_end *ends = fp_arena_take(&hb->arena, track->capacity, sizeof *ends);
        if (track->count)
            memcpy(ends, track->ends, track->count * sizeof *ends);
        track->ends = ends;
    }
    FP_ASSERT(end.mask && end.node && end.time <= hb->time);
    track->ends[track->count++] = end;
    /* Only a long list is worth the quick way to tell that a lane is not in its tail. */
    if (track->count == FP_LONG_TRACK)
        fp_lanes_fill(&track->last_end, warp->existing, warp->existing, end.time, &hb->arena);
    if (track->count > FP_LONG_TRACK)
        fp_lanes_fill(&track->last_end, end.mask, warp->existing, end.time, &hb->arena);
}

void fp_end_epoch_together(struct fp_hb *hb, struct fp_warp *warp, struct fp_epoch_end end)
{
    fp_lanes_fill(&warp->threads.clock, end.mask, warp->existing, end.node, &hb->arena);
    log_end(hb, warp, &warp->threads, end);
}

void fp_end_epochs(struct fp_hb *hb, struct fp_track *track, uint32_t mask, uint32_t time)
{
    if (hb->rules.proxy_of || !mask)
        return;
    struct fp_epoch_end end = {.time = time, .mask = mask, .each_own = true};
    FP_EACH_LANE (lane, mask) {
        fp_node node = fp_graph_add(hb->graph, fp_lanes_get(&track->clock, lane), 0);
        fp_lanes_set(&track->clock, lane, node, &hb->arena);
        end.node = end.node ? end.node : node;
    }
    log_end(hb, hb->warp, track, end);
}

fp_node fp_end_epoch_as_one(struct fp_hb *hb, struct fp_track *track)
{
    struct fp_warp *warp = hb->warp;
    fp_node known = fp_join_over(hb, 0, &track->clock, warp->existing);
    if (hb->rules.proxy_of)
        return known;
    if (!track->as_one)
        track->as_one = fp_arena_zeroed(&hb->arena, 1, sizeof *track);
    fp_node node = track->as_one->clock.most = fp_graph_add(hb->graph, known, track->as_one->clock.most);
    log_end(hb, warp, track->as_one, (struct fp_epoch_end){hb->time, warp->existing, .node = node});
    return node;
}

fp_node fp_make_token(struct fp_hb *hb, uint32_t time, unsigned lane, unsigned level, fp_node others)
{
    return *fp_map_slot(&hb->tokens, time, level * 32 + lane) = fp_graph_add(hb->graph, others, 0);
}

fp_node fp_hb_release(struct fp_hb *hb, unsigned lane)
{
    fp_end_epochs(hb, &hb->warp->threads, 1U << lane, hb->time);
    return fp_hb_clock(hb, lane);
}

void fp_hb_acquire(struct fp_hb *hb, unsigned lane, fp_node clock)
{
    fp_join_lane(hb, &hb->warp->threads.clock, lane, clock);
}
