/* PTX's special registers. */
#include "lib/emulator/engine/decode/decoder.h"

#define FOUR(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#define ROW(f)                                                                                                  \
    {                                                                                                           \
        {                                                                                                       \
            FOUR(f, 0), FOUR(f, 4), FOUR(f, 8), FOUR(f, 12), FOUR(f, 16), FOUR(f, 20), FOUR(f, 24), FOUR(f, 28) \
        }                                                                                                       \
    }
#define INDEX(lane) (lane)
#define EQUAL(lane) (1U << (lane))
#define BELOW(lane) (EQUAL(lane) - 1)
#define UP_TO(lane) (BELOW(lane) | EQUAL(lane))
#define ABOVE(lane) (~UP_TO(lane))
#define FROM(lane) (~BELOW(lane))

static const struct {
    struct fp_row row;
    const char *name;
} by_lane[] = {{ROW(INDEX), "%laneid"},      {ROW(EQUAL), "%lanemask_eq"}, {ROW(BELOW), "%lanemask_lt"},
               {ROW(UP_TO), "%lanemask_le"}, {ROW(ABOVE), "%lanemask_gt"}, {ROW(FROM), "%lanemask_ge"}};

static const struct {
    const char *name;
    enum fp_block_word word;
} by_block[] = {{"%ntid", FP_NTID},
                {"%ctaid", FP_CTAID},
                {"%nctaid", FP_NCTAID},
                {"%clusterid", FP_CLUSTERID},
                {"%nclusterid", FP_NCLUSTERID},
                {"%cluster_ctaid", FP_CLUSTER_CTAID},
                {"%cluster_nctaid", FP_CLUSTER_NCTAID},
                {"%cluster_ctarank", FP_CLUSTER_CTARANK},
                {"%cluster_nctarank", FP_CLUSTER_NCTARANK},
                {"%smid", FP_SMID},
                {"%nsmid", FP_NSMID},
                {"%gridid", FP_GRIDID},
                {"%dynamic_smem_size", FP_DYNAMIC_SMEM_SIZE},
                {"%total_smem_size", FP_TOTAL_SMEM_SIZE},
                {"%aggr_smem_size", FP_TOTAL_SMEM_SIZE},
                {"%envreg1", FP_WORKSPACE_HIGH},
                {"%envreg2", FP_WORKSPACE_LOW}};

/* Offsets in the reserved shared memory. Cooperative groups keep their scratch space at the second of the two inner
 * ones. */
static const struct {
    const char *name;
    uint32_t offset;
} reserved[] = {{"%reserved_smem_offset_begin", 0},
                {"%reserved_smem_offset_0", 64},
                {"%reserved_smem_offset_1", 256},
                {"%reserved_smem_offset_end", FP_RESERVED_SHARED_BYTES},
                {"%reserved_smem_offset_cap", FP_RESERVED_SHARED_BYTES}};

enum { WARPS_PER_MULTIPROCESSOR = 64, CLOCK_READ_NS = 64 };

/* Each look at the clock moves it on, so that a loop that waits for a time ends soon. A cycle is a nanosecond. */
static const struct fp_uop *read_clock(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    uint64_t now = exec->engine->clock_is_held ? exec->engine->nanoseconds : fp_exec_nanoseconds(exec);
    exec->read_clock = true;
    exec->clock_ahead += CLOCK_READ_NS;
    fp_fill_lanes(fp_row_at(exec, uop->refs[0]), (uint32_t)now, mask);
    fp_fill_lanes(fp_row_at(exec, uop->refs[1]), (uint32_t)(now >> 32), mask);
    return uop + 1;
}

static const struct fp_uop *read_warp_index(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    fp_fill_lanes(fp_row_at(exec, uop->refs[0]), exec->warp->index, mask);
    return uop + 1;
}

fp_ref fp_block_word(struct fp_decoder *decoder, enum fp_block_word word)
{
    fp_ref row = fp_compute(decoder, decoder->vector->broadcast_block_word, FP_ZEROS, FP_ZEROS, FP_ZEROS);
    fp_last_uop(decoder)->mode = word;
    return row;
}

static bool read_index(struct fp_decoder *decoder, const struct fp_token *name, struct fp_value *value)
{
    bool has_part = name->size > 2 && name->at[name->size - 2] == '.' && strchr("xyz", name->at[name->size - 1]);
    unsigned part = has_part ? (unsigned)(name->at[name->size - 1] - 'x') : 0;
    struct fp_token stem = {.at = name->at, .size = name->size - 2 * has_part};
    if (has_part && fp_token_is(&stem, "%tid")) {
        value->low = part * (fp_ref)sizeof(struct fp_row) | FP_BANK_THREAD_INDEX;
        return true;
    }
    for (size_t i = 0; i < FP_COUNT(by_block); i++)
        if (fp_token_is(&stem, by_block[i].name) && has_part == (by_block[i].word < FP_CLUSTER_CTARANK)) {
            value->low = fp_block_word(decoder, by_block[i].word + part);
            return true;
        }
    return false;
}

bool fp_read_special(struct fp_decoder *decoder, const struct fp_token *name, struct fp_value *value)
{
    *value = FP_NOTHING;
    if (read_index(decoder, name, value))
        return true;
    for (size_t i = 0; i < FP_COUNT(by_lane); i++)
        if (fp_token_is(name, by_lane[i].name)) {
            value->low = fp_constant_row(decoder, &by_lane[i].row);
            return true;
        }
    for (size_t i = 0; i < FP_COUNT(reserved); i++)
        if (fp_token_is(name, reserved[i].name)) {
            value->low =
                fp_with(decoder, decoder->vector->add, fp_block_word(decoder, FP_SHARED_BASE), reserved[i].offset);
            return true;
        }
    if (fp_token_among(name, "%clock %clock64 %globaltimer %globaltimer_lo"))
        *value = fp_apply(decoder, read_clock, 64, FP_NOTHING, FP_NOTHING, FP_NOTHING);
    else if (fp_token_among(name, "%clock_hi %globaltimer_hi"))
        value->low = fp_apply(decoder, read_clock, 64, FP_NOTHING, FP_NOTHING, FP_NOTHING).high;
    else if (fp_token_is(name, "%warpid"))
        value->low = fp_compute(decoder, read_warp_index, FP_ZEROS, FP_ZEROS, FP_ZEROS);
    else if (fp_token_is(name, "%nwarpid"))
        value->low = fp_constant(decoder, WARPS_PER_MULTIPROCESSOR);
    else if (fp_token_is(name, "%is_explicit_cluster"))
        value->low = fp_test(decoder, decoder->vector->below_word, FP_NOTHING,
                             fp_word(fp_block_word(decoder, FP_EXPLICIT_CLUSTER)));
    else
        return false;
    return true;
}

struct fp_value fp_special(struct fp_decoder *decoder, const char *name)
{
    struct fp_value value;
    fp_read_special(decoder, &(struct fp_token){.at = name, .size = (uint32_t)strlen(name)}, &value);
    return value;
}
