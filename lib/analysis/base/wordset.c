#include "lib/analysis/base/wordset.h"

#include "lib/support/assert.h"
#include "lib/support/sort.h"

/* A row is the 64 words of one integer. This is the log2 of the rows in a page. */
static inline unsigned page_shift(const struct fp_wordset *set)
{
    return set->dense ? 8 : 4;
}

static inline uint64_t row_in_page(const struct fp_wordset *set, uint64_t row)
{
    return row & ((1U << page_shift(set)) - 1);
}

/* NULL if the page is not in the cache. */
static inline void *cached(const struct fp_wordset *set, uint64_t page)
{
    const struct fp_shadow_page *entry = set->cache ? &set->cache[page & (set->cache_size - 1)] : &set->recent;
    return entry->number == page ? entry->bytes : NULL;
}

static __attribute__((noinline)) void *turn_to(struct fp_wordset *set, uint64_t page)
{
    enum { LEAST_CACHE = 64, GROWTH = 4 };
    void *bytes = fp_page_make(&set->pages, page, 0, sizeof(uint64_t) << page_shift(set));
    size_t count = set->pages.pages.count;
    if (count > 1 && count * 2 > set->cache_size) {
        free(set->cache);
        set->cache_size = set->cache_size ? GROWTH * set->cache_size : LEAST_CACHE;
        FP_NEW(set->cache, set->cache_size);
        FP_EACH (each, set->pages.pages)
            set->cache[each->number & (set->cache_size - 1)] = *each;
    }
    *(set->cache ? &set->cache[page & (set->cache_size - 1)] : &set->recent) = (struct fp_shadow_page){page, bytes};
    return bytes;
}

static inline uint64_t *row_at(struct fp_wordset *set, uint64_t row)
{
    uint64_t page = row >> page_shift(set);
    uint64_t *rows = cached(set, page);
    return (rows ? rows : (uint64_t *)turn_to(set, page)) + row_in_page(set, row);
}

/* The words from `first` to `last` that are in a row. */
static inline uint64_t bits_in_row(uint64_t row, uint64_t first, uint64_t last)
{
    return (row == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX) &
           (row == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
}

static inline void add_bits(struct fp_wordset *set, uint64_t row, uint64_t bits, struct fp_wordset *again)
{
    uint64_t *held = row_at(set, row);
    if (again && *held & bits)
        *row_at(again, row) |= *held & bits;
    *held |= bits;
}

void fp_wordset_add(struct fp_wordset *set, struct fp_range bytes, struct fp_wordset *again)
{
    if (bytes.first > bytes.last)
        return;
    uint64_t first = bytes.first >> set->shift, last = bytes.last >> set->shift;
    for (uint64_t row = first / 64; row <= last / 64; row++)
        add_bits(set, row, bits_in_row(row, first, last), again);
}

void fp_wordset_add_step(struct fp_wordset *set, const struct fp_segment *segment, const struct fp_step *step,
                         const struct fp_site *site, struct fp_wordset *again)
{
    struct fp_range bytes[32];
    uint64_t *rows[32];
    uint32_t single = 0;
    fp_lane_bytes(segment, step, site, bytes);
    /* Scattered words miss the cache, which they can do side by side. */
    FP_EACH_LANE (lane, step->mask) {
        uint64_t word = bytes[lane].first >> set->shift;
        if (word != bytes[lane].last >> set->shift)
            continue;
        single |= 1U << lane;
        __builtin_prefetch(rows[lane] = row_at(set, word / 64), 1);
    }
    FP_EACH_LANE (lane, single) {
        uint64_t word = bytes[lane].first >> set->shift, bit = 1ULL << word % 64;
        if (again && *rows[lane] & bit)
            *row_at(again, word / 64) |= bit;
        *rows[lane] |= bit;
    }
    FP_EACH_LANE (lane, step->mask & ~single)
        fp_wordset_add(set, bytes[lane], again);
}

/* `recent` is the page that the last call looked up. */
static inline uint64_t row_in(const struct fp_wordset *set, uint64_t row, struct fp_shadow_page *recent)
{
    const uint64_t *rows = cached(set, row >> page_shift(set));
    if (rows)
        return rows[row_in_page(set, row)];
    if (recent->number != row >> page_shift(set))
        *recent = (struct fp_shadow_page){row >> page_shift(set), fp_page_find(&set->pages, row >> page_shift(set), 0)};
    return recent->bytes ? ((uint64_t *)recent->bytes)[row_in_page(set, row)] : 0;
}

/* How many of some words are in a set. */
enum share { NO_WORD, SOME_WORDS, ALL_WORDS };

static enum share share_of(const struct fp_wordset *set, struct fp_range bytes, struct fp_shadow_page *recent)
{
    uint64_t first = bytes.first >> set->shift, last = bytes.last >> set->shift, in = 0, out = 0;
    for (uint64_t row = first / 64; bytes.first <= bytes.last && row <= last / 64 && !(in && out); row++) {
        uint64_t bits = bits_in_row(row, first, last), held = row_in(set, row, recent);
        in |= bits & held;
        out |= bits & ~held;
    }
    return !in ? NO_WORD : out ? SOME_WORDS : ALL_WORDS;
}

uint32_t fp_wordset_hits(const struct fp_wordset *set, uint32_t lanes, const struct fp_range bytes[32])
{
    struct fp_shadow_page recent = {.number = UINT64_MAX};
    uint32_t hits = 0;
    FP_EACH_LANE (lane, lanes) {
        uint64_t word = bytes[lane].first >> set->shift;
        bool hit = word == bytes[lane].last >> set->shift ? row_in(set, word / 64, &recent) >> word % 64 & 1
                                                          : share_of(set, bytes[lane], &recent) != NO_WORD;
        hits |= (uint32_t)hit << lane;
    }
    return hits;
}

uint32_t fp_wordset_lanes(const struct fp_wordset *set, const struct fp_segment *segment, const struct fp_step *step,
                          const struct fp_site *site)
{
    struct fp_shadow_page recent = {.number = UINT64_MAX};
    struct fp_range bytes[32];
    uint64_t word;
    if (fp_step_is_row(segment, step, site, set->shift, &word)) {
        uint64_t bits = row_in(set, word / 64, &recent) >> word % 64;
        if (word % 64 > 32)
            bits |= row_in(set, word / 64 + 1, &recent) << (64 - word % 64);
        return (uint32_t)bits << __builtin_ctz(step->mask) & step->mask;
    }
    if (fp_step_is_broadcast(segment, step, site, bytes))
        return share_of(set, bytes[0], &recent) == NO_WORD ? 0 : step->mask;
    enum share share = fp_step_is_dense(segment, step, site, bytes) ? share_of(set, bytes[0], &recent) : SOME_WORDS;
    if (share != SOME_WORDS)
        return share == ALL_WORDS ? step->mask : 0;
    fp_lane_bytes(segment, step, site, bytes);
    return fp_wordset_hits(set, step->mask, bytes);
}

static void add_common_rows(struct fp_wordset *set, uint64_t page, const uint64_t *a, const uint64_t *b)
{
    for (unsigned row = 0; row < 1U << page_shift(set); row++)
        if (a[row] & b[row])
            *row_at(set, page << page_shift(set) | row) |= a[row] & b[row];
}

void fp_wordset_take(struct fp_wordset *set, struct fp_wordset *other, struct fp_wordset *again)
{
    FP_ASSERT(fp_wordset_empty(other) || fp_wordset_empty(set) ||
              (set->shift == other->shift && set->dense == other->dense));
    if (other->pages.pages.count > set->pages.pages.count) {
        struct fp_wordset smaller = *set;
        *set = *other;
        *other = smaller;
    }
    FP_EACH (page, other->pages.pages) {
        uint64_t *rows = row_at(set, page->number << page_shift(set));
        const uint64_t *other_rows = page->bytes;
        if (again)
            add_common_rows(again, page->number, rows, other_rows);
        for (unsigned row = 0; row < 1U << page_shift(set); row++)
            rows[row] |= other_rows[row];
    }
    fp_wordset_free(other);
}

void fp_wordset_add_common(struct fp_wordset *set, const struct fp_wordset *a, const struct fp_wordset *b)
{
    FP_EACH (page, a->pages.pages) {
        const uint64_t *rows = fp_page_find(&b->pages, page->number, 0);
        if (rows)
            add_common_rows(set, page->number, page->bytes, rows);
    }
}

struct fp_wordset fp_wordset_lowest(const struct fp_wordset *set, size_t most, bool *has_all)
{
    size_t count = set->pages.pages.count;
    struct fp_keyed *order = fp_resize(NULL, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct fp_keyed){set->pages.pages.at[i].number, i};
    fp_sort_keyed(order, count);
    struct fp_wordset lowest = {.shift = set->shift, .dense = set->dense};
    *has_all = true;
    for (size_t i = 0; i < count && *has_all; i++) {
        const uint64_t *rows = set->pages.pages.at[order[i].value].bytes;
        for (unsigned row = 0; row < 1U << page_shift(set); row++)
            for (uint64_t bits = rows[row]; bits && (*has_all = most > 0); bits &= bits - 1, most--)
                *row_at(&lowest, order[i].key << page_shift(set) | row) |= bits & -bits;
    }
    free(order);
    return lowest;
}
