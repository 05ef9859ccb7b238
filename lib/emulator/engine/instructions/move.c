/* Moves, and what is computed from addresses. */
#include "lib/emulator/engine/instructions/packing.h"
#include "lib/emulator/engine/run/memory.h"

/* A list in braces on either side of a scalar move cuts the value into that many pieces. */
static struct fp_data_shape shape_of_operand(struct fp_decoder *decoder, struct fp_span span,
                                             struct fp_data_shape whole)
{
    unsigned count = fp_count_elements(decoder, span);
    if (count < 2 || count == whole.count || count & (count - 1) ||
        count > FP_MIN(fp_data_bytes(whole), FP_MOST_DATA_WORDS))
        return whole;
    return (struct fp_data_shape){fp_integer_type(FP_BITS, 8 * fp_data_bytes(whole) / count), count};
}

static void decode_move(struct fp_decoder *decoder)
{
    struct fp_data_shape shape = fp_take_data_shape(decoder, FP_DATA_TYPES " pred");
    struct fp_span to = fp_take_operand(decoder, 0), from = fp_take_operand(decoder, 1);
    fp_ref words[FP_MOST_DATA_WORDS] = {FP_ZEROS};
    fp_read_words(decoder, from, shape_of_operand(decoder, from, shape), words);
    fp_write_words(decoder, to, shape_of_operand(decoder, to, shape), words);
}

static enum fp_state_space take_named_space(struct fp_decoder *decoder)
{
    enum fp_state_space space = fp_take_space(decoder);
    if (space == FP_IN_GENERIC)
        fp_refuse_instruction(decoder, "an instruction lacks its state space");
    return space;
}

static void decode_convert_address(struct fp_decoder *decoder)
{
    bool from_generic = fp_take(decoder, "to");
    enum fp_state_space space = take_named_space(decoder);
    struct fp_type type = fp_take_type(decoder, from_generic ? "u64 u32" : "u64");
    struct fp_value address = fp_read(decoder, 1, type);
    /* The address of a parameter is generic from the start. */
    if (space != FP_IN_GLOBAL && !(space == FP_IN_PARAMETER && address.high))
        address.high = from_generic ? FP_ZEROS : fp_constant(decoder, fp_window_of(space));
    fp_write(decoder, type, address);
}

static fp_ref rank_in(struct fp_decoder *decoder, fp_ref address)
{
    return fp_with(decoder, decoder->vector->shift_right, address, FP_RANK_SHIFT);
}

static fp_ref is_constant(struct fp_decoder *decoder, struct fp_value address)
{
    struct fp_value offset = fp_apply(decoder, decoder->vector->subtract_wide, 64, address,
                                      fp_wide_constant(decoder, decoder->constant_start), FP_NOTHING);
    return fp_test(decoder, decoder->vector->below, offset, fp_wide_constant(decoder, decoder->constant_bytes));
}

static void decode_is_in_space(struct fp_decoder *decoder)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    if (fp_take(decoder, "const")) {
        fp_write(decoder, FP_PRED, fp_word(is_constant(decoder, fp_read(decoder, 1, FP_B64))));
        return;
    }
    enum fp_state_space space = take_named_space(decoder);
    struct fp_value address = fp_read(decoder, 1, FP_B64), window = fp_word(address.high);
    fp_ref result;
    if (space == FP_IN_GLOBAL) {
        /* Parameters lie within the global window. */
        fp_ref other = fp_with(decoder, vector->subtract, address.high, FP_SHARED_WINDOW);
        result = fp_test(decoder, vector->below_word, fp_wide_constant(decoder, FP_LOCAL_WINDOW - FP_SHARED_WINDOW),
                         fp_word(other));
        result = fp_logic(decoder, FP_LOGIC_A_NOT_B, result, is_constant(decoder, address));
    } else if (space == FP_IN_SHARED) {
        struct fp_value own = {fp_block_word(decoder, FP_CLUSTER_CTARANK), fp_constant(decoder, FP_SHARED_WINDOW)};
        result = fp_test(decoder, vector->equal, own, (struct fp_value){rank_in(decoder, address.low), address.high});
    } else {
        result = fp_test(decoder, vector->equal_word, window, fp_wide_constant(decoder, fp_window_of(space)));
    }
    fp_write(decoder, FP_PRED, fp_word(result));
}

static void decode_map_address(struct fp_decoder *decoder)
{
    fp_take(decoder, "shared::cluster");
    struct fp_type type = fp_take_type(decoder, "u32 u64");
    struct fp_value address = fp_read(decoder, 1, type);
    fp_ref rank = fp_with(decoder, decoder->vector->shift_left, fp_read(decoder, 2, FP_B32).low, FP_RANK_SHIFT);
    address.low = fp_compute(decoder, decoder->vector->bit_select, rank, address.low,
                             fp_constant(decoder, FP_SHARED_OFFSET_MASK));
    fp_write(decoder, type, address);
}

static void decode_get_rank(struct fp_decoder *decoder)
{
    fp_take(decoder, "shared::cluster");
    struct fp_value address = fp_read(decoder, 1, fp_take_type(decoder, "u32 u64"));
    fp_write(decoder, FP_B32, fp_word(rank_in(decoder, address.low)));
}

const struct fp_instruction fp_move_instructions[] = {
    {"mov", decode_move, 0, NULL},
    {"cvta", decode_convert_address, 0, NULL},
    {"isspacep", decode_is_in_space, 0, NULL},
    {"mapa", decode_map_address, 0, NULL},
    {"getctarank", decode_get_rank, 0, NULL},
    {0},
};
