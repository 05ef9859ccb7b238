#include "lib/stats/contention.h"

#include "lib/stats/footprint.h"
#include "lib/support/assert.h"
#include "lib/support/parallel.h"
#include "lib/support/sort.h"

enum { LINE_WORDS = FP_LINE_BYTES / FP_WORD_BYTES, LOG_BITS = 5, LOGS = 1 << LOG_BITS };
enum { LEAST_TO_SUM = 1 << 15, LEAST_FOR_THREADS = 1 << 10 };

/* A line's key is its address, with the space and the addresses' offset within a word in the bits that are left. */
static uint64_t key_of(uint64_t address, uint8_t space)
{
    return address - address % FP_LINE_BYTES + address % FP_WORD_BYTES + (uint64_t)space * FP_WORD_BYTES;
}

static uint8_t space_in(uint64_t key)
{
    return (uint8_t)(key % FP_LINE_BYTES / FP_WORD_BYTES);
}

/* What is true of each of some words of a line. */
struct count {
    uint64_t key, accesses, blocks;
    uint32_t words;
    unsigned site : 31;
    bool several_threads : 1;
};

struct fp_count_log {
    FP_VEC(struct count) counts;
    size_t summed; /* so many at the start are sorted, and have no word twice */
};

/* The arrays are set only for the words that are `touched`. */
struct fp_line_counts {
    uint64_t key;
    uint32_t touched, several_threads;
    struct word_count {
        uint64_t accesses : 48, thread : 16;
        uint32_t site;
    } __attribute__((packed)) words[LINE_WORDS];
};

static struct fp_line_counts *line_of(struct fp_block_contention *block, uint64_t key)
{
    uint32_t *number = fp_map_slot(&block->numbers, key, 0);
    if (!*number) {
        struct fp_line_counts *line = &FP_PUSH(block->lines);
        line->key = key;
        line->touched = line->several_threads = 0;
        *number = (uint32_t)block->lines.count;
    }
    return &block->lines.at[*number - 1];
}

void fp_contention_count(struct fp_block_contention *block, const struct fp_record *record)
{
    struct fp_line_counts *line = NULL;
    FP_EACH_LANE (lane, record->mask) {
        uint64_t address = fp_operand_at(&record->address, record->mask, lane), key = key_of(address, record->space);
        unsigned word = address / FP_WORD_BYTES % LINE_WORDS, thread = record->warp * 32U + lane;
        if (!line || line->key != key)
            line = line_of(block, key);
        struct word_count *count = &line->words[word];
        if (line->touched >> word & 1) {
            line->several_threads |= (uint32_t)(count->thread != thread) << word;
            *count = (struct word_count){count->accesses + 1U, thread, FP_MIN(count->site, record->site)};
        } else {
            line->touched |= 1U << word;
            *count = (struct word_count){1, thread, record->site};
        }
    }
}

static bool agree(const struct count *a, const struct count *b)
{
    return a->accesses == b->accesses && a->blocks == b->blocks && a->site == b->site &&
           a->several_threads == b->several_threads;
}

/* Adds to the counts of one line, which have no word twice and so are at most LINE_WORDS. Returns how many there are.
 */
static unsigned add_to_line(struct count *line, unsigned count, struct count more)
{
    for (unsigned i = 0, before = count; i < before && more.words; i++) {
        uint32_t common = line[i].words & more.words;
        if (!common)
            continue;
        if (common != line[i].words) {
            FP_ASSERT(count < LINE_WORDS);
            line[count] = line[i];
            line[count++].words &= ~common;
        }
        line[i].words = common;
        line[i].accesses += more.accesses;
        line[i].blocks += more.blocks;
        line[i].site = FP_MIN(line[i].site, more.site);
        /* Each block has its own shared memory. */
        line[i].several_threads |= more.several_threads || space_in(more.key) == FP_SPACE_GLOBAL;
        more.words &= ~common;
    }
    for (unsigned i = 0; i < count && more.words; i++) {
        if (agree(&line[i], &more)) {
            line[i].words |= more.words;
            return count;
        }
    }
    if (more.words)
        line[count++] = more;
    return count;
}

static void sum_log(struct fp_count_log *log)
{
    size_t count = log->counts.count;
    if (log->summed == count)
        return;
    struct fp_keyed *order = fp_resize(NULL, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct fp_keyed){log->counts.at[i].key, i};
    fp_sort_keyed(order, count);
    struct fp_count_log sums = {0};
    for (size_t i = 0; i < count;) {
        struct count split[LINE_WORDS];
        unsigned splits = 0, kinds = 0;
        for (uint64_t key = order[i].key; i < count && order[i].key == key; i++) {
            __builtin_prefetch(&log->counts.at[order[FP_MIN(i + 16, count - 1)].value]);
            splits = add_to_line(split, splits, log->counts.at[order[i].value]);
        }
        /* Words that were split apart may have come to agree. */
        FP_RESERVE(sums.counts, sums.counts.count + LINE_WORDS);
        for (unsigned n = 0; n < splits; n++)
            kinds = add_to_line(sums.counts.at + sums.counts.count, kinds, split[n]);
        sums.counts.count += kinds;
    }
    free(order);
    free(log->counts.at);
    sums.summed = sums.counts.count;
    *log = sums;
}

static void append(struct fp_count_log *log, const struct count *counts, size_t count)
{
    FP_RESERVE(log->counts, log->counts.count + count);
    memcpy(log->counts.at + log->counts.count, counts, count * sizeof *counts);
    log->counts.count += count;
    if (log->counts.count > 2 * log->summed + LEAST_TO_SUM)
        sum_log(log);
}

void fp_contention_end_block(struct fp_contention *contention, struct fp_block_contention *block)
{
    if (!block->lines.count)
        return;
    if (!contention->logs)
        FP_NEW(contention->logs, LOGS);
    FP_EACH (line, block->lines) {
        struct count counts[LINE_WORDS];
        unsigned count = 0;
        FP_EACH_LANE (word, line->touched) {
            struct count one = {line->key,  line->words[word].accesses, 1,
                                1U << word, line->words[word].site,     line->several_threads >> word & 1};
            if (count && agree(&counts[count - 1], &one))
                counts[count - 1].words |= one.words;
            else
                counts[count++] = one;
        }
        append(&contention->logs[line->key * 0x9e3779b97f4a7c15ULL >> (64 - LOG_BITS)], counts, count);
    }
    fp_map_clear(&block->numbers);
    block->lines.count = 0;
}

void fp_block_contention_free(struct fp_block_contention *block)
{
    free(block->lines.at);
    fp_map_free(&block->numbers);
}

static void sum_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    sum_log(&((struct fp_contention *)context)->logs[index]);
}

static void sum_all(struct fp_contention *contention)
{
    if (contention->logs[0].counts.count - contention->logs[0].summed > LEAST_FOR_THREADS)
        fp_parallel(LOGS, sum_one, contention);
    for (size_t i = 0; i < LOGS; i++)
        sum_log(&contention->logs[i]);
}

void fp_contention_end_launch(struct fp_contention *contention)
{
    if (!contention->logs)
        return;
    sum_all(contention);
    for (struct fp_count_log *log = contention->logs; log < contention->logs + LOGS; log++) {
        log->summed = 0;
        FP_EACH (count, log->counts)
            if (count->several_threads)
                log->counts.at[log->summed++] = *count;
        log->counts.count = log->summed;
    }
}

void fp_contention_add(struct fp_contention *to, const struct fp_contention *from)
{
    if (from->logs && !to->logs)
        FP_NEW(to->logs, LOGS);
    for (size_t i = 0; from->logs && i < LOGS; i++)
        if (from->logs[i].counts.count)
            append(&to->logs[i], from->logs[i].counts.at, from->logs[i].counts.count);
}

void fp_contention_take(struct fp_contention *to, struct fp_contention *from)
{
    if (to->logs) {
        fp_contention_add(to, from);
        fp_contention_free(from);
    } else {
        *to = *from;
        *from = (struct fp_contention){0};
    }
}

static bool is_busier(const struct fp_contended *a, const struct fp_contended *b)
{
    if (a->accesses != b->accesses)
        return a->accesses > b->accesses;
    return a->space != b->space ? a->space < b->space : a->address < b->address;
}

static bool rank(struct fp_most_contended *top, struct fp_contended candidate)
{
    if (top->count == FP_MOST_CONTENDED && !is_busier(&candidate, &top->at[top->count - 1]))
        return false;
    size_t place = top->count < FP_MOST_CONTENDED ? top->count++ : top->count - 1;
    for (; place && is_busier(&candidate, &top->at[place - 1]); place--)
        top->at[place] = top->at[place - 1];
    top->at[place] = candidate;
    return true;
}

struct fp_most_contended fp_contention_top(struct fp_contention *contention)
{
    struct fp_most_contended top = {0};
    if (contention->logs)
        sum_all(contention);
    for (size_t i = 0; contention->logs && i < LOGS; i++) {
        FP_EACH (count, contention->logs[i].counts) {
            uint64_t first_word = count->key - (uint64_t)space_in(count->key) * FP_WORD_BYTES;
            FP_EACH_LANE (word, count->words)
                if (!rank(&top, (struct fp_contended){first_word + (uint64_t)word * FP_WORD_BYTES, count->accesses,
                                                      count->blocks, count->site, space_in(count->key)}))
                    break;
        }
    }
    return top;
}

void fp_contention_free(struct fp_contention *contention)
{
    for (size_t i = 0; contention->logs && i < LOGS; i++)
        free(contention->logs[i].counts.at);
    free(contention->logs);
    contention->logs = NULL;
}
