/* The part of one launch's exact check that falls to this shard. */
#ifndef FP_LIB_ANALYSIS_BASE_SHARD_H
#define FP_LIB_ANALYSIS_BASE_SHARD_H
#include <stdbool.h>
#include <stdint.h>

/* All zeros is the whole of a launch that is too small to divide. */
struct fp_shard {
    /* Not 0 for a large launch, even if it is not divided: its report must come out the same either way. Shard 0 is the
     * launch's owner, which also does whatever cannot be divided. */
    uint32_t index, count;
};

/* Spreads things with a number, such as clusters or lines of memory, evenly over `count` shares. */
static inline uint32_t fp_share_of(uint64_t number, uint32_t count)
{
    return (uint32_t)((number * 0x9e3779b97f4a7c15ULL >> 32) * count >> 32);
}

#endif
