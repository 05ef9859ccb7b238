#include "lib/report/draft/stopped.h"

#include "lib/report/draft/warp.h"
#include "tracefmt/barrier.h"
#include "tracefmt/polling.h"

/* How far past a thread's last instruction to look for the wait that it is stuck in. */
enum { SITES_SEARCHED = 16 };

/* What the pass over a warp keeps of one lane, beside its result. */
struct history {
    uint64_t barriers; /* of the whole block, that it has reached */
    bool at_whole_barrier;
    /* Its latest strong read, if it has done no more than fence and read since. */
    const struct fp_site *read;
    uint32_t read_site;
    bool polling;
};

struct search {
    struct fp_drafting *drafting;
    struct fp_stopped_lane *lanes;
    struct history histories[FP_MAX_BLOCK_THREADS];
    struct fp_map wait_after; /* from a call path and a warp to 1 + the mbarrier wait that has followed it */
    bool has_mbarrier;
};

/* An unrolled loop has several sites for one path. */
static uint64_t call_path(const struct search *search, uint32_t site)
{
    return (uintptr_t)fp_call_path_of(&search->drafting->paths, site);
}

static void follow_read(struct fp_stopped_lane *lane, struct history *history, const struct fp_warp_cursor *cursor,
                        const struct fp_record *record, unsigned index)
{
    if (record->values.result.present)
        lane->seen = fp_operand_at(&record->values.result, record->mask, index);
    if (fp_warp_at_second_half(cursor))
        return;
    uint64_t address = fp_operand_at(&record->address, record->mask, index);
    history->polling = fp_is_poll(cursor->site, lane->address == address ? history->read : NULL);
    history->read = cursor->site;
    history->read_site = record->site;
    lane->address = address;
    lane->space = record->space;
}

static void follow_barrier(struct fp_stopped_lane *lane, struct history *history, enum fp_op op,
                           const struct fp_record *record, unsigned index)
{
    struct fp_barrier barrier = fp_barrier_of(op, &record->values, record->mask, index);
    lane->barrier = barrier.id;
    history->at_whole_barrier = !barrier.of_warp && !barrier.threads;
    history->barriers += history->at_whole_barrier;
    if (!barrier.of_warp || barrier.members & ~record->mask)
        lane->state = FP_AT_BARRIER;
}

static void follow_step(struct search *search, const struct fp_warp_cursor *cursor)
{
    const struct fp_site *site = cursor->site;
    struct fp_record record;
    fp_step_record(cursor->run, cursor->segment, cursor->step, &record);
    search->has_mbarrier |= site->op == FP_OP_MBARRIER_INIT;
    FP_EACH_LANE (index, record.mask) {
        struct fp_stopped_lane *lane = &search->lanes[cursor->warp * 32 + index];
        struct history *history = &search->histories[cursor->warp * 32 + index];
        if (site->op == FP_OP_MBARRIER_WAIT && lane->started) {
            *fp_map_slot(&search->wait_after, call_path(search, lane->site), cursor->warp) = record.site + 1;
            lane->address = fp_operand_at(&record.address, record.mask, index);
        }
        lane->started = true;
        lane->exited = site->op == FP_OP_EXIT;
        lane->site = record.site;
        lane->state = site->op == FP_OP_CLUSTER_ARRIVE ? FP_AT_BARRIER : FP_RUNNING;
        history->at_whole_barrier = false;
        if (site->op == FP_OP_BARRIER || site->op == FP_OP_WARP_SYNC)
            follow_barrier(lane, history, site->op, &record, index);
        if (fp_is_strong_read(site))
            follow_read(lane, history, cursor, &record, index);
        else if (site->op != FP_OP_FENCE && site->op != FP_OP_WARP_COLLECTIVE)
            *history = (struct history){history->barriers, .at_whole_barrier = history->at_whole_barrier};
    }
}

/* A wait on an mbarrier is recorded only when it succeeds, so a thread that is stuck in one shows the instruction
 * before it. This gives 1 + the wait that followed that line before, or else the next in the code, or else 0. */
static uint32_t wait_after(struct search *search, unsigned warp, uint32_t last)
{
    const struct fp_trace *trace = search->drafting->trace;
    uint32_t found = fp_map_get(&search->wait_after, call_path(search, last), warp);
    for (uint32_t next = last + 1; !found && next < FP_MIN(trace->sites.count, last + 1 + SITES_SEARCHED); next++) {
        const struct fp_site *site = &trace->sites.at[next];
        if (strcmp(site->function, trace->sites.at[last].function) != 0 || site->op == FP_OP_BARRIER)
            break;
        found = site->op == FP_OP_MBARRIER_WAIT ? next + 1 : 0;
    }
    return found;
}

/* A block barrier is recorded before it is passed. It was passed if every thread that has not exited reached it. */
static void settle_states(struct search *search, size_t threads)
{
    uint64_t passed = UINT64_MAX;
    for (size_t i = 0; i < threads; i++)
        passed = search->lanes[i].exited ? passed : FP_MIN(passed, search->histories[i].barriers);
    for (size_t i = 0; i < threads; i++) {
        struct fp_stopped_lane *lane = &search->lanes[i];
        const struct history *history = &search->histories[i];
        if (history->at_whole_barrier && history->barriers <= passed)
            lane->state = FP_RUNNING;
        if (!lane->started || lane->exited || lane->state != FP_RUNNING)
            continue;
        uint32_t wait =
            !history->polling && search->has_mbarrier ? wait_after(search, (unsigned)i / 32, lane->site) : 0;
        if (history->polling || wait) {
            lane->state = wait ? FP_AT_MBARRIER : FP_SPINNING;
            lane->site = wait ? wait - 1 : history->read_site;
        }
    }
}

void fp_find_stopped_threads(struct fp_drafting *drafting, const struct fp_run *run, const struct fp_block *block,
                             struct fp_stopped_block *stopped)
{
    size_t threads = fp_volume(run->launch->block), warps = (threads + 31) / 32;
    struct search search;
    search.drafting = drafting;
    search.lanes = memset(stopped->lanes, 0, 32 * warps * sizeof *stopped->lanes);
    memset(search.histories, 0, 32 * warps * sizeof *search.histories);
    search.wait_after = (struct fp_map){0};
    search.has_mbarrier = false;
    for (unsigned warp = 0; warp < warps; warp++)
        for (struct fp_warp_cursor cursor = fp_warp_start(run, block, warp); fp_warp_next(&cursor);)
            follow_step(&search, &cursor);
    settle_states(&search, threads);
    fp_map_free(&search.wait_after);
}
