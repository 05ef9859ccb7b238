#include "lib/report/draft/postmortem.h"

#include "lib/report/draft/mbarriers.h"
#include "lib/report/draft/warp.h"

enum { EXAMPLES_SHOWN = 4, NO_SITE = -1 };

/* Threads that stopped in the same way at one site. A spin's addresses and a barrier's numbers may differ. */
struct group {
    uint32_t site;
    enum fp_thread_state state;
    uint64_t warps, threads, last_warp;
    struct fp_stopped_warp examples[EXAMPLES_SHOWN];
};

/* Accesses by one site that lie outside every allocation. */
struct stray {
    uint64_t count, address;
    struct fp_access access;
};

struct lane {
    int64_t site;
    const struct fp_segment *segment;
    const struct fp_step *step;
    /* Its latest strong read, if it has done no more than fence and read since. */
    uint64_t poll_address, polls;
    uint32_t poll_site;
    enum fp_space poll_space;
};

struct autopsy {
    struct fp_drafting *drafting;
    const struct fp_run *run;
    const struct fp_allocations *live;
    const struct fp_alloc *recent; /* most accesses fall in the same allocation as the one before */
    FP_VEC(struct group) groups;
    struct fp_map group_numbers;
    FP_VEC(struct stray) strays;
    struct fp_map stray_numbers;
    uint64_t started, finished;
    struct fp_map unfinished_clusters;
};

static bool allocated(struct autopsy *autopsy, uint64_t address, uint64_t size)
{
    if (!autopsy->recent || address - autopsy->recent->address >= autopsy->recent->size)
        autopsy->recent = fp_allocation_at(autopsy->live, address);
    return autopsy->recent && size <= autopsy->recent->size - (address - autopsy->recent->address);
}

static void check_bounds(struct autopsy *autopsy, const struct fp_warp_cursor *cursor, uint64_t block)
{
    struct fp_record record;
    fp_step_record(autopsy->run, cursor->segment, cursor->step, &record);
    FP_EACH_LANE (lane, record.mask) {
        uint64_t address = fp_operand_at(&record.address, record.mask, lane);
        uint64_t size = cursor->site->traits & FP_RANGED ? fp_operand_at(&record.values.value, record.mask, lane)
                                                         : cursor->site->size;
        if (allocated(autopsy, address, size))
            continue;
        uint32_t *number = fp_map_slot(&autopsy->stray_numbers, record.site, 0);
        if (!*number) {
            struct fp_access access = {record.site,
                                       record.launch,
                                       block,
                                       cursor->position,
                                       .thread = (uint16_t)(cursor->warp * 32 + lane),
                                       .writes = cursor->site->traits & FP_WRITES};
            FP_PUSH(autopsy->strays) = (struct stray){0, address, access};
            *number = (uint32_t)autopsy->strays.count;
        }
        autopsy->strays.at[*number - 1].count++;
    }
}

static void follow_lanes(struct lane lanes[32], const struct fp_warp_cursor *cursor)
{
    const struct fp_site *site = cursor->site;
    const struct fp_step *step = cursor->step;
    bool strong_read = site->traits & FP_STRONG && site->traits & FP_READS && site->op != FP_OP_REDUCE;
    struct fp_operand addresses = fp_step_address(cursor->segment, step);
    FP_EACH_LANE (index, step->mask) {
        struct lane *lane = &lanes[index];
        lane->site = site->op == FP_OP_EXIT ? NO_SITE : (int64_t)step->site;
        lane->segment = cursor->segment;
        lane->step = step;
        if (!strong_read) {
            lane->polls = site->op == FP_OP_FENCE || site->op == FP_OP_WARP_COLLECTIVE ? lane->polls : 0;
        } else if (!fp_warp_at_second_half(cursor)) {
            uint64_t address = fp_operand_at(&addresses, step->mask, index);
            lane->polls = lane->poll_address == address ? lane->polls + 1 : 1;
            lane->poll_site = step->site;
            lane->poll_address = address;
            lane->poll_space = step->space;
        }
    }
}

static enum fp_thread_state state_of(const struct fp_trace *trace, const struct lane *lane)
{
    enum fp_op op = trace->sites.at[lane->site].op;
    if (op == FP_OP_BARRIER || op == FP_OP_WARP_SYNC || op == FP_OP_CLUSTER_ARRIVE)
        return FP_AT_BARRIER;
    return lane->polls > 2 || (lane->polls && trace->sites.at[lane->poll_site].polls) ? FP_SPINNING : FP_RUNNING;
}

static struct fp_stopped_warp describe_warp(const struct fp_run *run, const struct lane *lane,
                                            enum fp_thread_state state, const struct fp_access *who)
{
    struct fp_stopped_warp warp = {.warp = who->thread / 32U};
    fp_coordinates(run->launch->grid, who->block, warp.block);
    if (state == FP_SPINNING) {
        warp.space = lane->poll_space;
        warp.address = lane->poll_address;
    } else if (run->trace->sites.at[lane->site].op == FP_OP_BARRIER) {
        struct fp_values values;
        fp_step_values(lane->segment, lane->step, &values);
        warp.at_block_barrier = true;
        warp.barrier = (uint32_t)fp_operand_at(&values.value, lane->step->mask, who->thread % 32);
    }
    return warp;
}

static void join_group(struct autopsy *autopsy, const struct lane *lane, const struct fp_access *who)
{
    enum fp_thread_state state = state_of(autopsy->run->trace, lane);
    uint32_t site = state == FP_SPINNING ? lane->poll_site : (uint32_t)lane->site;
    struct group *group =
        FP_ITEM_FOR(autopsy->groups, &autopsy->group_numbers, site, state, {.site = site, .state = state});
    group->threads++;
    if (group->last_warp == autopsy->started)
        return;
    group->last_warp = autopsy->started;
    if (group->warps < EXAMPLES_SHOWN)
        group->examples[group->warps] = describe_warp(autopsy->run, lane, state, who);
    group->warps++;
}

static void examine_warp(struct autopsy *autopsy, const struct fp_block *block, unsigned warp)
{
    struct lane lanes[32];
    for (unsigned i = 0; i < 32; i++)
        lanes[i] = (struct lane){.site = NO_SITE};
    uint32_t seen = 0, exited = 0;
    for (struct fp_warp_cursor cursor = fp_warp_start(autopsy->run, block, warp); fp_warp_next(&cursor);) {
        seen |= cursor.step->mask;
        exited |= cursor.site->op == FP_OP_EXIT ? cursor.step->mask : 0;
        follow_lanes(lanes, &cursor);
        if (cursor.step->space == FP_SPACE_GLOBAL && autopsy->live->any && !fp_warp_at_second_half(&cursor))
            check_bounds(autopsy, &cursor, block->index);
    }
    autopsy->started += seen != 0;
    uint32_t rank;
    if (exited == fp_warp_lanes(autopsy->run->launch, warp))
        autopsy->finished++;
    else
        *fp_map_slot(&autopsy->unfinished_clusters, fp_cluster_of(autopsy->run->launch, block->index, &rank), 0) = 1;
    FP_EACH_LANE (lane, seen)
        if (lanes[lane].site != NO_SITE)
            join_group(autopsy, &lanes[lane],
                       &(struct fp_access){.block = block->index, .thread = (uint16_t)(warp * 32 + lane)});
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    if (a->warps != b->warps)
        return FP_COMPARE(b->warps, a->warps);
    return a->site != b->site ? FP_COMPARE(a->site, b->site) : FP_COMPARE(a->state, b->state);
}

static void add_groups(struct autopsy *autopsy, struct fp_postmortem *postmortem)
{
    struct fp_store *store = autopsy->drafting->store;
    FP_SORT(autopsy->groups, compare_groups);
    struct fp_stopped_threads *item = FP_LIST_NEW(store, postmortem->unfinished, autopsy->groups.count);
    FP_EACH (group, autopsy->groups) {
        *item = (struct fp_stopped_threads){group->state, fp_draft_instruction(autopsy->drafting, group->site),
                                            group->warps, .threads = group->threads};
        FP_LIST_NEW(store, item->examples, FP_MIN(group->warps, EXAMPLES_SHOWN));
        memcpy(item->examples.at, group->examples, item->examples.count * sizeof *group->examples);
        item++;
    }
}

static void add_strays(const struct autopsy *autopsy, struct fp_postmortem *postmortem)
{
    struct fp_stray_accesses *item = FP_LIST_NEW(autopsy->drafting->store, postmortem->strays, autopsy->strays.count);
    FP_EACH (stray, autopsy->strays)
        *item++ = (struct fp_stray_accesses){fp_draft_execution(autopsy->drafting, &stray->access), stray->address,
                                             stray->count};
}

void fp_draft_postmortem(struct fp_drafting *drafting, const struct fp_run *run, const struct fp_allocations *live)
{
    struct autopsy autopsy = {.drafting = drafting, .run = run, .live = live};
    unsigned warps = (unsigned)(fp_volume(run->launch->block) + 31) / 32;
    for (size_t block = 0; block < run->block_count; block++)
        for (unsigned warp = 0; warp < warps; warp++)
            examine_warp(&autopsy, &run->blocks[block], warp);

    const struct fp_launch_end *end = run->trace->launches.at[run->index].end;
    struct fp_postmortem postmortem = {.launch = run->index,
                                       .kernel = fp_draft_kernel_of(drafting, run->index),
                                       .error = fp_store_text(drafting->store, end ? end->error : NULL),
                                       .warps = (double)fp_volume(run->launch->grid) * warps,
                                       .started = autopsy.started,
                                       .finished = autopsy.finished};
    add_groups(&autopsy, &postmortem);
    add_strays(&autopsy, &postmortem);
    fp_draft_mbarriers(drafting, run, &autopsy.unfinished_clusters, &postmortem);
    FP_PUSH(drafting->draft->postmortems) = postmortem;
    fp_map_free(&autopsy.unfinished_clusters);
    free(autopsy.strays.at);
    fp_map_free(&autopsy.stray_numbers);
    free(autopsy.groups.at);
    fp_map_free(&autopsy.group_numbers);
}
