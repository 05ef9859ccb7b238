/* Puts records in order by the added barriers that they have passed, and finds barriers that would hang. */
#include "lib/analysis/repair/edited.h"
#include "lib/support/sort.h"
#include "tracefmt/polling.h"

/* Whether its thread may have stood there until another's signal. */
static bool record_waits(const struct fp_edited *edited, const struct fp_excerpt_record *record)
{
    const struct fp_site *site = &edited->sites.at[record->site];
    if (!record->step || !record->step->turn)
        return false;
    if (fp_is_strong_read(site))
        return site->polls || (site->rmw <= FP_RMW_EXCH && !edited->excerpt->sites.at[record->site].races);
    return site->op == FP_OP_MBARRIER_WAIT || site->op == FP_OP_CLUSTER_WAIT || site->op == FP_OP_BARRIER;
}

/* The barriers that a record has passed, of the widest kind, of the two widest, or of all three. */
enum level { WIDE, BLOCK, WARP };

/* What sorts records at one level, among those that are alike at the wider ones. */
static uint64_t key_at(const struct fp_excerpt_record *record, enum level level)
{
    return level == WIDE    ? record->wide_barriers
           : level == BLOCK ? (uint64_t)record->phase << 32 | record->block_barriers
                            : (uint64_t)record->warp << 32 | record->warp_barriers;
}

static bool is_barrier_between(const struct fp_excerpt_record *a, const struct fp_excerpt_record *b, enum level level)
{
    for (enum level wider = WIDE; wider <= level; wider++)
        if (key_at(a, wider) != key_at(b, wider))
            return true;
    return false;
}

/* The values of `order` are indexes of records. Those that have passed the same barriers keep their order. */
static void sort_by_barriers(const struct fp_edited *edited, struct fp_keyed *order, size_t count)
{
    for (int level = WARP; level >= WIDE; level--) {
        for (size_t i = 0; i < count; i++)
            order[i].key = key_at(&edited->records.at[order[i].value], level);
        fp_sort_keyed(order, count);
    }
}

/* A thread that waits, before a barrier, for a signal that is sent after the barrier would wait for ever. Any signal
 * that came before a wait is taken to be one that it waited for. The records are sorted. */
static bool may_hang(const struct fp_edited *edited, const struct fp_keyed *order, size_t count, enum level level)
{
    uint64_t first_signal = UINT64_MAX, first_after_barrier = UINT64_MAX;
    const struct fp_excerpt_record *next = NULL;
    for (size_t i = count; i--;) {
        const struct fp_excerpt_record *record = &edited->records.at[order[i].value];
        if (next && is_barrier_between(record, next, level)) {
            bool other_warp = level == WARP && record->warp != next->warp;
            first_after_barrier = first_signal = other_warp ? UINT64_MAX : first_signal;
        }
        if (record->sequence > first_after_barrier && record_waits(edited, record))
            return true;
        if (record->sequence < first_signal && fp_record_signals(edited, record))
            first_signal = record->sequence;
        next = record;
    }
    return false;
}

bool fp_order_by_barriers(struct fp_edited *edited)
{
    size_t count = edited->records.count;
    struct fp_keyed *order = fp_resize(NULL, count, sizeof *order);
    struct fp_excerpt_record *records = fp_resize(NULL, count, sizeof *records);
    bool hangs = false, has_wide = false;
    for (size_t i = 0; i < count; i++)
        order[i].value = i;
    FP_EACH (block, edited->blocks) {
        sort_by_barriers(edited, order + block->first, block->end - block->first);
        for (enum level level = BLOCK; level <= WARP; level++)
            hangs |= may_hang(edited, order + block->first, block->end - block->first, level);
    }
    for (size_t i = 0; i < count; i++) {
        records[i] = edited->records.at[order[i].value];
        has_wide |= records[i].wide_barriers != 0;
    }
    for (const struct fp_excerpt_block *first = edited->blocks.at, *last = first;
         has_wide && first < edited->blocks.at + edited->blocks.count; first = ++last) {
        while (last + 1 < edited->blocks.at + edited->blocks.count && last[1].run == first->run)
            last++;
        sort_by_barriers(edited, order + first->first, last->end - first->first);
        hangs |= may_hang(edited, order + first->first, last->end - first->first, WIDE);
    }
    free(order);
    free(edited->records.at);
    edited->records = (fp_excerpt_records){records, count, count};
    return !hangs;
}
