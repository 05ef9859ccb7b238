/* Sorting in linear time, for lists too long for qsort. */
#ifndef FP_LIB_SUPPORT_SORT_H
#define FP_LIB_SUPPORT_SORT_H
#include <stddef.h>
#include <stdint.h>

struct fp_keyed {
    uint64_t key, value;
};

/* Ascending by key, and stable. */
void fp_sort_keyed(struct fp_keyed *items, size_t count);

#endif
