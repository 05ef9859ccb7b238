#include "lib/analysis/order/state.h"

static unsigned levels_in_use(const struct fp_schedule *schedule, const struct fp_variant_rules *rules)
{
    if (rules->widen)
        return 1 << FP_GPU_LEVEL;
    if (rules->bare_writes || rules->scopes)
        return (1 << FP_LEVELS) - 1;
    unsigned levels = schedule->scopes >> FP_SCOPE_CTA;
    return (levels | (levels >> 1 & 1 << FP_GPU_LEVEL)) & ((1 << FP_LEVELS) - 1);
}

struct fp_hb *fp_hb_new(const struct fp_schedule *schedule, const struct fp_variant_rules *rules)
{
    const struct fp_block_set *block_set = schedule->block_set;
    struct fp_hb *hb = FP_NEW(hb, 1);
    hb->schedule = schedule;
    hb->block_set = block_set;
    hb->rules = *rules;
    hb->graph = rules->proxy_of ? rules->proxy_of->graph : &hb->own_graph;
    hb->levels = levels_in_use(schedule, rules);
    bool has_barriers = block_set->contents & (FP_HAS_BARRIER | FP_HAS_ORDERED_BARRIER | FP_HAS_COLLECTIVE);
    hb->channels = schedule->has_sc_fence && has_barriers ? FP_CHANNELS : 1;
    FP_NEW(hb->warps, block_set->warp_count);
    if (schedule->predecessor_starts) {
        hb->launch_starts = fp_arena_zeroed(&hb->arena, block_set->launches.count, sizeof(fp_node));
        hb->launch_ends = fp_arena_zeroed(&hb->arena, block_set->launches.count, sizeof(fp_node));
        hb->first_warps = fp_arena_take(&hb->arena, block_set->launches.count + 1, sizeof(uint32_t));
        hb->first_warps[0] = 0;
        for (size_t i = 0; i < block_set->launches.count; i++) {
            const struct fp_loaded_launch *loaded = block_set->launches.at[i].loaded;
            hb->first_warps[i + 1] =
                hb->first_warps[i] + (loaded ? (uint32_t)loaded->run.block_count * loaded->warps : 0);
        }
    }
    return hb;
}

void fp_hb_free(struct fp_hb *hb)
{
    if (!hb)
        return;
    fp_barriers_free(hb->barriers);
    fp_reads_from_free(hb->sync_vars);
    fp_mbarriers_free(hb->mbarriers);
    fp_warpgroups_free(hb->warpgroups);
    fp_graph_free(&hb->own_graph);
    fp_map_free(&hb->tokens);
    fp_arena_free(&hb->arena);
    free(hb->warps);
    free(hb);
}

struct fp_graph *fp_hb_graph(struct fp_hb *hb)
{
    return hb->graph;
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

enum fp_scope fp_scope_here(const struct fp_hb *hb)
{
    uint32_t changed = hb->rules.scopes ? fp_map_get(hb->rules.scopes, hb->action->step->site, 0) : 0;
    return hb->rules.widen ? FP_SCOPE_GPU : changed ? changed - 1 : fp_sync_scope(hb->site);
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

/* 0 if the clock does not know of the lane's access. Otherwise that lane, and others that it knows of with it. */
static uint32_t known_lanes(struct fp_hb *hb, fp_node clock, uint32_t time, unsigned lane)
{
    const struct fp_action *action = fp_action_at(hb->schedule, time);
    const struct fp_site *site = &hb->block_set->sites[action->step->site];
    const struct fp_warp *warp = hb->warps[fp_action_warp(hb->schedule, action)];
    const struct fp_track *track = &warp->threads;
    if (site->traits & FP_ASYNC)
        track = warp->async && !action->step->turn ? &warp->async[fp_async_track(site)] : NULL;
    for (; track; track = track->as_one) {
        const struct fp_epoch_end *end = epoch_end(track, time, lane);
        if (end && fp_graph_reaches(hb->graph, end->node + (end->each_own ? fp_lane_rank(end->mask, lane) : 0), clock))
            return end->each_own ? 1U << lane : end->mask;
    }
    FP_EACH_LANE (level, !action->step->turn ? 0 : site->traits & FP_ASYNC ? 1 : hb->levels)
        if (fp_graph_reaches(hb->graph, fp_map_get(&hb->tokens, time, level * 32 + lane), clock))
            return 1U << lane;
    uint32_t launch = hb->block_set->blocks.at[action->block].launch;
    return hb->launch_ends && fp_graph_reaches(hb->graph, hb->launch_ends[launch], clock) ? UINT32_MAX : 0;
}

bool fp_hb_knows(struct fp_hb *hb, fp_node clock, uint32_t time, unsigned lane)
{
    if (!clock)
        return false;
    if (hb->rules.proxy_of)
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

/* Of a launch whose start is made. */
static fp_node end_launch(struct fp_hb *hb, uint32_t launch)
{
    if (hb->launch_ends[launch])
        return hb->launch_ends[launch];
    fp_node known = hb->launch_starts[launch];
    for (uint32_t i = hb->first_warps[launch]; i < hb->first_warps[launch + 1]; i++)
        if (hb->warps[i])
            known = fp_join_over(hb, known, &hb->warps[i]->threads.clock, hb->warps[i]->existing);
    return hb->launch_ends[launch] = fp_graph_add(hb->graph, known, 0);
}

/* What the launches before it in the streams knew at their ends. The schedule has finished those. */
fp_node fp_hb_launch_start(struct fp_hb *hb, uint32_t launch)
{
    const struct fp_schedule *schedule = hb->schedule;
    FP_VEC(uint32_t) unstarted = {0};
    if (!hb->launch_starts[launch])
        FP_PUSH(unstarted) = launch;
    while (unstarted.count) {
        size_t depth = unstarted.count;
        uint32_t next = unstarted.at[depth - 1];
        fp_node known = 0;
        for (uint32_t p = schedule->predecessor_starts[next]; p < schedule->predecessor_starts[next + 1]; p++) {
            uint32_t before = schedule->predecessors.at[p];
            if (!hb->launch_starts[before])
                FP_PUSH(unstarted) = before;
            else
                known = fp_join(hb, known, end_launch(hb, before));
        }
        if (unstarted.count > depth)
            continue;
        if (!hb->launch_starts[next])
            hb->launch_starts[next] = fp_graph_add(hb->graph, known, 0);
        unstarted.count--;
    }
    free(unstarted.at);
    return hb->launch_starts[launch];
}

fp_node fp_hb_launch_end(struct fp_hb *hb, uint32_t launch)
{
    fp_hb_launch_start(hb, launch);
    return end_launch(hb, launch);
}

void fp_hb_enter(struct fp_hb *hb, uint32_t time)
{
    const struct fp_action *action = fp_action_at(hb->schedule, time);
    const struct fp_block_member *block = &hb->block_set->blocks.at[action->block];
    struct fp_warp **warp = &hb->warps[block->first_warp + action->step->warp];
    if (!*warp) {
        fp_node start = hb->launch_starts ? fp_hb_launch_start(hb, block->launch) : 0;
        *warp = fp_arena_zeroed(&hb->arena, 1, sizeof **warp);
        (*warp)->existing = block->loaded->lanes[action->step->warp];
        (*warp)->threads.clock.most = start;
    }
    hb->time = time;
    hb->action = action;
    hb->site = &hb->block_set->sites[action->step->site];
    hb->warp = *warp;
    if ((*warp)->waiting & action->step->mask)
        fp_leave_barriers(hb);
}

fp_node fp_hb_clock(const struct fp_hb *hb, unsigned lane)
{
    return fp_lanes_get(&hb->warp->threads.clock, lane);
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

/* fence.proxy.async covers the space that it names, or all; the other proxy fences are not its kind. */
static bool fences_proxy(const struct fp_site *site, enum fp_space space)
{
    bool shared = site->modifiers & FP_MOD_SHARED, global = site->modifiers & FP_MOD_GLOBAL;
    if (site->modifiers & (FP_MOD_ALIAS | FP_MOD_TENSORMAP))
        return false;
    return shared == global || shared == (space == FP_SPACE_SHARED);
}

static void proxy_fence(struct fp_hb *hb)
{
    struct fp_hb *real = hb->rules.proxy_of;
    uint32_t mask = hb->action->step->mask;
    if (!real) {
        fp_end_epochs(hb, &hb->warp->threads, mask, hb->time);
    } else if (fences_proxy(hb->site, hb->rules.proxy_space)) {
        FP_EACH_LANE (lane, mask)
            fp_hb_acquire(hb, lane, fp_hb_clock(real, lane));
    }
}

void fp_hb_perform(struct fp_hb *hb)
{
    switch (hb->site->op) {
    case FP_OP_LOAD:
    case FP_OP_STORE:
    case FP_OP_ATOMIC:
    case FP_OP_REDUCE:
        if (fp_is_strong_in(hb->block_set, hb->action->step, hb->site) && !hb->block_set->trace->header.unordered)
            fp_strong_access(hb);
        break;
    case FP_OP_FENCE:
        fp_fence(hb);
        break;
    case FP_OP_PROXY_FENCE:
        proxy_fence(hb);
        break;
    case FP_OP_WARP_COLLECTIVE:
    case FP_OP_BARRIER:
    case FP_OP_BARRIER_ARRIVE:
    case FP_OP_WARP_SYNC:
        if (hb->site->op != FP_OP_WARP_COLLECTIVE || hb->rules.collectives)
            fp_arrive_at_barrier(hb);
        break;
    case FP_OP_CLUSTER_ARRIVE:
        fp_cluster_arrive(hb);
        break;
    case FP_OP_CLUSTER_WAIT:
        fp_cluster_wait(hb);
        break;
    case FP_OP_COPY_COMMIT:
    case FP_OP_BULK_COMMIT:
        fp_commit(hb);
        break;
    case FP_OP_COPY_WAIT:
    case FP_OP_BULK_WAIT:
        fp_wait_for_groups(hb);
        break;
    case FP_OP_WGMMA_READ:
    case FP_OP_WGMMA_COMMIT:
    case FP_OP_WGMMA_WAIT:
        fp_wgmma(hb);
        break;
    default:
        if (hb->action->step->turn && hb->site->traits & FP_ADDRESSED)
            fp_mbarrier(hb);
    }
}
