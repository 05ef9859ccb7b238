/* The compact containers, each against a plain array, under seeded random use. */
#include "lib/analysis/base/lanes.h"
#include "lib/analysis/base/wordset.h"
#include "lib/support/sort.h"
#include "tests/helpers/check.h"
#include "tests/model/random.h"

static void check_sort(struct random random)
{
    enum { MOST = 400 };
    struct fp_keyed items[MOST];
    uint64_t keys[MOST];
    size_t count = below(&random, MOST);
    unsigned shift = below(&random, 64);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct fp_keyed){keys[i] = (uint64_t)below(&random, 3000) << shift, i};
    fp_sort_keyed(items, count);
    for (size_t i = 0; i < count; i++) {
        CHECK(items[i].key == keys[items[i].value]);
        CHECK(!i || items[i - 1].key < items[i].key ||
              (items[i - 1].key == items[i].key && items[i - 1].value < items[i].value));
    }
}

static void check_lanes(struct random random)
{
    struct fp_lanes lanes = {0};
    struct fp_arena arena = {0};
    uint32_t plain[32] = {0};
    for (int i = 0; i < 50; i++) {
        uint32_t masks[] = {UINT32_MAX, 1U << below(&random, 32), below(&random, 1 << 30) << 2, 0xffff};
        uint32_t mask = masks[below(&random, 4)], value = below(&random, 4), covered = 0;
        fp_lanes_fill(&lanes, mask, UINT32_MAX, value, &arena);
        FP_EACH_LANE (lane, mask)
            plain[lane] = value;
        FP_EACH_ALIKE (group, &lanes, UINT32_MAX) {
            FP_EACH_LANE (lane, group)
                CHECK(plain[lane] == fp_lanes_get(&lanes, lane) && plain[lane] == fp_lanes_first(&lanes, group));
            covered += group;
        }
        CHECK(covered == UINT32_MAX);
    }
    fp_arena_free(&arena);
}

static bool has_word(const struct fp_wordset *set, uint64_t address)
{
    const struct fp_site site = {.size = 1};
    const struct fp_step step = {.address = address, .mask = 1, .space = FP_SPACE_SHARED};
    return fp_wordset_lanes(set, NULL, &step, &site);
}

/* At the top of the address space, and across a page of the bitmap. */
static void check_wordset(struct random random)
{
    enum { BYTES = 1 << 17 };
    const uint64_t base = 0 - (uint64_t)BYTES;
    unsigned shift = below(&random, 5);
    struct fp_wordset set = {.shift = shift, .dense = chance(&random, 50)}, again = set;
    fp_ranges ranges = {0};
    uint8_t *times = FP_NEW(times, BYTES), *in_range = FP_NEW(in_range, BYTES);
    for (int i = 0; i < 40; i++) {
        uint32_t first = below(&random, BYTES), length = below(&random, 9000), last = FP_MIN(first + length, BYTES - 1);
        FP_PUSH(ranges) = fp_range_at(base + first, length + 1);
        fp_wordset_add(&set, ranges.at[i], &again);
        memset(in_range + first, 1, last - first + 1);
        for (uint32_t word = first >> shift; word <= last >> shift; word++)
            times[word]++;
    }
    fp_ranges_normalize(&ranges);
    for (uint32_t byte = 0; byte < BYTES; byte++) {
        CHECK(has_word(&set, base + byte) == (times[byte >> shift] > 0));
        CHECK(has_word(&again, base + byte) == (times[byte >> shift] > 1));
        CHECK(fp_ranges_hit(&ranges, fp_range_at(base + byte, 1)) == in_range[byte]);
    }
    fp_wordset_free(&set);
    fp_wordset_free(&again);
    free(ranges.at);
    free(times);
    free(in_range);
}

int main(void)
{
    for (uint64_t seed = 1; seed <= 500; seed++) {
        check_sort((struct random){seed});
        check_lanes((struct random){seed});
        if (seed <= 10)
            check_wordset((struct random){seed});
    }
    return 0;
}
