/* What the expansions of the various forms of record share. */
#ifndef FP_LIB_TRACER_RECORDER_EXPAND_EXPANSION_H
#define FP_LIB_TRACER_RECORDER_EXPAND_EXPANSION_H
#include "lib/tracer/recorder/expand/expand.h"

struct fp_expansion {
    struct fp_expander *expander;
    const struct fp_open_launch *launch;
    const struct fp_ptx_site *site;
    uint64_t sequence;
    struct fp_record record; /* with A as its address, and B and C as its values */
};

/* The operands of one lane. Those that the record lacks are 0. */
struct fp_lane_operands {
    uint64_t a, b, c;
};

struct fp_lane_operands fp_operands_of(const struct fp_expansion *expansion, unsigned lane);
/* Of the record's block, in its cluster. */
uint32_t fp_own_rank(const struct fp_expansion *expansion);

static inline uint64_t fp_in_block(uint64_t shared_address, uint32_t rank)
{
    return (shared_address & FP_SHARED_OFFSET_MASK) | (uint64_t)rank << FP_RANK_SHIFT;
}

static inline void fp_pack(struct fp_expansion *expansion, const struct fp_record *record)
{
    struct fp_expander *expander = expansion->expander;
    struct fp_error err;
    if (fp_writer_pack(expander->recording->writer, expander->packer, record, expansion->sequence, &err))
        expander->records++;
    else
        expander->loss = "the GPU wrote records that do not fit their launch";
}

/* Trace records being put together lane by lane. */
struct fp_lanes {
    struct fp_expansion *expansion;
    uint32_t site;
    enum fp_space space;
    unsigned values; /* how many of `value` and `value2` they have */
    uint32_t mask;
    uint64_t address[32], value[32], value2[32];
};

/* `companion` is 0 for the record's own site. */
void fp_lanes_start(struct fp_lanes *lanes, struct fp_expansion *expansion, unsigned companion, enum fp_space space,
                    unsigned values);
/* A lane that is not above all those before it starts a new record. */
void fp_lanes_add(struct fp_lanes *lanes, unsigned lane, uint64_t address, uint64_t value, uint64_t value2);
/* For what the warp does as a whole: gives it to the next of the record's lanes in turn. */
void fp_lanes_deal(struct fp_lanes *lanes, uint64_t address, uint64_t value);
void fp_lanes_end(struct fp_lanes *lanes);

/* One for each enum fp_form that needs it. */
void fp_expand_partial(struct fp_expansion *expansion);
void fp_expand_fill(struct fp_expansion *expansion);
void fp_expand_bulk(struct fp_expansion *expansion);
void fp_expand_operands(struct fp_expansion *expansion);
void fp_expand_tensor(struct fp_expansion *expansion);
void fp_expand_arrival(struct fp_expansion *expansion);
void fp_expand_rows(struct fp_expansion *expansion);
void fp_expand_matrix(struct fp_expansion *expansion);
void fp_expand_mma(struct fp_expansion *expansion);
void fp_expand_tmem(struct fp_expansion *expansion);
void fp_expand_texel(struct fp_expansion *expansion);

#endif
