/* Logic, shifts and bit fields. */
#include "lib/emulator/engine/instructions/instructions.h"

static struct fp_value on_words(struct fp_decoder *decoder, fp_handler *run, unsigned bits, struct fp_value a,
                                struct fp_value b, struct fp_value c)
{
    struct fp_value result = fp_word(fp_compute(decoder, run, a.low, b.low, c.low));
    if (bits == 64)
        result.high = fp_compute(decoder, run, a.high, b.high, c.high);
    return result;
}

static const struct fp_value ones = {FP_ONES, FP_ONES};

/* The variant is an enum fp_logic. */
static void decode_logic(struct fp_decoder *decoder)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    enum fp_logic logic = decoder->variant;
    struct fp_type type = fp_take_type(decoder, FP_BIT_TYPES " pred");
    struct fp_value a = fp_read(decoder, 1, type), b = logic == FP_LOGIC_NOT_A ? ones : fp_read(decoder, 2, type);
    fp_handler *run = logic == FP_LOGIC_AND ? vector->bit_and : logic == FP_LOGIC_OR ? vector->bit_or : vector->bit_xor;
    fp_write(decoder, type,
             type.kind == FP_PREDICATE ? fp_word(fp_logic(decoder, logic, a.low, b.low))
                                       : on_words(decoder, run, type.bits, a, b, FP_NOTHING));
}

static void decode_c_not(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, FP_BIT_TYPES);
    fp_ref is_zero =
        fp_test(decoder, decoder->vector->equal, fp_widen(decoder, fp_read(decoder, 1, type), type), FP_NOTHING);
    fp_write(decoder, type, fp_select(decoder, is_zero, 32, fp_wide_constant(decoder, 1), FP_NOTHING));
}

static void decode_look_up(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "b32");
    int combination = fp_take_any(decoder, "or and");
    struct fp_span predicate, target = fp_split_pair(decoder, fp_take_operand(decoder, 0), &predicate);
    struct fp_value a = fp_read(decoder, 1, type), b = fp_read(decoder, 2, type), c = fp_read(decoder, 3, type);
    struct fp_value result = fp_apply(decoder, decoder->vector->look_up_bits, 32, a, b, c);
    fp_last_uop(decoder)->mode = (uint32_t)fp_read_number(decoder, fp_take_operand(decoder, 4), type);
    if (combination >= 0) {
        fp_ref any = fp_test(decoder, decoder->vector->below_word, FP_NOTHING, result);
        fp_ref both =
            fp_logic(decoder, combination ? FP_LOGIC_AND : FP_LOGIC_OR, any, fp_read(decoder, 5, FP_PRED).low);
        fp_write_span(decoder, predicate, FP_PRED, fp_word(both));
    }
    fp_write_span(decoder, target, type, result);
}

static struct fp_value shift_left(struct fp_decoder *decoder, unsigned bits, struct fp_value a, fp_ref amount)
{
    return fp_apply(decoder, bits == 64 ? decoder->vector->shift_left_wide : decoder->vector->shift_left, bits, a,
                    fp_word(amount), FP_NOTHING);
}

static struct fp_value shift_right(struct fp_decoder *decoder, struct fp_type type, struct fp_value a, fp_ref amount)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    fp_handler *shifts[2][2] = {{vector->shift_right, vector->shift_signed},
                                {vector->shift_right_wide, vector->shift_signed_wide}};
    a.low = fp_extend(decoder, a.low, type);
    return fp_apply(decoder, shifts[type.bits == 64][type.kind == FP_SIGNED], type.bits, a, fp_word(amount),
                    FP_NOTHING);
}

static void decode_shift(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, FP_BIT_TYPES " " FP_INTEGER_TYPES);
    struct fp_value a = fp_read(decoder, 1, type);
    fp_ref amount = fp_read(decoder, 2, FP_B32).low;
    fp_write(decoder, type,
             decoder->variant ? shift_right(decoder, type, a, amount) : shift_left(decoder, type.bits, a, amount));
}

/* An operand that counts bits of a word: .wrap takes it modulo 32, and .clamp up to 32. */
static fp_ref read_amount(struct fp_decoder *decoder, unsigned index, bool wraps)
{
    fp_ref amount = fp_read(decoder, index, FP_B32).low;
    return wraps ? fp_with(decoder, decoder->vector->bit_and, amount, 31)
                 : fp_with(decoder, decoder->vector->min_unsigned, amount, 32);
}

static void decode_funnel_shift(struct fp_decoder *decoder)
{
    fp_handler *run = fp_take_one(decoder, "l r") ? decoder->vector->funnel_right : decoder->vector->funnel_left;
    struct fp_type type = fp_take_type(decoder, "b32");
    fp_ref a = fp_read(decoder, 1, type).low, b = fp_read(decoder, 2, type).low;
    fp_write(decoder, type,
             fp_word(fp_compute(decoder, run, a, b, read_amount(decoder, 3, fp_take_one(decoder, "clamp wrap")))));
}

static void decode_bit_mask(struct fp_decoder *decoder)
{
    bool wraps = fp_take_one(decoder, "clamp wrap");
    struct fp_type type = fp_take_type(decoder, "b32");
    fp_ref bits = fp_with(decoder, decoder->vector->low_bits, read_amount(decoder, 2, wraps), 0);
    fp_write(decoder, type, shift_left(decoder, 32, fp_word(bits), read_amount(decoder, 1, wraps)));
}

static void decode_extend(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "u32 s32");
    fp_ref a = fp_read(decoder, 1, type).low, width = read_amount(decoder, 2, fp_take_one(decoder, "clamp wrap"));
    fp_write(decoder, type,
             fp_word(type.kind == FP_SIGNED
                         ? fp_compute(decoder, decoder->vector->extend_sign, a, width, FP_ZEROS)
                         : fp_compute(decoder, decoder->vector->extract_unsigned, a, FP_ZEROS, width)));
}

static fp_ref low_byte(struct fp_decoder *decoder, fp_ref row)
{
    return fp_with(decoder, decoder->vector->bit_and, row, 255);
}

static void decode_extract(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "u32 s32 u64 s64");
    struct fp_value a = fp_read(decoder, 1, type);
    fp_ref position = fp_read(decoder, 2, FP_B32).low, length = fp_read(decoder, 3, FP_B32).low;
    if (type.bits == 32 && type.kind == FP_UNSIGNED) {
        fp_write(decoder, type,
                 fp_word(fp_compute(decoder, decoder->vector->extract_unsigned, a.low, position, length)));
        return;
    }
    length = fp_with(decoder, decoder->vector->min_unsigned, low_byte(decoder, length), type.bits);
    fp_ref spare = fp_compute(decoder, decoder->vector->subtract, fp_constant(decoder, type.bits), length, FP_ZEROS);
    struct fp_value field = shift_right(decoder, type, a, low_byte(decoder, position));
    fp_write(decoder, type, shift_right(decoder, type, shift_left(decoder, type.bits, field, spare), spare));
}

static void decode_insert(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "b32 b64");
    struct fp_value field = fp_read(decoder, 1, type), into = fp_read(decoder, 2, type);
    fp_ref position = low_byte(decoder, fp_read(decoder, 3, FP_B32).low),
           length = low_byte(decoder, fp_read(decoder, 4, FP_B32).low);
    struct fp_value bits = on_words(decoder, decoder->vector->bit_xor, type.bits,
                                    shift_left(decoder, type.bits, ones, length), ones, FP_NOTHING);
    bits = shift_left(decoder, type.bits, bits, position);
    field = shift_left(decoder, type.bits, field, position);
    fp_write(decoder, type, on_words(decoder, decoder->vector->bit_select, type.bits, into, field, bits));
}

static void decode_count_ones(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "b32 b64");
    struct fp_value counts =
        on_words(decoder, decoder->vector->count_ones, type.bits, fp_read(decoder, 1, type), FP_NOTHING, FP_NOTHING);
    fp_write(decoder, FP_B32,
             fp_word(type.bits == 64 ? fp_compute(decoder, decoder->vector->add, counts.low, counts.high, FP_ZEROS)
                                     : counts.low));
}

static fp_ref leading_zeros(struct fp_decoder *decoder, unsigned bits, struct fp_value a)
{
    struct fp_value counts = on_words(decoder, decoder->vector->count_leading_zeros, bits, a, FP_NOTHING, FP_NOTHING);
    if (bits < 64)
        return counts.low;
    fp_ref upper_is_zero = fp_with(decoder, decoder->vector->shift_right, counts.high, 5);
    return fp_compute(decoder, decoder->vector->multiply_add, upper_is_zero, counts.low, counts.high);
}

static void decode_leading_zeros(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "b32 b64");
    fp_write(decoder, FP_B32, fp_word(leading_zeros(decoder, type.bits, fp_read(decoder, 1, type))));
}

static void decode_find_highest(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "u32 s32 u64 s64");
    struct fp_value a = fp_read(decoder, 1, type);
    if (type.kind == FP_SIGNED)
        a = on_words(decoder, decoder->vector->bit_xor, type.bits, a, shift_right(decoder, type, a, FP_ONES),
                     FP_NOTHING);
    fp_ref zeros = leading_zeros(decoder, type.bits, a);
    if (fp_take(decoder, "shiftamt"))
        fp_write(decoder, FP_B32,
                 fp_select(decoder, fp_test(decoder, decoder->vector->equal, a, FP_NOTHING), 32, ones, fp_word(zeros)));
    else
        fp_write(decoder, FP_B32,
                 fp_word(fp_compute(decoder, decoder->vector->subtract, fp_constant(decoder, type.bits - 1U), zeros,
                                    FP_ZEROS)));
}

static uint32_t nth_set_bit(uint32_t bits, uint32_t base, int32_t offset)
{
    if (!offset)
        return base < 32 && bits >> base & 1 ? base : UINT32_MAX;
    int32_t step = offset < 0 ? -1 : 1;
    for (uint32_t position = base; position < 32; position += (uint32_t)step)
        if (bits >> position & 1 && !(offset -= step))
            return position;
    return UINT32_MAX;
}

static const struct fp_uop *find_nth(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    FP_EACH_LANE (lane, mask)
        fp_row_at(exec, uop->refs[0])[lane] =
            nth_set_bit(fp_row_at(exec, uop->refs[2])[lane], fp_row_at(exec, uop->refs[4])[lane],
                        (int32_t)fp_row_at(exec, uop->refs[6])[lane]);
    return uop + 1;
}

static void decode_find_nth(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "b32");
    struct fp_value bits = fp_read(decoder, 1, type), base = fp_read(decoder, 2, type),
                    offset = fp_read(decoder, 3, type);
    fp_write(decoder, type, fp_apply(decoder, find_nth, 32, bits, base, offset));
}

static void decode_reverse(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "b32 b64");
    struct fp_value words =
        on_words(decoder, decoder->vector->reverse_bits, type.bits, fp_read(decoder, 1, type), FP_NOTHING, FP_NOTHING);
    fp_write(decoder, type, type.bits == 64 ? (struct fp_value){words.high, words.low} : words);
}

static void decode_permute(struct fp_decoder *decoder)
{
    /* For each named mode, the selectors that the operand's low two bits stand for. */
    static const uint64_t selectors_of_mode[] = {0x6543543243213210, 0x0123701267015670, 0x3333222211110000,
                                                 0x3333322232113210, 0x3210221011100000, 0x3232101032321010};
    const struct fp_vector_handlers *vector = decoder->vector;
    struct fp_type type = fp_take_type(decoder, "b32");
    int mode = fp_take_any(decoder, "f4e b4e rc8 ecl ecr rc16");
    fp_ref a = fp_read(decoder, 1, type).low, b = fp_read(decoder, 2, type).low,
           selectors = fp_read(decoder, 3, type).low;
    if (mode >= 0) {
        fp_ref shift = fp_with(decoder, vector->shift_left, fp_with(decoder, vector->bit_and, selectors, 3), 4);
        selectors = shift_right(decoder, FP_B64, fp_wide_constant(decoder, selectors_of_mode[mode]), shift).low;
    }
    fp_write(decoder, type, fp_word(fp_compute(decoder, vector->permute_bytes, a, b, selectors)));
}

const struct fp_instruction fp_bit_instructions[] = {
    {"and", decode_logic, FP_LOGIC_AND, NULL}, {"or", decode_logic, FP_LOGIC_OR, NULL},
    {"xor", decode_logic, FP_LOGIC_XOR, NULL}, {"not", decode_logic, FP_LOGIC_NOT_A, NULL},
    {"cnot", decode_c_not, 0, NULL},           {"lop3", decode_look_up, 0, NULL},
    {"shl", decode_shift, false, NULL},        {"shr", decode_shift, true, NULL},
    {"shf", decode_funnel_shift, 0, NULL},     {"bmsk", decode_bit_mask, 0, NULL},
    {"szext", decode_extend, 0, NULL},         {"bfe", decode_extract, 0, NULL},
    {"bfi", decode_insert, 0, NULL},           {"popc", decode_count_ones, 0, NULL},
    {"clz", decode_leading_zeros, 0, NULL},    {"bfind", decode_find_highest, 0, NULL},
    {"fns", decode_find_nth, 0, NULL},         {"brev", decode_reverse, 0, NULL},
    {"prmt", decode_permute, 0, NULL},         {0},
};
