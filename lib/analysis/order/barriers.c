/* Block, warp and cluster barriers. All who leave one together share a single node. */
#include "lib/analysis/order/state.h"

/* A block or warp barrier that someone has come to. */
struct meeting {
    uint64_t key;
    struct fp_gathering brought;
    uint32_t arrived, warps;
    uint32_t present[FP_MAX_WARPS], waiting[FP_MAX_WARPS];
    struct meeting *next;
};

struct cluster_barrier {
    struct fp_gathering open, done;
    uint32_t phase;
};

struct fp_barriers {
    struct meeting **open; /* a list for each block */
    struct meeting *spare;
    struct cluster_barrier *clusters;
    /* For each block, by the parity of the phase: what its fences released to relaxed arrivals at its cluster's. */
    fp_node (*within_blocks)[2];
};

static struct fp_barriers *barriers_of(struct fp_world *world)
{
    if (!world->barriers) {
        FP_NEW(world->barriers, 1);
        FP_NEW(world->barriers->open, world->scene->blocks.count);
    }
    return world->barriers;
}

void fp_barriers_free(struct fp_barriers *barriers)
{
    if (!barriers)
        return;
    free(barriers->open);
    free(barriers->clusters);
    free(barriers->within_blocks);
    free(barriers);
}

static void gather(struct fp_world *world, struct fp_gathering *gathering, uint32_t mask, unsigned least_level)
{
    const struct fp_fence_state *fences = world->warp->fences;
    gathering->clock = fp_join_over(world, gathering->clock, &world->warp->threads.clock, mask);
    for (unsigned level = least_level; fences && world->channels > FP_SC && level < FP_LEVELS; level++) {
        gathering->released[level] =
            fp_join_over(world, gathering->released[level], &fences->released[FP_SC][level], mask);
        gathering->pending[level] =
            fp_join_over(world, gathering->pending[level], &fences->pending[FP_SC][level], mask);
    }
}

/* The lanes brought their own share of the sc channel, so what was gathered replaces it. */
static void release_waiters(struct fp_world *world, struct fp_warp *warp, uint32_t mask,
                            const struct fp_gathering *brought, uint32_t time)
{
    warp->waiting &= ~mask;
    fp_end_epoch_together(world, warp, (struct fp_epoch_end){.time = time, .mask = mask, .node = brought->clock});
    for (unsigned level = 0; level < FP_LEVELS; level++)
        if (brought->released[level] || brought->pending[level]) {
            struct fp_fence_state *fences = fp_fences_of(world, warp);
            fp_lanes_fill(&fences->released[FP_SC][level], mask, warp->existing, brought->released[level],
                          &world->arena);
            fp_lanes_fill(&fences->pending[FP_SC][level], mask, warp->existing, brought->pending[level], &world->arena);
        }
}

static void end_meeting(struct fp_world *world, struct meeting **link, uint32_t time)
{
    const struct fp_scene_block *block = &world->scene->blocks.at[world->move->block];
    struct meeting *meeting = *link;
    meeting->brought.clock = fp_graph_add(world->graph, meeting->brought.clock, 0);
    for (unsigned warp = 0; warp < block->subject->warps; warp++)
        if (meeting->waiting[warp])
            release_waiters(world, world->warps[block->first_warp + warp], meeting->waiting[warp], &meeting->brought,
                            time);
    *link = meeting->next;
    meeting->next = world->barriers->spare;
    world->barriers->spare = meeting;
}

/* A lane that moves shows that its barrier is over, whoever was missing: they have exited. */
void fp_leave_barriers(struct fp_world *world)
{
    const struct fp_step *step = world->move->step;
    for (struct meeting **link = &world->barriers->open[world->move->block]; *link;)
        if ((*link)->waiting[step->warp] & step->mask)
            end_meeting(world, link, world->time - 1);
        else
            link = &(*link)->next;
}

static struct meeting **find_meeting(struct fp_world *world, uint64_t key)
{
    struct fp_barriers *barriers = barriers_of(world);
    struct meeting **link = &barriers->open[world->move->block];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    if (!*link) {
        *link = barriers->spare ? barriers->spare : fp_arena_zeroed(&world->arena, 1, sizeof **link);
        barriers->spare = (*link)->next;
        **link = (struct meeting){.key = key};
    }
    return link;
}

/* `expected` is the number of threads that ends the meeting at once; 0 if it is not known. */
static void arrive(struct fp_world *world, uint32_t mask, uint64_t key, uint64_t expected)
{
    struct meeting **link = find_meeting(world, key);
    unsigned warp = world->move->step->warp;
    /* A barrier's thread count includes the exited and missing lanes of each warp that comes. So with enough warps
     * there, another warp, or a lane that returns, belongs to the next meeting. */
    bool newcomer = !(*link)->present[warp] || (*link)->present[warp] & mask;
    if (world->move->step->turn && expected && (*link)->warps * 32ULL >= expected && newcomer) {
        end_meeting(world, link, world->time - 1);
        link = find_meeting(world, key);
    }
    struct meeting *meeting = *link;
    meeting->warps += !meeting->present[warp];
    meeting->present[warp] |= mask;
    if (world->site->op == FP_OP_BARRIER_ARRIVE) {
        fp_end_epochs(world, &world->warp->threads, mask, world->time);
    } else {
        meeting->waiting[warp] |= mask;
        world->warp->waiting |= mask;
    }
    gather(world, &meeting->brought, mask, FP_CTA_LEVEL);
    meeting->arrived += fp_lane_count(mask);
    if (expected && meeting->arrived >= expected)
        end_meeting(world, link, world->time);
}

void fp_arrive_at_barrier(struct fp_world *world)
{
    const struct fp_step *step = world->move->step;
    bool of_warp = world->site->op == FP_OP_WARP_SYNC || world->site->op == FP_OP_WARP_COLLECTIVE;
    struct fp_values values;
    fp_step_values(world->move->segment, step, &values);
    if (of_warp && !values.value.present)
        values.value = fp_strided(step->mask, 0);
    /* One record may hold lanes that name different barriers. */
    for (uint32_t left = step->mask, group; left; left &= ~group) {
        unsigned first = (unsigned)__builtin_ctz(left);
        uint64_t value = fp_operand_at(&values.value, step->mask, first);
        group = left;
        FP_EACH_LANE (lane, values.value.list ? left : 0)
            group &= ~((uint32_t)(fp_operand_at(&values.value, step->mask, lane) != value) << lane);
        uint32_t members = (uint32_t)value & world->warp->existing;
        if (of_warp)
            arrive(world, group, (step->warp + 1ULL) << 32 | members, fp_lane_count(members));
        else
            arrive(world, group, value % FP_BARRIER_IDS, fp_operand_at(&values.value2, step->mask, first));
    }
}

static struct cluster_barrier *cluster_barrier(struct fp_world *world)
{
    struct fp_barriers *barriers = barriers_of(world);
    if (!barriers->clusters) {
        FP_NEW(barriers->clusters, world->scene->cluster_count);
        FP_NEW(barriers->within_blocks, world->scene->blocks.count);
    }
    return &barriers->clusters[world->scene->blocks.at[world->move->block].cluster];
}

void fp_cluster_arrive(struct fp_world *world)
{
    struct cluster_barrier *barrier = cluster_barrier(world);
    struct fp_warp *warp = world->warp;
    uint32_t mask = world->move->step->mask;
    warp->cluster_arrived = mask | (warp->cluster_phase == barrier->phase ? warp->cluster_arrived : 0);
    warp->cluster_phase = barrier->phase;
    if (world->site->traits & FP_RELEASES || world->rules.free_release) {
        if (mask == warp->existing)
            barrier->open.clock = fp_join(world, barrier->open.clock, fp_end_epoch_as_one(world, &warp->threads));
        else
            fp_end_epochs(world, &warp->threads, mask, world->time);
        gather(world, &barrier->open, mask, FP_CLUSTER_LEVEL);
    } else if (warp->fences) {
        const struct fp_lanes *released =
            &warp->fences->released[FP_PLAIN][world->rules.widen ? FP_GPU_LEVEL : FP_CLUSTER_LEVEL];
        barrier->open.clock = fp_join_over(world, barrier->open.clock, released, mask);
        fp_node *within = &world->barriers->within_blocks[world->move->block][barrier->phase % 2];
        *within = fp_join_over(world, *within, &warp->fences->released[FP_PLAIN][FP_CTA_LEVEL], mask);
    }
}

void fp_cluster_wait(struct fp_world *world)
{
    struct cluster_barrier *barrier = cluster_barrier(world);
    struct fp_warp *warp = world->warp;
    uint32_t mask = world->move->step->mask;
    if (warp->cluster_phase == barrier->phase && warp->cluster_arrived & mask)
        *barrier = (struct cluster_barrier){.done = barrier->open, .phase = barrier->phase + 1};
    fp_join_lanes(world, &warp->threads.clock, mask, barrier->done.clock);
    fp_join_lanes(world, &warp->threads.clock, mask,
                  world->barriers->within_blocks[world->move->block][(barrier->phase + 1) % 2]);
    for (unsigned level = 0; level < FP_LEVELS; level++)
        if (barrier->done.released[level] || barrier->done.pending[level]) {
            struct fp_fence_state *fences = fp_fences_of(world, warp);
            fp_join_lanes(world, &fences->released[FP_SC][level], mask, barrier->done.released[level]);
            fp_join_lanes(world, &fences->pending[FP_SC][level], mask, barrier->done.pending[level]);
        }
}
