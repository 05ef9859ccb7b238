/* Block barriers, named barriers and warp barriers. One use of a barrier is a meeting. Those who wait there leave with
 * one clock, the join of all that arrived. */
#include "lib/analysis/order/rules.h"
#include "tracefmt/barrier.h"

/* A block or warp barrier that someone has come to. */
struct meeting {
    uint64_t key;
    struct fp_gathering brought;
    uint32_t arrived, warps;
    uint32_t present[FP_MAX_WARPS], waiting[FP_MAX_WARPS];
    struct meeting *next;
};

struct fp_barriers {
    struct meeting **open; /* a list for each block */
    struct meeting *spare;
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
    free(barriers);
}

/* What was gathered of the sc channel includes the lanes' own part, so it replaces that. */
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

/* Threads that have exited never arrive, so the count may fall short. A waiting lane that runs again shows that its
 * meeting has ended all the same. */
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
    fp_gather(hb, &meeting->brought, mask, FP_CTA_LEVEL);
    meeting->arrived += fp_lane_count(mask);
    if (expected && meeting->arrived >= expected)
        end_meeting(hb, link, hb->time);
}

void fp_arrive_at_barrier(struct fp_hb *hb)
{
    const struct fp_step *step = hb->action->step;
    struct fp_values values;
    fp_step_values(hb->action->segment, step, &values);
    for (uint32_t left = step->mask, lanes; left; left &= ~lanes) {
        lanes = fp_lanes_at_one_barrier(&values, step->mask, left);
        struct fp_barrier barrier = fp_barrier_of(hb->site->op, &values, step->mask, (unsigned)__builtin_ctz(left));
        uint32_t members = barrier.members & hb->warp->existing;
        if (barrier.of_warp)
            arrive(hb, lanes, (step->warp + 1ULL) << 32 | members, fp_lane_count(members));
        else
            arrive(hb, lanes, barrier.id, barrier.threads);
    }
}
