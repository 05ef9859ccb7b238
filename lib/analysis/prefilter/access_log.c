#include "lib/analysis/prefilter/access_log.h"

#include "lib/analysis/prefilter/risks.h"
#include "lib/support/assert.h"

/* An entry's key is its first byte. Its value is its epoch, its risk, and its size less 1; it lies within one page. */
enum { PAGE_BITS = 20, RISK_SHIFT = PAGE_BITS, EPOCH_SHIFT = 32 };

static uint32_t epoch_of(const struct fp_keyed *entry)
{
    return (uint32_t)(entry->value >> EPOCH_SHIFT);
}

static unsigned risk_of(const struct fp_keyed *entry)
{
    return (uint8_t)(entry->value >> RISK_SHIFT);
}

static uint64_t last_of(const struct fp_keyed *entry)
{
    return entry->key + entry->value % (1 << PAGE_BITS);
}

/* Two reads may become one wherever they touch. Writes must not overlap, since that is a conflict. */
static bool extends(struct fp_keyed *entry, uint64_t first, uint64_t last, uint32_t epoch, unsigned risk)
{
    uint64_t earliest = risk & FP_RISK_WRITES ? last_of(entry) + 1 : entry->key;
    if (epoch_of(entry) != epoch || risk_of(entry) != risk || (first ^ entry->key) >> PAGE_BITS || first < earliest ||
        first < entry->key || first - 1 > last_of(entry))
        return false;
    entry->value += FP_MAX(last, last_of(entry)) - last_of(entry);
    return true;
}

void fp_log_access(struct fp_access_log *log, struct fp_range bytes, uint32_t epoch, unsigned risk)
{
    while (bytes.first <= bytes.last) {
        uint64_t last = FP_MIN(bytes.last, bytes.first | ((1 << PAGE_BITS) - 1));
        size_t bucket = ((bytes.first >> PAGE_BITS) * 0x9e3779b97f4a7c15ULL >> 32) & (log->bucket_count - 1);
        FP_ASSERT(bucket < FP_LOG_BUCKETS && epoch < log->epochs.count);
        size_t count = log->buckets[bucket].count;
        if (!count || !extends(&log->buckets[bucket].at[count - 1], bytes.first, last, epoch, risk))
            FP_PUSH(log->buckets[bucket]) = (struct fp_keyed){
                bytes.first, (uint64_t)epoch << EPOCH_SHIFT | risk << RISK_SHIFT | (last - bytes.first)};
        if (last == bytes.last)
            return;
        bytes.first = last + 1;
    }
}

enum kind { READ, WRITE, ATOMIC_READ, ATOMIC_WRITE, KINDS };

/* For each kind, a mask of those that it conflicts with. */
static const unsigned rivals[KINDS] = {[READ] = 1 << WRITE | 1 << ATOMIC_WRITE,
                                       [WRITE] = (1 << KINDS) - 1,
                                       [ATOMIC_READ] = 1 << WRITE,
                                       [ATOMIC_WRITE] = 1 << READ | 1 << WRITE};

/* Bytes that each entry of a group either holds whole or not at all. */
struct interval {
    struct fp_range bytes;
    /* For each kind, a list of the epochs that no later write is known to follow. */
    uint32_t frontier[KINDS];
    unsigned risks; /* of all its entries */
    uint32_t entries;
    bool is_suspect, is_candidate;
    /* The epochs in the list of one kind, from one link back, all reach `clock`. */
    struct cover {
        fp_node clock;
        uint32_t link;
        enum kind kind;
    } cover;
};

struct link {
    uint32_t epoch, next;
};

struct sweep {
    struct fp_access_log *log;
    /* Of the group of overlapping entries being swept. */
    FP_VEC(struct interval) intervals;
    FP_VEC(struct link)
    links;
    FP_VEC(struct fp_keyed) order;
    /* Where covers do not help, the sweep would take quadratic time, and leaves the words to the exact check. */
    uint64_t comparisons_left;
};

enum { COMPARISONS_FOR_AN_ENTRY = 16, FREE_COMPARISONS = 4096 };

/* Returns whether the earlier epoch is known to precede the later. */
static bool compare(struct sweep *sweep, struct interval *interval, uint32_t earlier, uint32_t later)
{
    const struct fp_logged_epoch *a = &sweep->log->epochs.at[earlier], *b = &sweep->log->epochs.at[later];
    if (!sweep->comparisons_left) {
        interval->is_candidate = true;
        return false;
    }
    sweep->comparisons_left--;
    if (a->block == b->block) {
        interval->is_suspect |= a->phase == b->phase;
        return a->phase != b->phase;
    }
    interval->is_candidate |= !fp_graph_reaches(&sweep->log->graph, a->released, b->clock);
    return !interval->is_candidate;
}

static bool covers(struct sweep *sweep, struct cover cover)
{
    for (uint32_t link = cover.link; link; link = sweep->links.at[link].next)
        if (!fp_graph_reaches(&sweep->log->graph, sweep->log->epochs.at[sweep->links.at[link].epoch].released,
                              cover.clock))
            return false;
    return true;
}

/* When many blocks read a sum that many have added to, they follow those through one node, such as a grid barrier's.
 * It is found from the clocks of two readers. */
static void find_cover(struct sweep *sweep, struct interval *interval, struct cover cover, size_t length)
{
    enum { STEPS_FOR_A_LINK = 16 };
    struct cover common = cover;
    common.clock = interval->cover.kind != cover.kind ? 0
                                                      : fp_graph_common(&sweep->log->graph, interval->cover.clock,
                                                                        cover.clock, STEPS_FOR_A_LINK * length);
    interval->cover = common.clock && covers(sweep, common) ? common : covers(sweep, cover) ? cover : (struct cover){0};
}

static void compare_with_list(struct sweep *sweep, struct interval *interval, enum kind rival, uint32_t epoch,
                              enum kind kind)
{
    enum { LONG_LIST = 8 };
    fp_node clock = sweep->log->epochs.at[epoch].clock;
    struct cover cover = interval->cover;
    bool is_covered = kind != WRITE && cover.kind == rival && fp_graph_reaches(&sweep->log->graph, cover.clock, clock);
    size_t compared = 0;
    for (uint32_t *link = &interval->frontier[rival]; *link > (is_covered ? cover.link : 0) && !interval->is_candidate;
         compared++) {
        struct link *earlier = &sweep->links.at[*link];
        /* Whatever conflicts with the earlier access conflicts with a write too. */
        if (compare(sweep, interval, earlier->epoch, epoch) && kind == WRITE)
            *link = earlier->next;
        else
            link = &earlier->next;
    }
    if (compared >= LONG_LIST && kind != WRITE && !is_covered && !interval->is_candidate)
        find_cover(sweep, interval, (struct cover){clock, interval->frontier[rival], rival}, compared);
}

static void add_access(struct sweep *sweep, struct interval *interval, uint32_t epoch, unsigned risk)
{
    bool is_flag = interval->risks & FP_RISK_POLLS;
    enum kind kind = (risk & FP_RISK_WRITES ? WRITE : READ) +
                     (risk & (FP_RISK_ATOMIC | (is_flag ? FP_RISK_VOLATILE : 0)) ? ATOMIC_READ : READ);
    sweep->comparisons_left += COMPARISONS_FOR_AN_ENTRY;
    FP_EACH_LANE (rival, rivals[kind])
        if (interval->frontier[rival])
            compare_with_list(sweep, interval, rival, epoch, kind);
    uint32_t *head = &interval->frontier[kind];
    if (!*head || sweep->links.at[*head].epoch != epoch) {
        FP_PUSH(sweep->links) = (struct link){epoch, *head};
        *head = (uint32_t)sweep->links.count - 1;
    }
}

static void cut_into_intervals(struct sweep *sweep, const struct fp_keyed *entries, size_t count, uint64_t last)
{
    sweep->order.count = sweep->intervals.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || entries[i].key != entries[i - 1].key)
            FP_PUSH(sweep->order) = (struct fp_keyed){entries[i].key, 0};
        if (last_of(&entries[i]) < last && (!i || last_of(&entries[i]) != last_of(&entries[i - 1])))
            FP_PUSH(sweep->order) = (struct fp_keyed){last_of(&entries[i]) + 1, 0};
    }
    fp_sort_keyed(sweep->order.at, sweep->order.count);
    FP_EACH (start, sweep->order) {
        bool is_last = start + 1 == sweep->order.at + sweep->order.count;
        if (is_last || start[1].key != start->key)
            FP_PUSH(sweep->intervals) = (struct interval){.bytes = {start->key, is_last ? last : start[1].key - 1}};
    }
}

/* Loops over an entry's intervals, given the index of its first. */
#define EACH_INTERVAL(interval, sweep, entry, index)                                                             \
    for (struct interval *interval = &(sweep)->intervals.at[index];                                              \
         interval < (sweep)->intervals.at + (sweep)->intervals.count && interval->bytes.first <= last_of(entry); \
         interval++)

/* The entries are sorted, each overlaps an earlier one, and `last` is the last byte of any. */
static void sweep_group(struct sweep *sweep, const struct fp_keyed *entries, size_t count, uint64_t last)
{
    cut_into_intervals(sweep, entries, count, last);
    sweep->order.count = 0;
    /* Each value is the index of an entry, above that of its first interval. */
    uint32_t first = 0;
    for (const struct fp_keyed *entry = entries; entry < entries + count; entry++) {
        while (sweep->intervals.at[first].bytes.first < entry->key)
            first++;
        FP_PUSH(sweep->order) = (struct fp_keyed){epoch_of(entry), (uint64_t)(entry - entries) << 32 | first};
        EACH_INTERVAL(interval, sweep, entry, first)
        {
            interval->risks |= risk_of(entry);
            interval->entries++;
        }
    }
    fp_sort_keyed(sweep->order.at, count);
    sweep->links.count = 1;
    sweep->comparisons_left = FREE_COMPARISONS;
    FP_EACH (item, sweep->order) {
        const struct fp_keyed *entry = &entries[item->value >> 32];
        EACH_INTERVAL(interval, sweep, entry, (uint32_t)item->value)
        {
            if (!(interval->risks & FP_RISK_WRITES) || interval->entries == 1)
                continue;
            interval->is_candidate |= interval->risks & (FP_RISK_STRAY | FP_RISK_READONLY);
            if (!interval->is_candidate)
                add_access(sweep, interval, epoch_of(entry), risk_of(entry));
        }
    }
}

void fp_sweep_log(struct fp_access_log *log, struct fp_wordset *suspects, struct fp_wordset *candidates)
{
    struct sweep sweep = {.log = log};
    FP_PUSH(sweep.links) = (struct link){0};
    for (unsigned bucket = 0; bucket < log->bucket_count; bucket++) {
        struct fp_keyed *entries = log->buckets[bucket].at;
        size_t count = log->buckets[bucket].count;
        fp_sort_keyed(entries, count);
        for (size_t first = 0, end; first < count; first = end) {
            uint64_t last = last_of(&entries[first]);
            unsigned risks = risk_of(&entries[first]);
            for (end = first + 1; end < count && entries[end].key <= last; end++) {
                last = FP_MAX(last, last_of(&entries[end]));
                risks |= risk_of(&entries[end]);
            }
            if (end - first == 1 || !(risks & FP_RISK_WRITES))
                continue;
            sweep_group(&sweep, entries + first, end - first, last);
            FP_EACH (interval, sweep.intervals)
                if (interval->is_candidate || interval->is_suspect)
                    fp_wordset_add(interval->is_candidate ? candidates : suspects, interval->bytes, NULL);
        }
        free(entries);
    }
    free(sweep.intervals.at);
    free(sweep.links.at);
    free(sweep.order.at);
    free(log->epochs.at);
    fp_graph_free(&log->graph);
}
