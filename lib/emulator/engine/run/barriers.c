#include "lib/emulator/engine/run/barriers.h"

#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/paths.h"

static uint32_t lanes_that_wait(const struct fp_warp *warp, enum fp_wait wait)
{
    uint32_t lanes = 0;
    for (const struct fp_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        lanes |= path->wait == wait ? path->mask : 0;
    return lanes;
}

/* Those whose members all wait too, with the same mask. */
static uint32_t complete_groups(const struct fp_warp *warp)
{
    uint32_t complete = 0;
    for (uint32_t left = lanes_that_wait(warp, FP_WAITS_FOR_MEMBERS), group; left; left &= ~group) {
        uint32_t members = warp->members.lane[fp_first_lane(left)];
        group = 0;
        FP_EACH_LANE (lane, left)
            group |= (uint32_t)(warp->members.lane[lane] == members) << lane;
        complete |= members & warp->live & ~group ? 0 : group;
    }
    return complete;
}

static void release_members(struct fp_exec *exec)
{
    struct fp_warp *warp = exec->warp;
    uint32_t complete = complete_groups(warp);
    for (uint32_t i = warp->path_count; complete && i--;) {
        struct fp_path *path = &warp->paths[i];
        uint32_t going = path->mask & complete;
        if (!going)
            continue;
        if (going != path->mask) {
            warp->paths[warp->path_count] = *path;
            warp->paths[warp->path_count++].mask &= ~going;
            path->mask = going;
        }
        const struct fp_collective *collective = path->at->detail;
        fp_use_frame(exec, warp, path);
        if (collective)
            collective->finish(exec, path->at, going, warp->offered[0].lane, warp->offered[1].lane);
        fp_wake_path(warp, path);
    }
}

const struct fp_uop *fp_wait_for_members(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    struct fp_warp *warp = exec->warp;
    FP_EACH_LANE (lane, mask) {
        warp->members.lane[lane] = fp_row_at(exec, uop->refs[0])[lane];
        warp->offered[0].lane[lane] = fp_row_at(exec, uop->refs[1])[lane];
        warp->offered[1].lane[lane] = fp_row_at(exec, uop->refs[2])[lane];
    }
    fp_split_path(exec, uop, mask)->wait = FP_WAITS_FOR_MEMBERS;
    release_members(exec);
    return NULL;
}

static void pass_barrier(struct fp_exec *exec, struct fp_warp *warp, struct fp_path *path,
                         const struct fp_barrier *barrier)
{
    const struct fp_uop *uop = path->at;
    if (uop->mode >= FP_BARRIER_POPC) {
        uint32_t result = uop->mode == FP_BARRIER_AND ? barrier->votes == barrier->voters : barrier->votes;
        fp_use_frame(exec, warp, path);
        fp_fill_lanes(fp_row_at(exec, uop->refs[3]), result, path->mask);
    }
    path->barrier = 0;
    fp_wake_path(warp, path);
}

/* A barrier counts whole warps, and `at_barrier` holds the lanes of a warp that has not been counted yet. */
static void release_barrier(struct fp_exec *exec, unsigned id)
{
    struct fp_resident_block *block = exec->block;
    struct fp_barrier *barrier = &block->barriers[id];
    if (!barrier->warps || barrier->warps < (barrier->expected ? barrier->expected : block->live_warps))
        return;
    for (struct fp_warp *warp = block->warps; warp < block->warps + exec->grid->warp_count; warp++)
        for (struct fp_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
            if (path->wait == FP_WAITS_AT_BARRIER && path->barrier == id && !warp->at_barrier[id])
                pass_barrier(exec, warp, path, barrier);
    *barrier = (struct fp_barrier){0};
}

static void count_warp(struct fp_exec *exec, unsigned id)
{
    struct fp_warp *warp = exec->warp;
    struct fp_barrier *barrier = &exec->block->barriers[id];
    if (warp->at_barrier[id] && warp->at_barrier[id] == warp->live) {
        warp->at_barrier[id] = 0;
        barrier->warps++;
        for (struct fp_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
            if (path->wait != FP_WAITS_AT_BARRIER || path->barrier != id)
                continue;
            const struct fp_uop *uop = path->at;
            fp_use_frame(exec, warp, path);
            barrier->expected = fp_row_at(exec, uop->refs[1])[fp_first_lane(path->mask)] / FP_LANES;
            barrier->votes += fp_lane_count(*fp_predicate_at(exec, uop->refs[2]) & path->mask);
            barrier->voters += fp_lane_count(path->mask);
            if (uop->mode == FP_BARRIER_ARRIVE)
                pass_barrier(exec, warp, path, barrier);
        }
    }
    release_barrier(exec, id);
}

const struct fp_uop *fp_block_barrier(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    unsigned first = fp_first_lane(mask);
    uint32_t id = fp_row_at(exec, uop->refs[0])[first], threads = fp_row_at(exec, uop->refs[1])[first];
    if (id >= FP_BARRIER_IDS || threads % FP_LANES)
        return fp_fault(exec, uop, first, FP_GRID_ILLEGAL_INSTRUCTION, "names barrier %u with %u threads", id, threads);
    struct fp_path *path = fp_split_path(exec, uop, mask);
    path->wait = FP_WAITS_AT_BARRIER;
    path->barrier = (uint8_t)id;
    exec->warp->at_barrier[id] |= mask;
    count_warp(exec, id);
    return NULL;
}

static void count_cluster_arrivals(struct fp_exec *exec, uint32_t mask)
{
    struct fp_cluster *cluster = exec->block->cluster;
    cluster->missing_threads -= fp_lane_count(mask & ~exec->warp->cluster_arrived);
    exec->warp->cluster_arrived |= mask;
    if (cluster->missing_threads || !cluster->live_threads)
        return;
    cluster->missing_threads = cluster->live_threads;
    for (struct fp_resident_block *block = cluster->blocks; block < cluster->blocks + exec->grid->cluster_size; block++)
        for (struct fp_warp *warp = block->warps; warp < block->warps + exec->grid->warp_count; warp++) {
            warp->cluster_arrived = 0;
            fp_wake_paths(warp, FP_WAITS_FOR_CLUSTER);
        }
}

const struct fp_uop *fp_cluster_arrive(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    count_cluster_arrivals(exec, mask);
    return uop + 1;
}

const struct fp_uop *fp_cluster_wait(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    if (mask & exec->warp->cluster_arrived)
        fp_split_path(exec, uop, mask & exec->warp->cluster_arrived)->wait = FP_WAITS_FOR_CLUSTER;
    else
        fp_leave_path(exec, uop, 0);
    return NULL;
}

static void trigger(struct fp_exec *exec)
{
    struct fp_grid *grid = exec->grid;
    if (!exec->block->triggered && ++grid->triggered_blocks == grid->cluster_count * grid->cluster_size)
        exec->engine->step_ends = true;
    exec->block->triggered = true;
}

const struct fp_uop *fp_exit(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    struct fp_warp *warp = exec->warp;
    struct fp_resident_block *block = exec->block;
    fp_leave_path(exec, uop, mask);
    warp->live &= ~mask;
    exec->changed = true;
    if (warp->live)
        release_members(exec);
    else if (!--block->live_warps)
        block->cluster->live_blocks--, trigger(exec);
    for (unsigned id = 0; id < FP_BARRIER_IDS; id++)
        if (warp->at_barrier[id] | block->barriers[id].warps)
            count_warp(exec, id);
    block->cluster->live_threads -= fp_lane_count(mask);
    count_cluster_arrivals(exec, mask);
    return NULL;
}

const struct fp_uop *fp_trigger_dependents(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    struct fp_resident_block *block = exec->block;
    exec->warp->triggered |= mask;
    for (const struct fp_warp *warp = block->warps; warp < block->warps + exec->grid->warp_count; warp++)
        if (warp->live && !warp->triggered)
            return uop + 1;
    trigger(exec);
    return uop + 1;
}

const struct fp_uop *fp_wait_for_grids(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    if (!exec->grid->config.depends)
        return uop + 1;
    fp_split_path(exec, uop, mask)->wait = FP_WAITS_FOR_GRIDS;
    return NULL;
}
