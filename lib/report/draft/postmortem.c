#include "lib/report/draft/postmortem.h"

#include "lib/report/draft/mbarriers.h"
#include "lib/report/draft/spins.h"
#include "lib/report/draft/warp.h"
#include "lib/report/fold.h"

/* Explaining a spin takes a pass over the launch. */
enum { EXAMPLES_SHOWN = 4, MOST_SPINS_EXPLAINED = 4 };

/* Threads that stopped in the same way at one site. A spin's addresses and a barrier's numbers may differ. */
struct group {
    uint32_t site;
    enum fp_thread_state state;
    uint64_t warps, threads, last_warp;
    struct fp_stopped_warp examples[EXAMPLES_SHOWN];
    /* Its first thread. */
    const struct fp_block *block;
    struct fp_stopped_lane lane;
};

/* Accesses by one site that lie outside every allocation. */
struct stray {
    uint64_t count, address;
    struct fp_access access;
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

static struct fp_stopped_warp describe_warp(const struct fp_run *run, const struct fp_block *block, unsigned warp,
                                            const struct fp_stopped_lane *lane)
{
    struct fp_stopped_warp described = {.warp = warp};
    fp_coordinates(run->launch->grid, block->index, described.block);
    if (lane->state == FP_SPINNING) {
        described.space = lane->space;
        described.address = lane->address;
    } else if (lane->state == FP_AT_BARRIER && run->trace->sites.at[lane->site].op == FP_OP_BARRIER) {
        described.at_block_barrier = true;
        described.barrier = lane->barrier;
    }
    return described;
}

static void join_group(struct autopsy *autopsy, const struct fp_block *block, unsigned warp,
                       const struct fp_stopped_lane *lane)
{
    struct group *group = FP_ITEM_FOR(autopsy->groups, &autopsy->group_numbers, lane->site, lane->state,
                                      {.site = lane->site, .state = lane->state, .block = block, .lane = *lane});
    group->threads++;
    if (group->last_warp == autopsy->started)
        return;
    group->last_warp = autopsy->started;
    if (group->warps < EXAMPLES_SHOWN)
        group->examples[group->warps] = describe_warp(autopsy->run, block, warp, lane);
    group->warps++;
}

static void examine_warp(struct autopsy *autopsy, const struct fp_block *block, unsigned warp,
                         const struct fp_stopped_lane lanes[32])
{
    for (struct fp_warp_cursor cursor = fp_warp_start(autopsy->run, block, warp);
         autopsy->live->any && fp_warp_next(&cursor);)
        if (cursor.step->space == FP_SPACE_GLOBAL && !fp_warp_at_second_half(&cursor))
            check_bounds(autopsy, &cursor, block->index);
    uint32_t started = 0, exited = 0, rank;
    for (unsigned lane = 0; lane < 32; lane++) {
        started |= (uint32_t)lanes[lane].started << lane;
        exited |= (uint32_t)lanes[lane].exited << lane;
    }
    autopsy->started += started != 0;
    if (exited == fp_warp_lanes(autopsy->run->launch, warp))
        autopsy->finished++;
    else
        *fp_map_slot(&autopsy->unfinished_clusters, fp_cluster_of(autopsy->run->launch, block->index, &rank), 0) = 1;
    FP_EACH_LANE (lane, started & ~exited)
        join_group(autopsy, block, warp, &lanes[lane]);
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    if (a->warps != b->warps)
        return FP_COMPARE(b->warps, a->warps);
    return a->site != b->site ? FP_COMPARE(a->site, b->site) : FP_COMPARE(a->state, b->state);
}

/* Threads at a barrier come last: they wait for some of the others. */
static int order_by_blame(const void *left, const void *right)
{
    const struct fp_stopped_threads *a = left, *b = right;
    FP_ORDER_BY(FP_COMPARE(!a->cause, !b->cause));
    return FP_COMPARE(a->state == FP_AT_BARRIER, b->state == FP_AT_BARRIER);
}

/* Whatever else a launch that died of a stray access was doing, it was not stuck. One wait is blamed on the mbarriers.
 */
static void add_groups(struct autopsy *autopsy, struct fp_postmortem *postmortem)
{
    struct fp_store *store = autopsy->drafting->store;
    bool crashed = postmortem->error && autopsy->strays.count;
    unsigned spins_left = crashed ? 0 : MOST_SPINS_EXPLAINED, waits_left = !crashed;
    struct fp_stopped_threads *item = FP_LIST_NEW(store, postmortem->unfinished, autopsy->groups.count);
    FP_EACH (group, autopsy->groups) {
        *item = (struct fp_stopped_threads){group->state, fp_draft_instruction(autopsy->drafting, group->site),
                                            group->warps, .threads = group->threads};
        FP_LIST_NEW(store, item->examples, FP_MIN(group->warps, EXAMPLES_SHOWN));
        memcpy(item->examples.at, group->examples, item->examples.count * sizeof *group->examples);
        if (group->state == FP_SPINNING && spins_left) {
            fp_explain_spin(autopsy->drafting, autopsy->run, autopsy->live, group->block, &group->lane, item);
            spins_left--;
        } else if (group->state == FP_AT_MBARRIER && waits_left) {
            fp_explain_mbarrier_wait(store, postmortem, item);
            waits_left--;
        }
        item++;
    }
    FP_SORT_STABLY(postmortem->unfinished, order_by_blame);
}

static uint64_t awaited_mbarrier(const struct autopsy *autopsy)
{
    FP_EACH (group, autopsy->groups)
        if (group->state == FP_AT_MBARRIER)
            return group->lane.address;
    return UINT64_MAX;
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
    struct fp_stopped_block *stopped = fp_alloc(1, sizeof *stopped);
    for (const struct fp_block *block = run->blocks; block < run->blocks + run->block_count; block++) {
        fp_find_stopped_threads(drafting, run, block, stopped);
        for (unsigned warp = 0; warp < warps; warp++)
            examine_warp(&autopsy, block, warp, &stopped->lanes[32 * warp]);
    }
    free(stopped);
    FP_SORT(autopsy.groups, compare_groups);

    const struct fp_launch_end *end = run->trace->launches.at[run->index].end;
    struct fp_postmortem postmortem = {.launch = run->index,
                                       .kernel = fp_draft_kernel_of(drafting, run->index),
                                       .error = fp_store_text(drafting->store, end ? end->error : NULL),
                                       .warps = (double)fp_volume(run->launch->grid) * warps,
                                       .started = autopsy.started,
                                       .finished = autopsy.finished};
    add_strays(&autopsy, &postmortem);
    fp_draft_mbarriers(drafting, run, &autopsy.unfinished_clusters, awaited_mbarrier(&autopsy), &postmortem);
    add_groups(&autopsy, &postmortem);
    FP_PUSH(drafting->draft->postmortems) = postmortem;
    fp_map_free(&autopsy.unfinished_clusters);
    free(autopsy.strays.at);
    fp_map_free(&autopsy.stray_numbers);
    free(autopsy.groups.at);
    fp_map_free(&autopsy.group_numbers);
}
