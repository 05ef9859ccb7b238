/* What a record of a block barrier or a warp barrier means. Whatever follows barriers asks here. */
#ifndef FP_TRACEFMT_BARRIER_H
#define FP_TRACEFMT_BARRIER_H
#include "tracefmt/record.h"
#include "tracefmt/site.h"

/* The barrier that one lane names. */
struct fp_barrier {
    bool of_warp;     /* a warp barrier, a shuffle or a vote */
    bool waits;       /* all but bar.arrive do */
    uint32_t id;      /* of a block barrier */
    uint32_t members; /* of a warp barrier: the lanes that its mask names, whether or not they exist */
    uint64_t threads; /* of a block barrier: how many arrivals end it; 0 if it is for the whole block */
};

static inline bool fp_is_warp_barrier(enum fp_op op)
{
    return op == FP_OP_WARP_SYNC || op == FP_OP_WARP_COLLECTIVE;
}

/* `lane` is in `mask`, the record's. A warp barrier that records no mask is for just the lanes that ran it. */
static inline struct fp_barrier fp_barrier_of(enum fp_op op, const struct fp_values *values, uint32_t mask,
                                              unsigned lane)
{
    uint64_t value = fp_operand_at(&values->value, mask, lane);
    if (fp_is_warp_barrier(op))
        return (struct fp_barrier){
            .of_warp = true, .waits = true, .members = values->value.present ? (uint32_t)value : mask};
    return (struct fp_barrier){.waits = op == FP_OP_BARRIER,
                               .id = value % FP_BARRIER_IDS,
                               .threads = fp_operand_at(&values->value2, mask, lane)};
}

/* One record may hold lanes that name different barriers. These are the lanes of `left` that name the same as its
 * first. */
static inline uint32_t fp_lanes_at_one_barrier(const struct fp_values *values, uint32_t mask, uint32_t left)
{
    uint64_t value = fp_operand_at(&values->value, mask, (unsigned)__builtin_ctz(left));
    uint32_t lanes = left;
    FP_EACH_LANE (lane, values->value.list ? left : 0)
        lanes &= ~((uint32_t)(fp_operand_at(&values->value, mask, lane) != value) << lane);
    return lanes;
}

#endif
