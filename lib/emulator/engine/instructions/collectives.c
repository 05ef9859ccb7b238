/* Instructions in which the members of a warp meet. See struct fp_collective. */
#include "lib/emulator/engine/instructions/atomics.h"

static const struct fp_uop *read_active_mask(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    fp_fill_lanes(fp_row_at(exec, uop->refs[0]), mask, mask);
    return uop + 1;
}

static fp_ref active_mask(struct fp_decoder *decoder)
{
    return fp_compute(decoder, read_active_mask, FP_ZEROS, FP_ZEROS, FP_ZEROS);
}

static void decode_active_mask(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "b32");
    fp_write(decoder, type, fp_word(active_mask(decoder)));
}

/* The forms without .sync are for whichever lanes are active. */
static fp_ref take_members(struct fp_decoder *decoder)
{
    return fp_take(decoder, "sync") ? fp_read(decoder, fp_operand_count(decoder) - 1, FP_B32).low
                                    : active_mask(decoder);
}

static struct fp_uop *emit_meeting(struct fp_decoder *decoder, const struct fp_collective *collective, fp_ref members,
                                   struct fp_value offered)
{
    struct fp_uop *uop = fp_emit(decoder, decoder->vector->meet_members);
    uop->refs[0] = members;
    uop->refs[1] = offered.low;
    uop->refs[2] = offered.high;
    uop->detail = collective;
    return uop;
}

/* For a collective whose result is the row in refs[3]. */
static fp_ref meet(struct fp_decoder *decoder, const struct fp_collective *collective, fp_ref members,
                   struct fp_value offered)
{
    fp_ref result = fp_new_row(decoder);
    emit_meeting(decoder, collective, members, offered)->refs[3] = result | FP_WRITTEN;
    return result;
}

static void decode_warp_barrier(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "warp");
    emit_meeting(decoder, NULL, take_members(decoder), FP_NOTHING);
}

static void decode_shuffle(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "b32");
    struct fp_span predicate, target = fp_split_pair(decoder, fp_take_operand(decoder, 0), &predicate);
    fp_ref members = take_members(decoder), amount = fp_read(decoder, 2, type).low,
           clamp = fp_read(decoder, 3, type).low;
    fp_ref result = fp_new_row(decoder), in_range = fp_new_predicate(decoder);
    struct fp_uop *uop = emit_meeting(decoder, decoder->vector->shuffle, members, fp_read(decoder, 1, type));
    uop->mode = fp_take_one(decoder, "up down bfly idx");
    uop->refs[3] = amount;
    uop->refs[4] = clamp;
    uop->refs[5] = result | FP_WRITTEN;
    uop->refs[6] = in_range | FP_WRITTEN;
    fp_write_span(decoder, target, type, fp_word(result));
    fp_write_span(decoder, predicate, FP_PRED, fp_word(in_range));
}

/* The live members for which the predicate is as wanted. */
static struct fp_value ballot(struct fp_decoder *decoder, fp_ref members, fp_ref predicate, bool wanted)
{
    struct fp_value vote =
        fp_select(decoder, predicate, 32, fp_word(wanted ? FP_ONES : FP_ZEROS), fp_word(wanted ? FP_ZEROS : FP_ONES));
    return fp_word(meet(decoder, decoder->vector->ballot, members, vote));
}

static fp_ref is_empty(struct fp_decoder *decoder, struct fp_value lanes)
{
    return fp_test(decoder, decoder->vector->equal_word, lanes, FP_NOTHING);
}

static void decode_vote(struct fp_decoder *decoder)
{
    enum { BALLOT, ANY, ALL, UNIFORM };
    unsigned mode = fp_take_one(decoder, "ballot any all uni");
    struct fp_type type = fp_take_type(decoder, mode == BALLOT ? "b32" : "pred");
    fp_ref members = take_members(decoder), predicate = fp_read(decoder, 1, FP_PRED).low;
    struct fp_value result = ballot(decoder, members, predicate, mode != ALL);
    if (mode != BALLOT)
        result.low = is_empty(decoder, result);
    if (mode == ANY)
        fp_last_uop(decoder)->mode = FP_ALL_LANES;
    if (mode == UNIFORM)
        result.low =
            fp_logic(decoder, FP_LOGIC_OR, result.low, is_empty(decoder, ballot(decoder, members, predicate, false)));
    fp_write(decoder, type, result);
}

static uint32_t live_members(const struct fp_exec *exec, const struct fp_uop *uop, unsigned lane)
{
    return fp_row_at(exec, uop->refs[0])[lane] & exec->warp->live;
}

/* `mode` is set for match.all, which gives all the live members or nothing. */
static void finish_match(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask, const uint32_t *low,
                         const uint32_t *high)
{
    uint32_t results[FP_LANES];
    for (uint32_t left = mask, same; left; left &= ~same) {
        unsigned first = fp_first_lane(left);
        same = 0;
        for (unsigned lane = 0; lane < FP_LANES; lane++)
            same |= (uint32_t)(low[lane] == low[first] && high[lane] == high[first]) << lane;
        FP_EACH_LANE (lane, same & mask) {
            uint32_t members = live_members(exec, uop, lane);
            results[lane] = uop->mode && members & ~same ? 0 : members & same;
        }
    }
    FP_EACH_LANE (lane, mask)
        fp_row_at(exec, uop->refs[3])[lane] = results[lane];
}

static void decode_match(struct fp_decoder *decoder)
{
    static const struct fp_collective match = {finish_match};
    struct fp_span predicate, target = fp_split_pair(decoder, fp_take_operand(decoder, 0), &predicate);
    fp_ref members = take_members(decoder);
    fp_ref lanes = meet(decoder, &match, members, fp_read(decoder, 1, fp_take_type(decoder, "b32 b64")));
    fp_last_uop(decoder)->mode = fp_take_one(decoder, "any all");
    if (predicate.end)
        fp_write_span(decoder, predicate, FP_PRED,
                      fp_word(fp_test(decoder, decoder->vector->below_word, FP_NOTHING, fp_word(lanes))));
    fp_write_span(decoder, target, FP_B32, fp_word(lanes));
}

/* `mode` is the operation, and `number` the kind of the type. For floats, refs[4] is not 0 if a NaN wins. */
static void finish_reduction(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask, const uint32_t *low,
                             const uint32_t *high)
{
    (void)high;
    struct fp_reduction reduction = {(enum fp_rmw)uop->mode, {(uint8_t)uop->number, 32, 1, FP_F32}, false};
    uint32_t results[FP_LANES], members = 0, total = 0;
    FP_EACH_LANE (lane, mask) {
        if (live_members(exec, uop, lane) != members && (members = live_members(exec, uop, lane))) {
            total = low[fp_first_lane(members)];
            FP_EACH_LANE (other, members & (members - 1))
                fp_reduce_bytes(&reduction, &total, &low[other], sizeof total);
            FP_EACH_LANE (other, uop->refs[4] ? members : 0)
                total = __builtin_isnan(fp_as_float(low[other])) ? FP_CANONICAL_NAN : total;
        }
        results[lane] = total;
    }
    FP_EACH_LANE (lane, mask)
        fp_row_at(exec, uop->refs[3])[lane] = results[lane];
}

static void decode_reduction(struct fp_decoder *decoder)
{
    static const struct fp_collective reduction = {finish_reduction};
    struct fp_type type = fp_take_type(decoder, "u32 s32 b32 f32");
    fp_ref members = take_members(decoder), value = fp_read(decoder, 1, type).low;
    if (type.kind == FP_FLOAT && fp_take(decoder, "abs"))
        value = fp_with(decoder, decoder->vector->bit_and, value, ~FP_SIGN);
    fp_ref total = meet(decoder, &reduction, members, fp_word(value));
    struct fp_uop *uop = fp_last_uop(decoder);
    uop->mode = fp_take_rmw(decoder);
    uop->number = type.kind;
    uop->refs[4] = type.kind == FP_FLOAT && fp_take(decoder, "NaN") ? FP_ONES : FP_ZEROS;
    fp_write(decoder, type, fp_word(total));
}

/* The leader is the lowest live member. */
static void decode_elect(struct fp_decoder *decoder)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    struct fp_span predicate, target = fp_split_pair(decoder, fp_take_operand(decoder, 0), &predicate);
    struct fp_value own = fp_special(decoder, "%laneid");
    fp_ref members = meet(decoder, vector->ballot, take_members(decoder), fp_word(FP_ONES));
    fp_ref leader =
        fp_with(decoder, vector->count_leading_zeros, fp_with(decoder, vector->reverse_bits, members, 0), 0);
    fp_write_span(decoder, predicate, FP_PRED, fp_word(fp_test(decoder, vector->equal_word, own, fp_word(leader))));
    fp_write_span(decoder, target, FP_B32, fp_word(leader));
}

const struct fp_instruction fp_collective_instructions[] = {
    {"bar", decode_warp_barrier, 0, "warp"},
    {"shfl", decode_shuffle, 0, NULL},
    {"vote", decode_vote, 0, NULL},
    {"match", decode_match, 0, NULL},
    {"redux", decode_reduction, 0, NULL},
    {"elect", decode_elect, 0, NULL},
    {"activemask", decode_active_mask, 0, NULL},
    {0},
};
