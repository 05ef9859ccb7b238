#include "lib/analysis/schedule/schedule.h"

#include "lib/support/sort.h"
#include "tracefmt/walk.h"

struct writing {
    struct fp_schedule *schedule;
    const struct fp_block_set *block_set;
    const struct fp_block_member *block;
    bool strong_too, locks_too;
    /* The contents that make a segment matter. A strong write orders nothing unless something reads that space. */
    unsigned ordering;
    fp_segments segments;
    FP_VEC(uint32_t) blocks; /* of each segment */
};

static bool segment_matters(const void *context, const struct fp_segment *segment)
{
    const struct writing *writing = context;
    const struct fp_block_member *block = writing->block;
    const struct fp_digest *digest = fp_digest_of(block->loaded, segment);
    unsigned wanted = writing->ordering | (block->candidates ? FP_HAS_SHARED_ACCESS : 0);
    /* A full barrier gives all the order that counters in the block's own memory could. */
    if (segment->ends_phase && digest->all_arrive && !(digest->contents & FP_HAS_SHARED_FLAG) && !writing->strong_too &&
        fp_volume(block->loaded->run.launch->cluster) == 1)
        wanted &= ~(unsigned)FP_HAS_SHARED_STRONG;
    if (digest->contents & wanted)
        return true;
    const struct fp_global_prefilter *prefilter = writing->block_set->launches.at[block->launch].prefilter;
    if (!writing->block_set->candidates || (prefilter && !prefilter->risky_patterns[segment->pattern->index]))
        return false;
    FP_EACH_GLOBAL_ACCESS (step, block->loaded, segment)
        if (fp_candidate_lanes(writing->block_set, block, segment, step))
            return true;
    return false;
}

static bool synchronizes(const struct writing *writing, const struct fp_step *step, const struct fp_site *site)
{
    if (site->traits & FP_STRONG)
        return step->space != FP_SPACE_LOCAL &&
               writing->ordering & (step->space == FP_SPACE_SHARED ? FP_HAS_SHARED_STRONG : FP_HAS_GLOBAL_STRONG);
    if (site->traits & FP_ACCESS)
        return step->turn;
    return site->op != FP_OP_EXIT && site->op != FP_OP_UNSUPPORTED;
}

static uint32_t strong_lanes(const struct writing *writing, uint32_t block, const struct fp_segment *segment,
                             const struct fp_step *step)
{
    const struct fp_prepass *prepass = writing->schedule->prepass;
    const struct fp_site *site = &writing->block_set->sites[step->site];
    if (!fp_is_strong_in(writing->block_set, step, site) || !fp_is_access(step, site))
        return 0;
    uint32_t lanes = step->mask;
    const struct fp_access_facts *facts = fp_facts_of(prepass, block, segment, step);
    FP_EACH_LANE (lane, writing->locks_too ? 0 : step->mask)
        lanes ^= (uint32_t)prepass->sync_vars.at[fp_sync_var_at(prepass, block, facts, step->mask, lane)].lock << lane;
    return lanes;
}

static bool is_long_enough(const struct fp_schedule *schedule)
{
    const struct fp_check_extent *extent = &schedule->block_set->extent;
    return (extent->most_lanes && schedule->checked_lanes >= extent->most_lanes) ||
           (extent->most_actions && schedule->actions.count >= extent->most_actions);
}

static void add_actions(void *context, size_t index, uint32_t first, uint32_t end)
{
    struct writing *writing = context;
    struct fp_schedule *schedule = writing->schedule;
    const struct fp_segment *segment = writing->segments.at[index];
    uint32_t block = writing->blocks.at[index];
    /* Nothing that matters follows the barrier that ends a block's last segment. */
    bool is_last = index + 1 == writing->segments.count || writing->blocks.at[index + 1] != block;
    for (const struct fp_step *step = segment->pattern->steps + first;
         step < segment->pattern->steps + end && !is_long_enough(schedule); step++) {
        const struct fp_site *site = &writing->block_set->sites[step->site];
        uint32_t checked = writing->strong_too ? strong_lanes(writing, block, segment, step) : 0;
        if (checked != step->mask)
            checked |= fp_candidate_lanes(writing->block_set, &writing->block_set->blocks.at[block], segment, step);
        if (!checked && (!synchronizes(writing, step, site) || (is_last && fp_is_block_barrier(step, site))))
            continue;
        FP_PUSH(schedule->actions) = (struct fp_action){segment, step, block, checked};
        schedule->checked_lanes += fp_lane_count(checked);
        schedule->scopes |= 1U << fp_sync_scope(site);
        schedule->has_sc_fence |= site->op == FP_OP_FENCE && site->order == FP_ORDER_SC;
    }
}

static unsigned ordering_contents(const struct fp_block_set *block_set, bool strong_too)
{
    unsigned contents = FP_HAS_FENCE | FP_HAS_ORDERED_BARRIER | FP_HAS_ASYNC_CONTROL;
    if (strong_too || block_set->contents & FP_HAS_SHARED_STRONG_READ)
        contents |= FP_HAS_SHARED_STRONG;
    if (strong_too || block_set->contents & FP_HAS_GLOBAL_STRONG_READ)
        contents |= FP_HAS_GLOBAL_STRONG;
    return contents & block_set->contents;
}

/* The block set's launches in one stream, ascending. */
struct queue {
    FP_VEC(uint32_t) launches;
};

static void find_predecessors(struct fp_schedule *schedule)
{
    const struct fp_block_set *block_set = schedule->block_set;
    FP_VEC(struct queue) queues = {0};
    struct fp_map queue_numbers = {0}, followed = {0}; /* for two queues: how much of one the other follows, plus 1 */
    FP_NEW(schedule->predecessor_starts, block_set->launches.count + 1);
    for (uint32_t i = 0; i < block_set->launches.count; i++) {
        uint32_t *own = fp_map_slot(&queue_numbers, block_set->launches.at[i].stream, 0);
        if (!*own || !queues.at) {
            FP_PUSH(queues) = (struct queue){0};
            *own = (uint32_t)queues.count;
        }
        for (uint32_t q = 0; q < queues.count; q++) {
            uint32_t before = FP_MAX(fp_map_get(&followed, q, *own), 1) - 1, n = before;
            while (n < queues.at[q].launches.count && fp_launches_ordered(block_set, queues.at[q].launches.at[n], i))
                n++;
            if (n > before) {
                FP_PUSH(schedule->predecessors) = queues.at[q].launches.at[n - 1];
                *fp_map_slot(&followed, q, *own) = n + 1;
            }
        }
        FP_PUSH(queues.at[*own - 1].launches) = i;
        schedule->predecessor_starts[i + 1] = (uint32_t)schedule->predecessors.count;
    }
    FP_EACH (queue, queues)
        free(queue->launches.at);
    free(queues.at);
    fp_map_free(&queue_numbers);
    fp_map_free(&followed);
}

/* The walk knows nothing of streams: this holds each launch's actions back until those that it follows have ended. */
static void follow_streams(struct fp_schedule *schedule, bool launches_communicate)
{
    const struct fp_block_set *block_set = schedule->block_set;
    size_t count = schedule->actions.count;
    struct fp_keyed *order = fp_resize(NULL, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct fp_keyed){block_set->blocks.at[schedule->actions.at[i].block].launch, i};
    fp_sort_keyed(order, count);
    if (launches_communicate) {
        find_predecessors(schedule);
        uint64_t *ends = FP_NEW(ends, block_set->launches.count);
        for (size_t launch = 0, i = 0; launch < block_set->launches.count; launch++) {
            for (uint32_t p = schedule->predecessor_starts[launch]; p < schedule->predecessor_starts[launch + 1]; p++)
                ends[launch] = FP_MAX(ends[launch], ends[schedule->predecessors.at[p]]);
            for (; i < count && order[i].key == launch; i++)
                order[i].key = ends[launch] = FP_MAX(ends[launch], order[i].value);
        }
        free(ends);
        fp_sort_keyed(order, count);
    }
    struct fp_action *actions = fp_resize(NULL, count, sizeof *actions);
    for (size_t i = 0; i < count; i++)
        actions[i] = schedule->actions.at[order[i].value];
    free(schedule->actions.at);
    free(order);
    schedule->actions.at = actions;
    schedule->actions.capacity = count;
}

void fp_schedule_build(struct fp_schedule *schedule, const struct fp_prepass *prepass, enum fp_checked checked)
{
    const struct fp_block_set *block_set = prepass->block_set;
    *schedule = (struct fp_schedule){.block_set = block_set, .prepass = prepass};
    struct writing writing = {.schedule = schedule,
                              .block_set = block_set,
                              .strong_too = checked != FP_CHECK_CANDIDATES,
                              .locks_too = checked == FP_CHECK_STRONG_TOO};
    writing.ordering = ordering_contents(block_set, writing.strong_too);
    for (uint32_t i = 0; i < block_set->blocks.count; i++) {
        writing.block = &block_set->blocks.at[i];
        fp_select_segments(writing.block, segment_matters, &writing, &writing.segments);
        while (writing.blocks.count < writing.segments.count)
            FP_PUSH(writing.blocks) = i;
    }
    fp_walk(writing.segments.at, writing.segments.count, add_actions, &writing);
    free(writing.segments.at);
    free(writing.blocks.at);
    if (schedule->actions.count >= UINT32_MAX)
        fp_out_of_memory();
    if (block_set->host)
        follow_streams(schedule, writing.ordering & FP_HAS_GLOBAL_STRONG && !block_set->dependent);
}

void fp_schedule_free(struct fp_schedule *schedule)
{
    free(schedule->actions.at);
    free(schedule->predecessor_starts);
    free(schedule->predecessors.at);
}
