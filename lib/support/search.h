/* Binary search over anything that can be indexed. */
#ifndef FP_LIB_SUPPORT_SEARCH_H
#define FP_LIB_SUPPORT_SEARCH_H
#include <stddef.h>

/* Sets the size_t variable `index` to the first value below `count` for which `before` is false, or else to `count`.
 * `before` is an expression in `index` that holds for a prefix of the values. */
#define FP_LOWER_BOUND(index, count, before)                          \
    do {                                                              \
        size_t index##_low = 0, index##_high = (count);               \
        while (index##_low < index##_high) {                          \
            (index) = index##_low + (index##_high - index##_low) / 2; \
            if (before)                                               \
                index##_low = (index) + 1;                            \
            else                                                      \
                index##_high = (index);                               \
        }                                                             \
        (index) = index##_low;                                        \
    } while (0)

#endif
