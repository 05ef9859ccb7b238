#include "lib/support/sort.h"

#include "lib/support/memory.h"

#include <stdbool.h>

enum { FEW = 48, LEAST_DIGIT_BITS = 6, MOST_DIGIT_BITS = 10 };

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

/* `mask` has the bits of a digit. */
static void sort_by_digit(const struct fp_keyed *from, struct fp_keyed *to, size_t count, unsigned shift, size_t mask)
{
    size_t starts[(1 << MOST_DIGIT_BITS) + 1];
    memset(starts, 0, (mask + 2) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift & mask) + 1]++;
    for (size_t digit = 1; digit <= mask; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[from[i].key >> shift & mask]++] = from[i];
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
    /* With many more digits than items, counting them would be most of the work. */
    size_t mask = ((size_t)1 << FP_MIN(FP_MAX(63 - __builtin_clzll(count), LEAST_DIGIT_BITS), MOST_DIGIT_BITS)) - 1;
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        sort_by_digit(from, to, count, shift, mask);
        varying &= ~((uint64_t)mask << shift);
        struct fp_keyed *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    free(spare);
}
