#include "lib/report/draft/spins.h"

#include "lib/report/draft/warp.h"
#include "lib/text/safe.h"
#include "tracefmt/polling.h"

#include <inttypes.h>

struct last_write {
    const struct fp_block *block; /* NULL if there was none */
    struct fp_access access;
    uint64_t sequence, value;
    bool has_value;
};

/* What an atomic's first record says that it will do. */
struct attempt {
    uint64_t value, expected;
};

/* A compare-and-swap that fails changes nothing, and neither does an exchange that finds the lock taken. */
static bool changes_memory(const struct fp_site *site, struct attempt attempt, uint64_t result)
{
    if (site->rmw == FP_RMW_CAS)
        return result == attempt.expected && result != attempt.value;
    return site->rmw == FP_RMW_EXCH ? result != attempt.value : site->rmw != FP_RMW_ADD || attempt.value;
}

static void search_warp(const struct fp_run *run, const struct fp_block *block, unsigned warp,
                        const struct fp_stopped_lane *spinner, struct last_write *last)
{
    struct attempt attempts[32] = {{0}};
    uint64_t sequence = 0;
    for (struct fp_warp_cursor cursor = fp_warp_start(run, block, warp); fp_warp_next(&cursor);) {
        const struct fp_site *site = cursor.site;
        sequence = cursor.step->turn ? cursor.segment->turns[cursor.step->values].sequence : sequence;
        if (!(site->traits & FP_WRITES) || cursor.step->space != spinner->space)
            continue;
        struct fp_record record;
        fp_step_record(run, cursor.segment, cursor.step, &record);
        const struct fp_values *values = &record.values;
        FP_EACH_LANE (lane, record.mask) {
            if (fp_operand_at(&record.address, record.mask, lane) != spinner->address)
                continue;
            if (!fp_warp_at_second_half(&cursor))
                attempts[lane] = (struct attempt){fp_operand_at(&values->value, record.mask, lane),
                                                  fp_operand_at(&values->value2, record.mask, lane)};
            bool wrote = site->op != FP_OP_ATOMIC ||
                         (fp_warp_at_second_half(&cursor) &&
                          changes_memory(site, attempts[lane], fp_operand_at(&values->result, record.mask, lane)));
            if (!wrote || (last->block && sequence < last->sequence))
                continue;
            struct fp_access access = {
                record.site,   run->index, block->index, cursor.position, .thread = (uint16_t)(warp * 32 + lane),
                .writes = true};
            bool sets = fp_may_take_lock(site) || (site->op == FP_OP_STORE && values->value.present);
            *last = (struct last_write){block, access, sequence, attempts[lane].value, sets};
        }
    }
}

static struct last_write find_last_write(const struct fp_run *run, const struct fp_block *own,
                                         const struct fp_stopped_lane *spinner)
{
    struct last_write last = {0};
    uint32_t rank;
    uint64_t cluster = fp_cluster_of(run->launch, own->index, &rank);
    for (const struct fp_block *block = run->blocks; block < run->blocks + run->block_count; block++) {
        if (spinner->space != FP_SPACE_GLOBAL && fp_cluster_of(run->launch, block->index, &rank) != cluster)
            continue;
        for (unsigned warp = 0; warp * 32ULL < fp_volume(run->launch->block); warp++)
            search_warp(run, block, warp, spinner, &last);
    }
    return last;
}

static void put_variable(FILE *out, const struct fp_allocations *live, const struct fp_stopped_lane *spinner)
{
    const struct fp_alloc *found = spinner->space == FP_SPACE_GLOBAL ? fp_allocation_at(live, spinner->address) : NULL;
    uint64_t offset = found ? spinner->address - found->address : 0;
    if (!found || !found->name) {
        fprintf(out, "at %s address 0x%" PRIx64, fp_space_word(spinner->space), spinner->address);
        if (found)
            fprintf(out, " (byte %" PRIu64 " of an allocation of %" PRIu64 ")", offset, found->size);
        return;
    }
    char *name = fp_demangle(found->name);
    fprintf(out, offset ? "'%s' (at byte %" PRIu64 ")" : "'%s'", name, offset);
    free(name);
}

static void put_thread(FILE *out, const struct fp_execution *access)
{
    fprintf(out, "block (%u,%u,%u) thread (%u,%u,%u)", access->block[0], access->block[1], access->block[2],
            access->thread[0], access->thread[1], access->thread[2]);
}

static void put_holder(FILE *out, struct fp_drafting *drafting, const struct fp_run *run, const struct last_write *last,
                       const struct fp_execution *holder)
{
    static const char *const states[FP_THREAD_STATES] = {
        [FP_AT_BARRIER] = "waits at the barrier at",
        [FP_SPINNING] = "is itself spinning at",
        [FP_RUNNING] = "was last seen at",
        [FP_AT_MBARRIER] = "waits for an mbarrier at",
    };
    struct fp_stopped_block *stopped = fp_alloc(1, sizeof *stopped);
    fp_find_stopped_threads(drafting, run, last->block, stopped);
    const struct fp_stopped_lane *lane = &stopped->lanes[last->access.thread];
    char *taken = fp_short_place_and_caller(holder->instruction),
         *now = fp_short_place_and_caller(fp_draft_instruction(drafting, lane->site));
    fputs(" is held by ", out);
    put_thread(out, holder);
    if (lane->exited)
        fprintf(out, ", which took it at %s and exited at %s without releasing it", taken, now);
    else
        fprintf(out, ", which took it at %s and %s %s", taken, states[lane->state], now);
    free(now);
    free(taken);
    free(stopped);
}

void fp_explain_spin(struct fp_drafting *drafting, const struct fp_run *run, const struct fp_allocations *live,
                     const struct fp_block *block, const struct fp_stopped_lane *spinner,
                     struct fp_stopped_threads *group)
{
    struct last_write last = find_last_write(run, block, spinner);
    if (last.block) {
        struct fp_execution writer = fp_draft_execution(drafting, &last.access);
        group->writer = fp_arena_copy(&drafting->store->arena, &writer, sizeof writer);
    }
    if (run->trace->header.unordered || (last.has_value && last.value != spinner->seen))
        return;
    bool taken = last.block && fp_may_take_lock(&group->writer->instruction->site) && last.value;
    bool is_lock = taken || fp_may_take_lock(&group->instruction->site);
    struct fp_builder cause;
    FILE *out = fp_builder_open(&cause);
    fputs(is_lock ? "The lock " : "The flag ", out);
    put_variable(out, live, spinner);
    if (taken) {
        put_holder(out, drafting, run, &last, group->writer);
    } else if (last.block) {
        char *place = fp_short_place_and_caller(group->writer->instruction);
        fprintf(out, " stays at %" PRIu64 ": it was last written at %s, by ", spinner->seen, place);
        put_thread(out, group->writer);
        free(place);
    } else {
        fprintf(out, " has been %" PRIu64 " since before the launch: %s", spinner->seen,
                is_lock ? "it was never initialized, or an earlier launch left it taken"
                        : "no thread that ran has written it");
    }
    fputc('.', out);
    group->cause = fp_store_unique_text(drafting->store, fp_builder_close(&cause));
    free(cause.text);
}
