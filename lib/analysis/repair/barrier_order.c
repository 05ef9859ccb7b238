/* Puts records in order by the added barriers that they have passed, and finds barriers that would hang. */
#include "lib/analysis/repair/edited.h"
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

static int compare_counts(const struct fp_excerpt_record *a, const struct fp_excerpt_record *b, enum level level)
{
    const uint32_t counts[2][5] = {{a->wide_barriers, a->phase, a->block_barriers, a->warp, a->warp_barriers},
                                   {b->wide_barriers, b->phase, b->block_barriers, b->warp, b->warp_barriers}};
    for (unsigned i = 0; i <= 2 * level; i++)
        if (counts[0][i] != counts[1][i])
            return FP_COMPARE(counts[0][i], counts[1][i]);
    return 0;
}

static int compare_records(const void *left, const void *right)
{
    const struct fp_excerpt_record *a = *(struct fp_excerpt_record *const *)left;
    const struct fp_excerpt_record *b = *(struct fp_excerpt_record *const *)right;
    int order = compare_counts(a, b, WARP);
    return order ? order : FP_COMPARE(a, b);
}

/* A thread that waits, before a barrier, for a signal that is sent after the barrier would wait for ever. Any signal
 * that came before a wait is taken to be one that it waited for. The records are sorted. */
static bool may_hang(const struct fp_edited *edited, struct fp_excerpt_record *const *records, size_t count,
                     enum level level)
{
    uint64_t first_signal = UINT64_MAX, first_after_barrier = UINT64_MAX;
    for (size_t i = count; i--;) {
        const struct fp_excerpt_record *record = records[i];
        if (i + 1 < count && compare_counts(record, records[i + 1], level) != 0) {
            bool other_warp = level == WARP && record->warp != records[i + 1]->warp;
            first_after_barrier = first_signal = other_warp ? UINT64_MAX : first_signal;
        }
        if (record_waits(edited, record) && record->sequence > first_after_barrier)
            return true;
        if (fp_record_signals(edited, record))
            first_signal = FP_MIN(first_signal, record->sequence);
    }
    return false;
}

bool fp_order_by_barriers(struct fp_edited *edited)
{
    size_t count = edited->records.count;
    struct fp_excerpt_record **sorted = fp_alloc(count, sizeof(struct fp_excerpt_record *));
    struct fp_excerpt_record *records = FP_NEW(records, count);
    bool hangs = false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &edited->records.at[i];
    FP_EACH (block, edited->blocks) {
        qsort(sorted + block->first, block->end - block->first, sizeof(struct fp_excerpt_record *), compare_records);
        for (enum level level = BLOCK; level <= WARP; level++)
            hangs |= may_hang(edited, sorted + block->first, block->end - block->first, level);
    }
    bool has_wide = false;
    for (size_t i = 0; i < count; i++) {
        records[i] = *sorted[i];
        has_wide |= records[i].wide_barriers != 0;
    }
    for (const struct fp_excerpt_block *first = edited->blocks.at, *last = first;
         has_wide && first < edited->blocks.at + edited->blocks.count; first = ++last) {
        while (last + 1 < edited->blocks.at + edited->blocks.count && last[1].run == first->run)
            last++;
        qsort(sorted + first->first, last->end - first->first, sizeof(struct fp_excerpt_record *), compare_records);
        hangs |= may_hang(edited, sorted + first->first, last->end - first->first, WIDE);
    }
    free(sorted);
    free(edited->records.at);
    edited->records = (fp_excerpt_records){records, count, count};
    return !hangs;
}
