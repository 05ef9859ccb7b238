#include "lib/stats/traffic.h"

static inline uint32_t *find_slot(const struct fp_traffic *traffic, uint64_t number)
{
    for (uint64_t i = number * 0x9e3779b97f4a7c15ULL >> 32;; i++) {
        uint32_t *slot = &traffic->slots[i & traffic->slot_mask];
        if (!*slot || traffic->lines.at[*slot - 1].number == number)
            return slot;
    }
}

/* Unlike an fp_map, this table can be emptied in the time that it took to fill, as each block needs. */
static void grow_slots(struct fp_traffic *traffic)
{
    free(traffic->slots);
    traffic->slot_mask = traffic->slot_mask ? 2 * traffic->slot_mask + 1 : 1023;
    FP_NEW(traffic->slots, (size_t)traffic->slot_mask + 1);
    for (uint32_t i = 0; i < traffic->lines.count; i++) {
        uint32_t *slot = find_slot(traffic, traffic->lines.at[i].number);
        *slot = i + 1;
        traffic->histories.at[i].slot = (uint32_t)(slot - traffic->slots);
    }
}

/* A new node of the tree sums the nodes below it. */
static void extend_stale(struct fp_traffic *traffic)
{
    size_t node = traffic->stale.count + 1;
    uint64_t sum = 0;
    for (size_t step = 1; !(node & step); step *= 2)
        sum += traffic->stale_counts.at[node - step - 1];
    FP_PUSH(traffic->stale) = 0;
    FP_PUSH(traffic->stale_counts) = sum;
}

/* The number of other lines used since `time`, which then goes stale: all uses since, less those that are stale. */
static uint64_t reuse_distance(struct fp_traffic *traffic, uint64_t time)
{
    size_t word = time / 64;
    while (traffic->stale.count <= word)
        extend_stale(traffic);
    uint64_t bit = 1ULL << time % 64, before = (unsigned)__builtin_popcountll(traffic->stale.at[word] & (bit - 1));
    for (size_t node = word; node; node &= node - 1)
        before += traffic->stale_counts.at[node - 1];
    uint64_t distance = traffic->now - time - 1 - (traffic->stale_total++ - before);
    traffic->stale.at[word] |= bit;
    for (size_t node = word + 1; node <= traffic->stale.count; node += node & -node)
        traffic->stale_counts.at[node - 1]++;
    return distance;
}

static void start_dram(struct fp_traffic *traffic)
{
    size_t banks = (size_t)traffic->dram->channels * traffic->dram->banks;
    if (!traffic->open_rows)
        FP_NEW(traffic->open_rows, banks);
    FP_RESERVE(traffic->totals->bank_accesses, banks);
    memset(traffic->totals->bank_accesses.at, 0, banks * sizeof(uint64_t));
    traffic->totals->bank_accesses.count = banks;
}

static inline void reach_dram(struct fp_traffic *traffic, uint64_t line, unsigned sectors)
{
    uint64_t row;
    uint32_t bank = fp_dram_locate(traffic->dram, line * FP_LINE_BYTES, &row);
    struct fp_open_row *open = &traffic->open_rows[bank];
    traffic->totals->bank_accesses.at[bank] += sectors;
    traffic->totals->row_activations += open->block != traffic->block + 1 || open->row != row;
    *open = (struct fp_open_row){traffic->block + 1, row};
}

static void touch(struct fp_traffic *traffic, uint64_t number, uint32_t words, bool writes, struct fp_tally *tally)
{
    if (2 * traffic->lines.count >= traffic->slot_mask)
        grow_slots(traffic);
    uint32_t *slot = find_slot(traffic, number);
    if (!*slot) {
        FP_PUSH(traffic->lines) = (struct fp_line_use){.number = number};
        FP_PUSH(traffic->histories) =
            (struct fp_line_history){.time = traffic->now++, .slot = (uint32_t)(slot - traffic->slots)};
        *slot = (uint32_t)traffic->lines.count;
        tally->first_uses++;
    }
    struct fp_line_use *line = &traffic->lines.at[*slot - 1];
    struct fp_line_history *history = &traffic->histories.at[*slot - 1];
    if (history->time < traffic->request_start) {
        fp_histogram_count(&tally->reuse, reuse_distance(traffic, history->time), 1);
        history->time = traffic->now++;
        history->requested = 0;
    }
    unsigned sectors = (unsigned)__builtin_popcount(fp_sectors_of(words) & ~fp_sectors_of(history->requested));
    history->requested |= words;
    line->touched |= words;
    line->written |= writes ? words : 0;
    tally->sectors += sectors;
    if (sectors)
        reach_dram(traffic, number, sectors);
}

/* Neighbouring lanes mostly share a line, so its words are gathered before it is looked up. */
struct gather {
    struct fp_traffic *traffic;
    struct fp_tally *tally;
    uint64_t line;
    uint32_t words;
    bool writes;
};

static inline void gather_range(struct gather *gather, uint64_t address, uint64_t size)
{
    while (size) {
        uint64_t offset = address % FP_LINE_BYTES, bytes = FP_MIN(size, FP_LINE_BYTES - offset);
        if (gather->words && gather->line != address / FP_LINE_BYTES) {
            touch(gather->traffic, gather->line, gather->words, gather->writes, gather->tally);
            gather->words = 0;
        }
        gather->line = address / FP_LINE_BYTES;
        gather->words |= (uint32_t)((2ULL << (offset + bytes - 1) / FP_WORD_BYTES) - (1ULL << offset / FP_WORD_BYTES));
        address += bytes;
        size -= bytes;
    }
}

void fp_traffic_request(struct fp_traffic *traffic, const struct fp_global_request *request, struct fp_tally *tally)
{
    if (!traffic->totals->bank_accesses.count)
        start_dram(traffic);
    const struct fp_operand *address = &request->address;
    struct gather gather = {traffic, tally, .writes = request->writes};
    uint32_t run = request->mask >> __builtin_ctz(request->mask);
    bool dense = request->size && !address->list &&
                 (!address->stride || ((uint32_t)address->stride == request->size && !(run & (run + 1))));
    traffic->request_start = traffic->now;
    if (dense)
        gather_range(&gather, address->base, (uint64_t)request->size * (address->stride ? fp_lane_count(run) : 1));
    FP_EACH_LANE (lane, dense ? 0 : request->mask)
        gather_range(&gather, fp_operand_at(address, request->mask, lane),
                     request->size ? request->size : fp_operand_at(&request->sizes, request->mask, lane));
    if (gather.words)
        touch(traffic, gather.line, gather.words, gather.writes, tally);
}

void fp_traffic_end_block(struct fp_traffic *traffic)
{
    fp_footprint_mark(&traffic->totals->footprint, traffic->lines.at, traffic->lines.count);
    FP_EACH (history, traffic->histories)
        traffic->slots[history->slot] = 0;
    traffic->lines.count = traffic->histories.count = traffic->stale.count = traffic->stale_counts.count = 0;
    traffic->now = traffic->stale_total = 0;
    traffic->block++;
}

void fp_traffic_free(struct fp_traffic *traffic)
{
    free(traffic->lines.at);
    free(traffic->histories.at);
    free(traffic->slots);
    free(traffic->stale.at);
    free(traffic->stale_counts.at);
    free(traffic->open_rows);
}
