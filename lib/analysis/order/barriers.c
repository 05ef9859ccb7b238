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

static struct fp_barriers *barriers_of(struct fp_hb *hb)
{
    if (!hb->barriers) {
        FP_NEW(hb->barriers, 1);
        FP_NEW(hb->barriers->open, hb->block_set->blocks.count);
    }
    return hb->barriers;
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

static void gather(struct fp_hb *hb, struct fp_gathering *gathering, uint32_t mask, unsigned least_level)
{
    const struct fp_fence_clocks *fences = hb->warp->fences;
    gathering->clock = fp_join_over(hb, gathering->clock, &hb->warp->threads.clock, mask);
    for (unsigned level = least_level; fences && hb->channels > FP_SC && level < FP_LEVELS; level++) {
        gathering->released[level] =
            fp_join_over(hb, gathering->released[level], &fences->released[FP_SC][level], mask);
        gathering->pending[level] = fp_join_over(hb, gathering->pending[level], &fences->pending[FP_SC][level], mask);
    }
}

/* The lanes brought their own share of the sc channel, so what was gathered replaces it. */
static void release_waiters(struct fp_hb *hb, struct fp_warp *warp, uint32_t mask, const struct fp_gathering *brought,
                            uint32_t time)
{
    warp->waiting &= ~mask;
    fp_end_epoch_together(hb, warp, (struct fp_epoch_end){.time = time, .mask = mask, .node = brought->clock});
    for (unsigned level = 0; level < FP_LEVELS; level++)
        if (brought->released[level] || brought->pending[level]) {
            struct fp_fence_clocks *fences = fp_fences_of(hb, warp);
            fp_lanes_fill(&fences->released[FP_SC][level], mask, warp->existing, brought->released[level], &hb->arena);
            fp_lanes_fill(&fences->pending[FP_SC][level], mask, warp->existing, brought->pending[level], &hb->arena);
        }
}

static void end_meeting(struct fp_hb *hb, struct meeting **link, uint32_t time)
{
    const struct fp_block_member *block = &hb->block_set->blocks.at[hb->action->block];
    struct meeting *meeting = *link;
    meeting->brought.clock = fp_graph_add(hb->graph, meeting->brought.clock, 0);
    for (unsigned warp = 0; warp < block->loaded->warps; warp++)
        if (meeting->waiting[warp])
            release_waiters(hb, hb->warps[block->first_warp + warp], meeting->waiting[warp], &meeting->brought, time);
    *link = meeting->next;
    meeting->next = hb->barriers->spare;
    hb->barriers->spare = meeting;
}

/* A lane that moves shows that its barrier is over, whoever was missing: they have exited. */
void fp_leave_barriers(struct fp_hb *hb)
{
    const struct fp_step *step = hb->action->step;
    for (struct meeting **link = &hb->barriers->open[hb->action->block]; *link;)
        if ((*link)->waiting[step->warp] & step->mask)
            end_meeting(hb, link, hb->time - 1);
        else
            link = &(*link)->next;
}

static struct meeting **find_meeting(struct fp_hb *hb, uint64_t key)
{
    struct fp_barriers *barriers = barriers_of(hb);
    struct meeting **link = &barriers->open[hb->action->block];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    if (!*link) {
        *link = barriers->spare ? barriers->spare : fp_arena_zeroed(&hb->arena, 1, sizeof **link);
        barriers->spare = (*link)->next;
        **link = (struct meeting){.key = key};
    }
    return link;
}

/* `expected` is the number of threads that ends the meeting at once; 0 if it is not known. */
static void arrive(struct fp_hb *hb, uint32_t mask, uint64_t key, uint64_t expected)
{
    struct meeting **link = find_meeting(hb, key);
    unsigned warp = hb->action->step->warp;
    /* A barrier's thread count includes the exited and missing lanes of each warp that comes. So with enough warps
     * there, another warp, or a lane that returns, belongs to the next meeting. */
    bool newcomer = !(*link)->present[warp] || (*link)->present[warp] & mask;
    if (hb->action->step->turn && expected && (*link)->warps * 32ULL >= expected && newcomer) {
        end_meeting(hb, link, hb->time - 1);
        link = find_meeting(hb, key);
    }
    struct meeting *meeting = *link;
    meeting->warps += !meeting->present[warp];
    meeting->present[warp] |= mask;
    if (hb->site->op == FP_OP_BARRIER_ARRIVE) {
        fp_end_epochs(hb, &hb->warp->threads, mask, hb->time);
    } else {
        meeting->waiting[warp] |= mask;
        hb->warp->waiting |= mask;
    }
    gather(hb, &meeting->brought, mask, FP_CTA_LEVEL);
    meeting->arrived += fp_lane_count(mask);
    if (expected && meeting->arrived >= expected)
        end_meeting(hb, link, hb->time);
}

void fp_arrive_at_barrier(struct fp_hb *hb)
{
    const struct fp_step *step = hb->action->step;
    bool of_warp = hb->site->op == FP_OP_WARP_SYNC || hb->site->op == FP_OP_WARP_COLLECTIVE;
    struct fp_values values;
    fp_step_values(hb->action->segment, step, &values);
    if (of_warp && !values.value.present)
        values.value = fp_strided(step->mask, 0);
    /* One record may hold lanes that name different barriers. */
    for (uint32_t left = step->mask, group; left; left &= ~group) {
        unsigned first = (unsigned)__builtin_ctz(left);
        uint64_t value = fp_operand_at(&values.value, step->mask, first);
        group = left;
        FP_EACH_LANE (lane, values.value.list ? left : 0)
            group &= ~((uint32_t)(fp_operand_at(&values.value, step->mask, lane) != value) << lane);
        uint32_t members = (uint32_t)value & hb->warp->existing;
        if (of_warp)
            arrive(hb, group, (step->warp + 1ULL) << 32 | members, fp_lane_count(members));
        else
            arrive(hb, group, value % FP_BARRIER_IDS, fp_operand_at(&values.value2, step->mask, first));
    }
}

static struct cluster_barrier *cluster_barrier(struct fp_hb *hb)
{
    struct fp_barriers *barriers = barriers_of(hb);
    if (!barriers->clusters) {
        FP_NEW(barriers->clusters, hb->block_set->cluster_count);
        FP_NEW(barriers->within_blocks, hb->block_set->blocks.count);
    }
    return &barriers->clusters[hb->block_set->blocks.at[hb->action->block].cluster];
}

void fp_cluster_arrive(struct fp_hb *hb)
{
    struct cluster_barrier *barrier = cluster_barrier(hb);
    struct fp_warp *warp = hb->warp;
    uint32_t mask = hb->action->step->mask;
    warp->cluster_arrived = mask | (warp->cluster_phase == barrier->phase ? warp->cluster_arrived : 0);
    warp->cluster_phase = barrier->phase;
    if (hb->site->traits & FP_RELEASES || hb->rules.free_release) {
        if (mask == warp->existing)
            barrier->open.clock = fp_join(hb, barrier->open.clock, fp_end_epoch_as_one(hb, &warp->threads));
        else
            fp_end_epochs(hb, &warp->threads, mask, hb->time);
        gather(hb, &barrier->open, mask, FP_CLUSTER_LEVEL);
    } else if (warp->fences) {
        const struct fp_lanes *released =
            &warp->fences->released[FP_PLAIN][hb->rules.widen ? FP_GPU_LEVEL : FP_CLUSTER_LEVEL];
        barrier->open.clock = fp_join_over(hb, barrier->open.clock, released, mask);
        fp_node *within = &hb->barriers->within_blocks[hb->action->block][barrier->phase % 2];
        *within = fp_join_over(hb, *within, &warp->fences->released[FP_PLAIN][FP_CTA_LEVEL], mask);
    }
}

void fp_cluster_wait(struct fp_hb *hb)
{
    struct cluster_barrier *barrier = cluster_barrier(hb);
    struct fp_warp *warp = hb->warp;
    uint32_t mask = hb->action->step->mask;
    if (warp->cluster_phase == barrier->phase && warp->cluster_arrived & mask)
        *barrier = (struct cluster_barrier){.done = barrier->open, .phase = barrier->phase + 1};
    fp_join_lanes(hb, &warp->threads.clock, mask, barrier->done.clock);
    fp_join_lanes(hb, &warp->threads.clock, mask,
                  hb->barriers->within_blocks[hb->action->block][(barrier->phase + 1) % 2]);
    for (unsigned level = 0; level < FP_LEVELS; level++)
        if (barrier->done.released[level] || barrier->done.pending[level]) {
            struct fp_fence_clocks *fences = fp_fences_of(hb, warp);
            fp_join_lanes(hb, &fences->released[FP_SC][level], mask, barrier->done.released[level]);
            fp_join_lanes(hb, &fences->pending[FP_SC][level], mask, barrier->done.pending[level]);
        }
}
