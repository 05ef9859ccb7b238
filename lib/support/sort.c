#include "lib/support/sort.h"

#include "lib/support/memory.h"
#include "lib/support/parallel.h"

#include <stdbool.h>

enum { FEW = 48, LEAST_DIGIT_BITS = 6, MOST_DIGIT_BITS = 10, ITEMS_FOR_A_TASK = 1 << 16, MOST_TASKS = 4 };

static void insertion_sort(struct fp_keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct fp_keyed item = items[i];
        size_t to = i;
        for (; to && items[to - 1].key > item.key; to--)
            items[to] = items[to - 1];
        items[to] = item;
    }
}

/* One pass, by one digit. Each task takes an equal share of the items. */
struct pass {
    const struct fp_keyed *from;
    struct fp_keyed *to;
    size_t count, tasks;
    unsigned shift;
    size_t mask;                                     /* the bits of a digit */
    size_t places[MOST_TASKS][1 << MOST_DIGIT_BITS]; /* for each task and digit: how many, and then where they go */
};

static void count_digits(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct pass *pass = context;
    size_t *counts = pass->places[task], mask = pass->mask;
    const struct fp_keyed *end = pass->from + pass->count * (task + 1) / pass->tasks;
    unsigned shift = pass->shift;
    memset(counts, 0, (mask + 1) * sizeof *counts);
    for (const struct fp_keyed *item = pass->from + pass->count * task / pass->tasks; item < end; item++)
        counts[item->key >> shift & mask]++;
}

static void move_items(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct pass *pass = context;
    size_t *places = pass->places[task], mask = pass->mask;
    const struct fp_keyed *end = pass->from + pass->count * (task + 1) / pass->tasks;
    struct fp_keyed *to = pass->to;
    unsigned shift = pass->shift;
    for (const struct fp_keyed *item = pass->from + pass->count * task / pass->tasks; item < end; item++)
        to[places[item->key >> shift & mask]++] = *item;
}

static void sort_by_digit(struct pass *pass)
{
    fp_parallel(pass->tasks, count_digits, pass);
    for (size_t digit = 0, place = 0; digit <= pass->mask; digit++)
        for (size_t task = 0; task < pass->tasks; task++) {
            size_t count = pass->places[task][digit];
            pass->places[task][digit] = place;
            place += count;
        }
    fp_parallel(pass->tasks, move_items, pass);
}

void fp_sort_keyed(struct fp_keyed *items, size_t count)
{
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return;
    if (count <= FEW) {
        insertion_sort(items, count);
        return;
    }
    struct fp_keyed *spare = fp_resize(NULL, count, sizeof *spare), *from = items, *to = spare;
    struct pass pass;
    pass.count = count;
    pass.tasks =
        count < 2UL * ITEMS_FOR_A_TASK ? 1 : FP_MIN(FP_MIN(count / ITEMS_FOR_A_TASK, MOST_TASKS), fp_workers());
    /* With many more digits than items, counting them would be most of the work. */
    pass.mask = ((size_t)1 << FP_MIN(FP_MAX(63 - __builtin_clzll(count), LEAST_DIGIT_BITS), MOST_DIGIT_BITS)) - 1;
    while (varying) {
        pass.from = from;
        pass.to = to;
        pass.shift = (unsigned)__builtin_ctzll(varying);
        sort_by_digit(&pass);
        varying &= ~((uint64_t)pass.mask << pass.shift);
        struct fp_keyed *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    free(spare);
}
