#include "lib/analysis/order/state.h"

static unsigned levels_in_use(const struct fp_script *script, const struct fp_rules *rules)
{
    if (rules->widen)
        return 1 << FP_GPU_LEVEL;
    if (rules->bare_writes || rules->scopes)
        return (1 << FP_LEVELS) - 1;
    unsigned levels = script->scopes >> FP_SCOPE_CTA;
    return (levels | (levels >> 1 & 1 << FP_GPU_LEVEL)) & ((1 << FP_LEVELS) - 1);
}

struct fp_world *fp_world_new(const struct fp_script *script, const struct fp_rules *rules)
{
    const struct fp_scene *scene = script->scene;
    struct fp_world *world = FP_NEW(world, 1);
    world->script = script;
    world->scene = scene;
    world->rules = *rules;
    world->graph = rules->proxy_of ? rules->proxy_of->graph : &world->own_graph;
    world->levels = levels_in_use(script, rules);
    bool has_barriers = scene->contents & (FP_HAS_BARRIER | FP_HAS_ORDERED_BARRIER | FP_HAS_COLLECTIVE);
    world->channels = script->has_sc_fence && has_barriers ? FP_CHANNELS : 1;
    FP_NEW(world->warps, scene->warp_count);
    if (script->predecessor_starts) {
        world->launch_starts = fp_arena_zeroed(&world->arena, scene->launches.count, sizeof(fp_node));
        world->launch_ends = fp_arena_zeroed(&world->arena, scene->launches.count, sizeof(fp_node));
        world->first_warps = fp_arena_take(&world->arena, scene->launches.count + 1, sizeof(uint32_t));
        world->first_warps[0] = 0;
        for (size_t i = 0; i < scene->launches.count; i++) {
            const struct fp_subject *subject = scene->launches.at[i].subject;
            world->first_warps[i + 1] =
                world->first_warps[i] + (subject ? (uint32_t)subject->run.block_count * subject->warps : 0);
        }
    }
    return world;
}

void fp_world_free(struct fp_world *world)
{
    if (!world)
        return;
    fp_barriers_free(world->barriers);
    fp_cells_free(world->cells);
    fp_mbarriers_free(world->mbarriers);
    fp_warpgroups_free(world->warpgroups);
    fp_graph_free(&world->own_graph);
    fp_map_free(&world->tokens);
    fp_arena_free(&world->arena);
    free(world->warps);
    free(world);
}

struct fp_graph *fp_world_graph(struct fp_world *world)
{
    return world->graph;
}

void fp_join_lanes(struct fp_world *world, struct fp_lanes *lanes, uint32_t mask, fp_node node)
{
    FP_EACH_ALIKE (group, lanes, node ? mask : 0)
        fp_lanes_fill(lanes, group, world->warp->existing, fp_join(world, fp_lanes_first(lanes, group), node),
                      &world->arena);
}

fp_node fp_join_over(struct fp_world *world, fp_node node, const struct fp_lanes *lanes, uint32_t mask)
{
    FP_EACH_ALIKE (group, lanes, mask)
        node = fp_join(world, node, fp_lanes_first(lanes, group));
    return node;
}

struct fp_fence_state *fp_fences_of(struct fp_world *world, struct fp_warp *warp)
{
    if (!warp->fences)
        warp->fences = fp_arena_zeroed(&world->arena, 1, sizeof *warp->fences);
    return warp->fences;
}

enum fp_scope fp_scope_here(const struct fp_world *world)
{
    uint32_t changed = world->rules.scopes ? fp_map_get(world->rules.scopes, world->move->step->site, 0) : 0;
    return world->rules.widen ? FP_SCOPE_GPU : changed ? changed - 1 : fp_sync_scope(world->site);
}

static void log_end(struct fp_world *world, struct fp_warp *warp, struct fp_track *track, struct fp_epoch_end end)
{
    if (track->count == track->capacity) {
        track->capacity = track->capacity ? 4 * track->capacity : 4;
        struct fp_epoch_end *ends = fp_arena_take(&world->arena, track->capacity, sizeof *ends);
        if (track->count)
            memcpy(ends, track->ends, track->count * sizeof *ends);
        track->ends = ends;
    }
    track->ends[track->count++] = end;
    /* Only a long list is worth the quick way to tell that a lane is not in its tail. */
    if (track->count == FP_LONG_TRACK)
        fp_lanes_fill(&track->last_end, warp->existing, warp->existing, end.time, &world->arena);
    if (track->count > FP_LONG_TRACK)
        fp_lanes_fill(&track->last_end, end.mask, warp->existing, end.time, &world->arena);
}

void fp_end_epoch_together(struct fp_world *world, struct fp_warp *warp, struct fp_epoch_end end)
{
    fp_lanes_fill(&warp->threads.clock, end.mask, warp->existing, end.node, &world->arena);
    log_end(world, warp, &warp->threads, end);
}

void fp_end_epochs(struct fp_world *world, struct fp_track *track, uint32_t mask, uint32_t time)
{
    if (world->rules.proxy_of || !mask)
        return;
    struct fp_epoch_end end = {.time = time, .mask = mask, .each_own = true};
    FP_EACH_LANE (lane, mask) {
        fp_node node = fp_graph_add(world->graph, fp_lanes_get(&track->clock, lane), 0);
        fp_lanes_set(&track->clock, lane, node, &world->arena);
        end.node = end.node ? end.node : node;
    }
    log_end(world, world->warp, track, end);
}

fp_node fp_end_epoch_as_one(struct fp_world *world, struct fp_track *track)
{
    struct fp_warp *warp = world->warp;
    fp_node known = fp_join_over(world, 0, &track->clock, warp->existing);
    if (world->rules.proxy_of)
        return known;
    if (!track->as_one)
        track->as_one = fp_arena_zeroed(&world->arena, 1, sizeof *track);
    fp_node node = track->as_one->clock.most = fp_graph_add(world->graph, known, track->as_one->clock.most);
    log_end(world, warp, track->as_one, (struct fp_epoch_end){world->time, warp->existing, .node = node});
    return node;
}

fp_node fp_make_token(struct fp_world *world, uint32_t time, unsigned lane, unsigned level, fp_node others)
{
    return *fp_map_slot(&world->tokens, time, level * 32 + lane) = fp_graph_add(world->graph, others, 0);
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
static uint32_t known_lanes(struct fp_world *world, fp_node clock, uint32_t time, unsigned lane)
{
    const struct fp_move *move = fp_move_at(world->script, time);
    const struct fp_site *site = &world->scene->sites[move->step->site];
    const struct fp_warp *warp = world->warps[fp_move_warp(world->script, move)];
    const struct fp_track *track = &warp->threads;
    if (site->traits & FP_ASYNC)
        track = warp->async && !move->step->turn ? &warp->async[fp_async_track(site)] : NULL;
    for (; track; track = track->as_one) {
        const struct fp_epoch_end *end = epoch_end(track, time, lane);
        if (end &&
            fp_graph_reaches(world->graph, end->node + (end->each_own ? fp_lane_rank(end->mask, lane) : 0), clock))
            return end->each_own ? 1U << lane : end->mask;
    }
    FP_EACH_LANE (level, !move->step->turn ? 0 : site->traits & FP_ASYNC ? 1 : world->levels)
        if (fp_graph_reaches(world->graph, fp_map_get(&world->tokens, time, level * 32 + lane), clock))
            return 1U << lane;
    uint32_t launch = world->scene->blocks.at[move->block].launch;
    return world->launch_ends && fp_graph_reaches(world->graph, world->launch_ends[launch], clock) ? UINT32_MAX : 0;
}

bool fp_world_knows(struct fp_world *world, fp_node clock, uint32_t time, unsigned lane)
{
    if (!clock)
        return false;
    if (world->rules.proxy_of)
        world = world->rules.proxy_of;
    struct fp_answer *answer = &world->answers[time % FP_COUNT(world->answers)];
    if (answer->time != time || answer->clock != clock)
        *answer = (struct fp_answer){time, clock, 0, 0};
    if (!((answer->known | answer->unknown) >> lane & 1)) {
        answer->known |= known_lanes(world, clock, time, lane);
        answer->unknown |= 1U << lane & ~answer->known;
    }
    return answer->known >> lane & 1;
}

/* Of a launch whose start is made. */
static fp_node end_launch(struct fp_world *world, uint32_t launch)
{
    if (world->launch_ends[launch])
        return world->launch_ends[launch];
    fp_node known = world->launch_starts[launch];
    for (uint32_t i = world->first_warps[launch]; i < world->first_warps[launch + 1]; i++)
        if (world->warps[i])
            known = fp_join_over(world, known, &world->warps[i]->threads.clock, world->warps[i]->existing);
    return world->launch_ends[launch] = fp_graph_add(world->graph, known, 0);
}

/* What the launches before it in the streams knew at their ends. The script has finished those. */
fp_node fp_world_launch_start(struct fp_world *world, uint32_t launch)
{
    const struct fp_script *script = world->script;
    FP_VEC(uint32_t) unstarted = {0};
    if (!world->launch_starts[launch])
        FP_PUSH(unstarted) = launch;
    while (unstarted.count) {
        size_t depth = unstarted.count;
        uint32_t next = unstarted.at[depth - 1];
        fp_node known = 0;
        for (uint32_t p = script->predecessor_starts[next]; p < script->predecessor_starts[next + 1]; p++) {
            uint32_t before = script->predecessors.at[p];
            if (!world->launch_starts[before])
                FP_PUSH(unstarted) = before;
            else
                known = fp_join(world, known, end_launch(world, before));
        }
        if (unstarted.count > depth)
            continue;
        if (!world->launch_starts[next])
            world->launch_starts[next] = fp_graph_add(world->graph, known, 0);
        unstarted.count--;
    }
    free(unstarted.at);
    return world->launch_starts[launch];
}

fp_node fp_world_launch_end(struct fp_world *world, uint32_t launch)
{
    fp_world_launch_start(world, launch);
    return end_launch(world, launch);
}

void fp_world_enter(struct fp_world *world, uint32_t time)
{
    const struct fp_move *move = fp_move_at(world->script, time);
    const struct fp_scene_block *block = &world->scene->blocks.at[move->block];
    struct fp_warp **warp = &world->warps[block->first_warp + move->step->warp];
    if (!*warp) {
        fp_node start = world->launch_starts ? fp_world_launch_start(world, block->launch) : 0;
        *warp = fp_arena_zeroed(&world->arena, 1, sizeof **warp);
        (*warp)->existing = block->subject->lanes[move->step->warp];
        (*warp)->threads.clock.most = start;
    }
    world->time = time;
    world->move = move;
    world->site = &world->scene->sites[move->step->site];
    world->warp = *warp;
    if ((*warp)->waiting & move->step->mask)
        fp_leave_barriers(world);
}

fp_node fp_world_clock(const struct fp_world *world, unsigned lane)
{
    return fp_lanes_get(&world->warp->threads.clock, lane);
}

fp_node fp_world_snapshot(struct fp_world *world, unsigned lane)
{
    fp_end_epochs(world, &world->warp->threads, 1U << lane, world->time);
    return fp_world_clock(world, lane);
}

void fp_world_teach(struct fp_world *world, unsigned lane, fp_node clock)
{
    fp_join_lane(world, &world->warp->threads.clock, lane, clock);
}

/* fence.proxy.async covers the space that it names, or all; the other proxy fences are not its kind. */
static bool fences_proxy(const struct fp_site *site, enum fp_space space)
{
    bool shared = site->modifiers & FP_MOD_SHARED, global = site->modifiers & FP_MOD_GLOBAL;
    if (site->modifiers & (FP_MOD_ALIAS | FP_MOD_TENSORMAP))
        return false;
    return shared == global || shared == (space == FP_SPACE_SHARED);
}

static void proxy_fence(struct fp_world *world)
{
    struct fp_world *real = world->rules.proxy_of;
    uint32_t mask = world->move->step->mask;
    if (!real) {
        fp_end_epochs(world, &world->warp->threads, mask, world->time);
    } else if (fences_proxy(world->site, world->rules.proxy_space)) {
        FP_EACH_LANE (lane, mask)
            fp_world_teach(world, lane, fp_world_clock(real, lane));
    }
}

void fp_world_perform(struct fp_world *world)
{
    switch (world->site->op) {
    case FP_OP_LOAD:
    case FP_OP_STORE:
    case FP_OP_ATOMIC:
    case FP_OP_REDUCE:
        if (fp_is_strong_in(world->scene, world->move->step, world->site) && !world->scene->trace->header.unordered)
            fp_strong_access(world);
        break;
    case FP_OP_FENCE:
        fp_fence(world);
        break;
    case FP_OP_PROXY_FENCE:
        proxy_fence(world);
        break;
    case FP_OP_WARP_COLLECTIVE:
    case FP_OP_BARRIER:
    case FP_OP_BARRIER_ARRIVE:
    case FP_OP_WARP_SYNC:
        if (world->site->op != FP_OP_WARP_COLLECTIVE || world->rules.collectives)
            fp_arrive_at_barrier(world);
        break;
    case FP_OP_CLUSTER_ARRIVE:
        fp_cluster_arrive(world);
        break;
    case FP_OP_CLUSTER_WAIT:
        fp_cluster_wait(world);
        break;
    case FP_OP_COPY_COMMIT:
    case FP_OP_BULK_COMMIT:
        fp_commit(world);
        break;
    case FP_OP_COPY_WAIT:
    case FP_OP_BULK_WAIT:
        fp_wait_for_groups(world);
        break;
    case FP_OP_WGMMA_READ:
    case FP_OP_WGMMA_COMMIT:
    case FP_OP_WGMMA_WAIT:
        fp_wgmma(world);
        break;
    default:
        if (world->move->step->turn && world->site->traits & FP_ADDRESSED)
            fp_mbarrier(world);
    }
}
