/* One number for each lane of a warp, stored once until the lanes diverge. All zeros means 0 in every lane. */
#ifndef FP_LIB_ANALYSIS_BASE_LANES_H
#define FP_LIB_ANALYSIS_BASE_LANES_H
#include "tracefmt/record.h"
#include "tracefmt/support/memory.h"

struct fp_lanes {
    uint32_t all;
    bool split;
    uint32_t *each;
};

static inline uint32_t fp_lanes_get(const struct fp_lanes *lanes, unsigned lane)
{
    return lanes->split ? lanes->each[lane] : lanes->all;
}

static inline void fp_lanes_set(struct fp_lanes *lanes, unsigned lane, uint32_t value, struct fp_arena *arena)
{
    if (!lanes->split) {
        if (value == lanes->all)
            return;
        if (!lanes->each)
            lanes->each = fp_arena_take(arena, 32, sizeof *lanes->each);
        for (unsigned i = 0; i < 32; i++)
            lanes->each[i] = lanes->all;
        lanes->split = true;
    }
    lanes->each[lane] = value;
}

/* `existing` is the mask of all the warp's lanes. */
static inline void fp_lanes_fill(struct fp_lanes *lanes, uint32_t mask, uint32_t existing, uint32_t value,
                                 struct fp_arena *arena)
{
    if (mask == existing) {
        lanes->all = value;
        lanes->split = false;
    } else if (lanes->split || lanes->all != value) {
        FP_EACH_LANE (lane, mask)
            fp_lanes_set(lanes, lane, value, arena);
    }
}

/* The lanes of `mask` that hold what its first lane holds. */
static inline uint32_t fp_lanes_alike(const struct fp_lanes *lanes, uint32_t mask)
{
    if (!lanes->split)
        return mask;
    uint32_t alike = 0, value = lanes->each[__builtin_ctz(mask)];
    /* A run only: lanes that all differ must not cost 32 passes. */
    FP_EACH_LANE (lane, mask) {
        if (lanes->each[lane] != value)
            break;
        alike |= 1U << lane;
    }
    return alike;
}

/* Loops over groups of the lanes of `mask` that hold one value. The body may change the group's own lanes. */
#define FP_EACH_ALIKE(group, lanes, mask)                                                                         \
    for (uint32_t group##_left = (mask), group; group##_left && (group = fp_lanes_alike(lanes, group##_left), 1); \
         group##_left &= ~group)

static inline uint32_t fp_lanes_first(const struct fp_lanes *lanes, uint32_t mask)
{
    return fp_lanes_get(lanes, (unsigned)__builtin_ctz(mask));
}

#endif
