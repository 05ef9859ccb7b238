#include "lib/analysis/prefilter/handovers.h"

#include "lib/analysis/prefilter/teams.h"
#include "lib/support/assert.h"
#include "tracefmt/walk.h"

/* Blocks are looked up by index, so the grid must not be much larger than the trace of it. */
enum { SPARE_BLOCKS = 1 << 16, RECORDS_FOR_A_BUCKET = 1 << 18 };

bool fp_may_hand_over(const struct fp_loaded_launch *launch)
{
    const struct fp_trace *trace = launch->run.trace;
    uint64_t blocks = fp_volume(launch->run.launch->grid);
    return (launch->contents & (FP_HAS_GLOBAL_STRONG | FP_HAS_SWAP)) == FP_HAS_GLOBAL_STRONG &&
           launch->contents & FP_HAS_RELEASE && !trace->header.unordered && blocks > 1 &&
           blocks < FP_MIN(trace->launches.at[launch->run.index].records + SPARE_BLOCKS, UINT32_MAX);
}

/* What is to be done for each segment that has a pattern. */
struct plan {
    /* The steps that synchronize, and the risky accesses that are not logged with their whole slot. */
    struct action {
        uint32_t step;
        uint32_t team; /* the lanes that it is done by, or that release it next; 0 for none */
    } * actions;
    uint32_t *first_action; /* for each step, and one more */
    bool *whole_slots;
    uint32_t exits; /* lanes */
};

/* A block that has started and not ended. */
struct open_block {
    const struct fp_segment *next_segment; /* in this stretch */
    uint32_t steps_left, exits;
    bool at_barrier, all_arrived;
    uint32_t arrived[FP_MAX_WARPS];
    struct open_block *next_spare;
    struct fp_block_order *order;
};

struct follower {
    const struct fp_risks *risks;
    struct fp_access_log log;
    struct fp_flag_values flags;
    struct open_block **open; /* by index */
    struct open_block *spare;
    uint32_t blocks_started;
    struct fp_arena blocks;

    const struct fp_loaded_launch *stretch;
    uint8_t *site_risks;
    struct plan *plans;
};

static bool is_fence(const struct fp_site *site)
{
    return site->op == FP_OP_FENCE && site->scope >= FP_SCOPE_GPU;
}

/* Whether all its lanes access one flag. */
static bool is_flag_access(const struct fp_step *step, const struct fp_site *site)
{
    return site->traits & FP_STRONG && site->scope >= FP_SCOPE_GPU && step->space == FP_SPACE_GLOBAL && !step->list &&
           !step->stride && site->size;
}

static bool is_within(uint32_t mask, uint32_t lanes)
{
    return !(mask & ~lanes);
}

/* A packed slot is logged as one range for the block, unless its warps might release it before any barrier. */
static bool *choose_whole_slots(const struct follower *follower, const struct fp_pattern *pattern,
                                struct fp_arena *arena)
{
    const struct fp_loaded_launch *stretch = follower->stretch;
    uint32_t synchronizing = 0;
    for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++)
        if (is_fence(&stretch->sites[step->site]) || is_flag_access(step, &stretch->sites[step->site]))
            synchronizing |= 1U << step->warp;
    bool *whole = fp_arena_zeroed(arena, pattern->slot_count, sizeof *whole);
    for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
        const struct fp_extent *extent = &stretch->digests[pattern->index].extents[step->slot];
        if (step->space == FP_SPACE_GLOBAL && extent->packed && follower->site_risks[extent->site])
            whole[step->slot] |= !(synchronizing >> step->warp & 1) && step->mask == stretch->lanes[step->warp];
    }
    return whole;
}

/* Goes backwards, so that each access can join the team that will release it. */
static struct plan make_plan(const struct follower *follower, const struct fp_pattern *pattern, struct fp_arena *arena)
{
    const struct fp_loaded_launch *stretch = follower->stretch;
    uint32_t count = pattern->step_count, first = count, team = 0;
    struct plan plan = {.actions = fp_arena_take(arena, count, sizeof *plan.actions),
                        .first_action = fp_arena_take(arena, count + 1, sizeof *plan.first_action),
                        .whole_slots = choose_whole_slots(follower, pattern, arena)};
    plan.first_action[count] = count;
    for (uint32_t i = count; i--; plan.first_action[i] = first) {
        const struct fp_step *step = &pattern->steps[i];
        const struct fp_site *site = &stretch->sites[step->site];
        if (i + 1 < count && step[1].warp != step->warp)
            team = 0;
        if (site->op == FP_OP_EXIT)
            plan.exits += fp_lane_count(step->mask);
        if (is_flag_access(step, site) || (is_fence(site) && !(team && is_within(team, step->mask))))
            team = step->mask;
        bool logged = step->space == FP_SPACE_GLOBAL && fp_is_access(step, site) && !plan.whole_slots[step->slot] &&
                      follower->site_risks[stretch->digests[pattern->index].extents[step->slot].site];
        if (is_fence(site) || is_flag_access(step, site))
            plan.actions[--first] = (struct action){i, team};
        else if (logged)
            plan.actions[--first] = (struct action){i, is_within(step->mask, team) ? team : 0};
    }
    return plan;
}

static void log_step(struct follower *follower, const struct fp_segment *segment, const struct fp_step *step,
                     uint32_t epoch, unsigned risk)
{
    const struct fp_site *site = &follower->stretch->sites[step->site];
    struct fp_range bytes[32];
    if (fp_step_is_dense(segment, step, site, bytes)) {
        fp_log_access(&follower->log, bytes[0], epoch, risk);
    } else if (fp_step_is_broadcast(segment, step, site, bytes)) {
        fp_log_access(&follower->log, bytes[0], epoch, risk);
        if (risk & FP_RISK_WRITES)
            fp_log_access(&follower->log, bytes[0], epoch, risk);
    } else {
        fp_lane_bytes(segment, step, site, bytes);
        FP_EACH_LANE (lane, step->mask)
            fp_log_access(&follower->log, bytes[lane], epoch, risk);
    }
}

static void access_flag(struct follower *follower, struct fp_block_order *block, const struct fp_segment *segment,
                        const struct fp_step *step)
{
    const struct fp_site *site = &follower->stretch->sites[step->site];
    struct fp_team *team = &block->teams[step->warp];
    uint64_t address = fp_step_address(segment, step).base;
    struct fp_values values;
    fp_step_values(segment, step, &values);
    bool reads = site->op == FP_OP_LOAD || (site->op == FP_OP_ATOMIC && step->has_result);
    const struct fp_operand *operand = reads ? &values.result : &values.value;
    const uint64_t *value = operand->present && !operand->list ? &operand->base : NULL;
    if (reads) {
        fp_team_read(&follower->log, team, site, fp_read_flag_value(&follower->flags, address, site->size, value));
        return;
    }
    bool computed = site->op != FP_OP_STORE && site->rmw != FP_RMW_EXCH && site->rmw != FP_RMW_CAS;
    /* A read of a value shows one lane's write of it, and a compare-and-swap may have written nothing. */
    if (computed || (value && fp_lane_count(step->mask) == 1 && site->rmw != FP_RMW_CAS))
        fp_write_flag_value(&follower->flags, &follower->log.graph, address, site->size, computed ? NULL : value,
                            fp_team_write(&follower->log, block, team, site));
}

static void act(struct follower *follower, struct fp_block_order *block, const struct fp_segment *segment,
                struct action action)
{
    const struct fp_step *step = &segment->pattern->steps[action.step];
    const struct fp_site *site = &follower->stretch->sites[step->site];
    if (action.team)
        fp_form_team(&follower->log, block, step->warp, action.team);
    if (is_fence(site)) {
        fp_team_fence(&follower->log, block, &block->teams[step->warp], site);
        return;
    }
    unsigned risk = follower->site_risks[fp_digest_of(follower->stretch, segment)->extents[step->slot].site];
    if (risk && fp_is_access(step, site) && !follower->plans[segment->pattern->index].whole_slots[step->slot])
        log_step(follower, segment, step, fp_epoch_for(&follower->log, block, step->warp, step->mask), risk);
    if (is_flag_access(step, site))
        access_flag(follower, block, segment, step);
}

static void log_whole_slots(struct follower *follower, struct fp_block_order *block, const struct fp_segment *segment)
{
    const struct fp_extent *extents = fp_digest_of(follower->stretch, segment)->extents;
    const bool *whole = follower->plans[segment->pattern->index].whole_slots;
    for (uint32_t slot = 0; slot < segment->pattern->slot_count; slot++) {
        unsigned risk = whole[slot] ? follower->site_risks[extents[slot].site] : 0;
        if (!risk || (!(risk & FP_RISK_READONLY) &&
                      fp_slot_is_overwritten(follower->stretch, segment, slot, follower->site_risks, whole)))
            continue;
        uint32_t epoch = fp_epoch_for(&follower->log, block, 0, 0);
        if (fp_slot_is_packed(&extents[slot], segment->bases[slot])) {
            fp_log_access(&follower->log, fp_slot_bytes(&extents[slot], segment->bases[slot]), epoch, risk);
            continue;
        }
        FP_EACH_GLOBAL_ACCESS (step, follower->stretch, segment)
            if (step->slot == slot)
                log_step(follower, segment, step, epoch, risk);
    }
}

/* A barrier that some thread missed counts for nothing here. */
static void begin_segment(struct follower *follower, struct open_block *block)
{
    const struct fp_loaded_launch *stretch = follower->stretch;
    const struct fp_segment *segment = block->next_segment++;
    const struct fp_digest *digest = fp_digest_of(stretch, segment);
    if (block->at_barrier) {
        if (block->all_arrived || memcmp(block->arrived, stretch->lanes, stretch->warps * sizeof(uint32_t)) == 0)
            fp_pass_barrier(&follower->log, block->order);
        memset(block->arrived, 0, stretch->warps * sizeof(uint32_t));
        block->all_arrived = false;
    }
    block->all_arrived |= digest->all_arrive;
    for (unsigned warp = 0; !block->all_arrived && digest->contents & FP_HAS_BARRIER && warp < stretch->warps; warp++)
        block->arrived[warp] |= digest->arriving[warp];
    block->at_barrier = segment->ends_phase;
    block->steps_left = segment->pattern->step_count;
    block->exits += follower->plans[segment->pattern->index].exits;
    log_whole_slots(follower, block->order, segment);
}

/* If a damaged trace has records of a block that has ended, they count as another block's. */
static struct open_block *open_block(struct follower *follower, const struct fp_block *stored)
{
    struct open_block **block = &follower->open[stored->index];
    if (*block)
        return *block;
    size_t size = sizeof(struct fp_block_order) + follower->stretch->warps * sizeof(struct fp_team);
    *block = follower->spare ? follower->spare : fp_arena_zeroed(&follower->blocks, 1, sizeof **block);
    follower->spare = (*block)->next_spare;
    struct fp_block_order *order = (*block)->order ? (*block)->order : fp_arena_take(&follower->blocks, 1, size);
    **block = (struct open_block){.order = memset(order, 0, size)};
    order->number = follower->blocks_started++;
    return *block;
}

static void follow_steps(void *context, size_t index, uint32_t first, uint32_t end)
{
    struct follower *follower = context;
    const struct fp_run *run = &follower->stretch->run;
    const struct fp_segment *segment = &run->segments[index];
    const struct fp_block *stored = &run->blocks[segment->block];
    const struct plan *plan = &follower->plans[segment->pattern->index];
    struct open_block *block = open_block(follower, stored);
    block->next_segment = block->next_segment ? block->next_segment : stored->segments;
    while (block->next_segment <= segment)
        begin_segment(follower, block);
    for (uint32_t i = plan->first_action[first]; i < plan->first_action[end]; i++)
        act(follower, block->order, segment, plan->actions[i]);
    FP_ASSERT(block->steps_left >= end - first);
    block->steps_left -= end - first;
    if (!block->steps_left && block->exits >= fp_volume(run->launch->block) &&
        segment == &stored->segments[stored->segment_count - 1]) {
        fp_block_order_end(&follower->log, block->order);
        block->next_spare = follower->spare;
        follower->spare = block;
        follower->open[stored->index] = NULL;
    }
}

static void follow_stretch(void *context, const struct fp_loaded_launch *stretch)
{
    struct follower *follower = context;
    const struct fp_run *run = &stretch->run;
    struct fp_arena arena = {0};
    follower->stretch = stretch;
    follower->site_risks = fp_risks_in(follower->risks, stretch);
    follower->plans = fp_arena_take(&arena, run->pattern_count, sizeof *follower->plans);
    for (size_t i = 0; i < run->pattern_count; i++)
        follower->plans[i] = make_plan(follower, run->patterns[i], &arena);
    const struct fp_segment **segments = fp_arena_take(&arena, run->segment_count, sizeof(const struct fp_segment *));
    for (size_t i = 0; i < run->segment_count; i++)
        segments[i] = &run->segments[i];
    fp_walk(segments, run->segment_count, follow_steps, follower);
    /* The walk passes over segments with no steps, which may still end a phase. */
    for (const struct fp_block *stored = run->blocks; stored < run->blocks + run->block_count; stored++) {
        struct open_block *block = follower->open[stored->index];
        if (!block)
            continue;
        block->next_segment = block->next_segment ? block->next_segment : stored->segments;
        while (block->next_segment < stored->segments + stored->segment_count)
            begin_segment(follower, block);
        block->next_segment = NULL;
    }
    free(follower->site_risks);
    fp_arena_free(&arena);
}

void fp_follow_handovers(struct fp_launch_source *source, const struct fp_risks *risks, struct fp_wordset *suspects,
                         struct fp_wordset *candidates)
{
    const struct fp_run *run = &source->launch->run;
    uint64_t blocks = fp_volume(run->launch->grid), records = run->trace->launches.at[run->index].records;
    struct follower *follower = FP_NEW(follower, 1);
    follower->risks = risks;
    follower->log.bucket_count = 1;
    while (follower->log.bucket_count < FP_MIN(records / RECORDS_FOR_A_BUCKET, FP_LOG_BUCKETS))
        follower->log.bucket_count *= 2;
    FP_NEW(follower->open, blocks);
    fp_each_stretch(source, follow_stretch, follower);
    for (uint64_t i = 0; i < blocks; i++)
        if (follower->open[i])
            fp_block_order_end(&follower->log, follower->open[i]->order);
    free(follower->open);
    fp_arena_free(&follower->blocks);
    fp_flag_values_free(&follower->flags);
    fp_sweep_log(&follower->log, suspects, candidates);
    free(follower);
}
