/* The limits on a launch's shape, which are the same on every GPU. */
#ifndef FP_LIB_EMULATOR_API_SHAPES_H
#define FP_LIB_EMULATOR_API_SHAPES_H
#include <stdbool.h>
#include <stdint.h>

enum { FP_MOST_THREADS = 1024, FP_DEEPEST_BLOCK = 64, FP_WIDEST_GRID = INT32_MAX, FP_HIGHEST_GRID = 65535 };

static inline bool fp_shape_fits(const uint32_t grid[3], const uint32_t block[3])
{
    /* A size of 0 wraps around, and is refused with those that are too large. */
    return grid[0] - 1 < FP_WIDEST_GRID && grid[1] - 1 < FP_HIGHEST_GRID && grid[2] - 1 < FP_HIGHEST_GRID &&
           block[0] - 1 < FP_MOST_THREADS && block[1] - 1 < FP_MOST_THREADS && block[2] - 1 < FP_DEEPEST_BLOCK &&
           block[0] * block[1] * block[2] <= FP_MOST_THREADS;
}

#endif
