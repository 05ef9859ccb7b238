#include "lib/support/sort.h"

#include "lib/support/memory.h"

#include <stdbool.h>

enum { DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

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

static void sort_by_digit(const struct fp_keyed *from, struct fp_keyed *to, size_t count, unsigned shift)
{
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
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
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        sort_by_digit(from, to, count, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        struct fp_keyed *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    free(spare);
}
