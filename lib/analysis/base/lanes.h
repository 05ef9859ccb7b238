/* One number for each lane of a warp, stored once until the lanes diverge. All zeros means 0 in every lane. */
#ifndef FP_LIB_ANALYSIS_BASE_LANES_H
#define FP_LIB_ANALYSIS_BASE_LANES_H
#include "lib/support/memory.h"
#include "tracefmt/record.h"

struct fp_lanes {
    uint32_t most;
    uint32_t apart;       /* the mask of the lanes that do not hold `most`... */
    uint32_t apart_value; /* ...but this, unless `each` is in use */
    bool each_in_use;
    uint32_t *each;
};

static inline uint32_t fp_lanes_get(const struct fp_lanes *lanes, unsigned lane)
{
    if (lanes->each_in_use)
        return lanes->each[lane];
    return lanes->apart >> lane & 1 ? lanes->apart_value : lanes->most;
}

void fp_lanes_split(struct fp_lanes *lanes, struct fp_arena *arena);

static inline void fp_lanes_set_some(struct fp_lanes *lanes, uint32_t mask, uint32_t value, struct fp_arena *arena)
{
    if (!lanes->each_in_use) {
        if (value == lanes->most) {
            lanes->apart &= ~mask;
            return;
        }
        if (value == lanes->apart_value || !(lanes->apart & ~mask)) {
            lanes->apart |= mask;
            lanes->apart_value = value;
            return;
        }
        fp_lanes_split(lanes, arena);
    }
    FP_EACH_LANE (lane, mask)
        lanes->each[lane] = value;
}

static inline void fp_lanes_set(struct fp_lanes *lanes, unsigned lane, uint32_t value, struct fp_arena *arena)
{
    if (lanes->each_in_use)
        lanes->each[lane] = value;
    else
        fp_lanes_set_some(lanes, 1U << lane, value, arena);
}

/* `existing` is the mask of all the warp's lanes. */
static inline void fp_lanes_fill(struct fp_lanes *lanes, uint32_t mask, uint32_t existing, uint32_t value,
                                 struct fp_arena *arena)
{
    if (mask == existing)
        *lanes = (struct fp_lanes){.most = value, .each = lanes->each};
    else if (mask)
        fp_lanes_set_some(lanes, mask, value, arena);
}

/* Lanes of `mask`, among them the first, that hold one value. */
static inline uint32_t fp_lanes_alike(const struct fp_lanes *lanes, uint32_t mask)
{
    if (!lanes->each_in_use)
        return mask & (lanes->apart & mask & -mask ? lanes->apart : ~lanes->apart);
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
