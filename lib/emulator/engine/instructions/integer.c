/* Integer arithmetic. */
#include "lib/emulator/engine/instructions/instructions.h"

enum { SUBTRACTS = 1, TAKES_CARRY = 2, ADDS = 4, IN_24_BITS = 8, WANTS_REMAINDER = 16, WANTS_LARGER = 32 };
enum product_part { LOW, HIGH, WIDE };

#define PACKED_TYPES " s16x2 u16x2"

static struct fp_value read_extended(struct fp_decoder *decoder, unsigned index, struct fp_type type)
{
    struct fp_value value = fp_read(decoder, index, type);
    return (struct fp_value){fp_extend(decoder, value.low, type), value.high};
}

static struct fp_value add(struct fp_decoder *decoder, unsigned bits, struct fp_value a, struct fp_value b)
{
    return fp_apply(decoder, bits == 64 ? decoder->vector->add_wide : decoder->vector->add, bits, a, b, FP_NOTHING);
}

static struct fp_value subtract(struct fp_decoder *decoder, unsigned bits, struct fp_value a, struct fp_value b)
{
    return fp_apply(decoder, bits == 64 ? decoder->vector->subtract_wide : decoder->vector->subtract, bits, a, b,
                    FP_NOTHING);
}

static struct fp_value multiply_add(struct fp_decoder *decoder, unsigned bits, struct fp_value a, struct fp_value b,
                                    struct fp_value c)
{
    return fp_apply(decoder, bits == 64 ? decoder->vector->multiply_add_wide : decoder->vector->multiply_add, bits, a,
                    b, c);
}

static fp_ref is_less(struct fp_decoder *decoder, struct fp_type type, struct fp_value a, struct fp_value b)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    fp_handler *tests[2][2] = {{vector->below_word, vector->less_word}, {vector->below, vector->less}};
    return fp_test(decoder, tests[type.bits == 64][type.kind == FP_SIGNED], a, b);
}

/* Runs a word's operation on each half of the first two operands. */
static struct fp_value on_halves(struct fp_decoder *decoder, fp_handler *run, struct fp_type type, bool at_least_zero)
{
    struct fp_type half = fp_integer_type(type.kind, 16);
    fp_ref results[2], inputs[] = {fp_read(decoder, 1, type).low, fp_read(decoder, 2, type).low};
    for (unsigned i = 0; i < 2; i++) {
        fp_ref a = fp_extend(decoder, fp_with(decoder, decoder->vector->shift_right, inputs[0], 16 * i), half);
        fp_ref b = fp_extend(decoder, fp_with(decoder, decoder->vector->shift_right, inputs[1], 16 * i), half);
        results[i] = fp_compute(decoder, run, a, b, FP_ZEROS);
        if (at_least_zero)
            results[i] = fp_with(decoder, decoder->vector->max_signed, results[i], 0);
    }
    return fp_word(fp_compute(decoder, decoder->vector->pack_halves, results[0], results[1], FP_ZEROS));
}

/* As in the hardware, a subtraction adds the complement, so its flag is set when nothing is borrowed. */
static struct fp_value add_with_carry(struct fp_decoder *decoder, unsigned bits, struct fp_value a, struct fp_value b,
                                      bool sets_carry)
{
    bool subtracts = decoder->variant & SUBTRACTS;
    fp_ref carry = decoder->variant & TAKES_CARRY ? decoder->carry : fp_constant(decoder, subtracts);
    fp_ref left[] = {a.low, a.high}, right[] = {b.low, b.high}, sum[] = {FP_ZEROS, FP_ZEROS};
    for (unsigned i = 0; i < (bits == 64 ? 2U : 1U); i++) {
        fp_ref addend = subtracts ? fp_with(decoder, decoder->vector->bit_xor, right[i], UINT32_MAX) : right[i];
        struct fp_value total = add(decoder, 64, add(decoder, 64, fp_word(left[i]), fp_word(addend)), fp_word(carry));
        sum[i] = total.low;
        carry = total.high;
    }
    if (sets_carry)
        fp_assign(decoder, &decoder->carry, &carry, 1);
    return (struct fp_value){sum[0], sum[1]};
}

static struct fp_value finish_sum(struct fp_decoder *decoder, struct fp_type type, struct fp_value a, struct fp_value b)
{
    bool subtracts = decoder->variant & SUBTRACTS, sets_carry = type.bits >= 32 && fp_take(decoder, "cc");
    if (sets_carry || decoder->variant & TAKES_CARRY)
        return add_with_carry(decoder, type.bits, a, b, sets_carry);
    if (type.bits == 32 && type.kind == FP_SIGNED && fp_take(decoder, "sat"))
        return fp_apply(decoder, subtracts ? decoder->vector->subtract_saturated : decoder->vector->add_saturated, 32,
                        a, b, FP_NOTHING);
    return (subtracts ? subtract : add)(decoder, type.bits, a, b);
}

static void decode_add(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, decoder->variant ? FP_INTEGER_TYPES : FP_INTEGER_TYPES PACKED_TYPES);
    if (type.elements > 1) {
        fp_write(decoder, type, on_halves(decoder, decoder->vector->add, type, false));
        return;
    }
    struct fp_value a = fp_read(decoder, 1, type), b = fp_read(decoder, 2, type);
    fp_write(decoder, type, finish_sum(decoder, type, a, b));
}

static struct fp_value product(struct fp_decoder *decoder, struct fp_type type, enum product_part part,
                               struct fp_value a, struct fp_value b)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    bool is_signed = type.kind == FP_SIGNED;
    unsigned width = decoder->variant & IN_24_BITS ? 24 : type.bits;
    if (part == LOW && width == type.bits)
        return multiply_add(decoder, type.bits, a, b, FP_NOTHING);
    if (width == 64)
        return fp_apply(decoder, is_signed ? vector->high_signed_wide : vector->high_unsigned_wide, 64, a, b,
                        FP_NOTHING);
    if (width == 32 && part == HIGH)
        return fp_apply(decoder, is_signed ? vector->high_signed : vector->high_unsigned, 32, a, b, FP_NOTHING);
    a.low = fp_extend(decoder, a.low, fp_integer_type(type.kind, width));
    b.low = fp_extend(decoder, b.low, fp_integer_type(type.kind, width));
    struct fp_value whole =
        fp_apply(decoder, is_signed ? vector->widening_signed : vector->widening_unsigned, 64, a, b, FP_NOTHING);
    return part == HIGH
               ? fp_word(fp_compute(decoder, vector->funnel_right, whole.low, whole.high, fp_constant(decoder, 16)))
               : whole;
}

static void decode_multiply(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, decoder->variant & IN_24_BITS ? "s32 u32" : FP_INTEGER_TYPES);
    enum product_part part = fp_take_one(decoder, type.bits == 64 ? "lo hi" : "lo hi wide");
    struct fp_type result = fp_integer_type(type.kind, part == WIDE ? 2 * type.bits : type.bits);
    struct fp_value a = fp_read(decoder, 1, type), b = fp_read(decoder, 2, type);
    if (decoder->variant == ADDS && part == LOW && !fp_has(decoder, "cc")) {
        fp_write(decoder, type, multiply_add(decoder, type.bits, a, b, fp_read(decoder, 3, type)));
        return;
    }
    struct fp_value value = product(decoder, type, part, a, b);
    if (decoder->variant & ADDS)
        value = finish_sum(decoder, result, value, fp_read(decoder, 3, result));
    fp_write(decoder, result, value);
}

static void decode_divide(struct fp_decoder *decoder)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    struct fp_type type = fp_take_type(decoder, FP_INTEGER_TYPES);
    fp_handler *divisions[2][2] = {{vector->divide_unsigned, vector->divide_signed},
                                   {vector->divide_unsigned_wide, vector->divide_signed_wide}};
    struct fp_value a = read_extended(decoder, 1, type), b = read_extended(decoder, 2, type);
    struct fp_value value =
        fp_apply(decoder, divisions[type.bits == 64][type.kind == FP_SIGNED], type.bits, a, b, FP_NOTHING);
    if (decoder->variant & WANTS_REMAINDER)
        value = subtract(decoder, type.bits, a, multiply_add(decoder, type.bits, value, b, FP_NOTHING));
    fp_write(decoder, type, value);
}

static void decode_negate(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "s32 s64 s16");
    fp_write(decoder, type, subtract(decoder, type.bits, FP_NOTHING, fp_read(decoder, 1, type)));
}

static struct fp_value distance(struct fp_decoder *decoder, struct fp_type type, struct fp_value a, struct fp_value b)
{
    struct fp_value up = subtract(decoder, type.bits, b, a), down = subtract(decoder, type.bits, a, b);
    return fp_select(decoder, is_less(decoder, type, a, b), type.bits, up, down);
}

static void decode_absolute(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "s32 s64 s16");
    struct fp_value a = read_extended(decoder, 1, type);
    fp_write(decoder, type,
             type.bits == 64 ? distance(decoder, type, a, FP_NOTHING)
                             : fp_apply(decoder, decoder->vector->absolute, 32, a, FP_NOTHING, FP_NOTHING));
}

static void decode_sum_of_distance(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, FP_INTEGER_TYPES);
    struct fp_value a = read_extended(decoder, 1, type), b = read_extended(decoder, 2, type);
    struct fp_value apart = distance(decoder, type, a, b);
    fp_write(decoder, type, add(decoder, type.bits, apart, fp_read(decoder, 3, type)));
}

static void decode_extreme(struct fp_decoder *decoder)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    struct fp_type type = fp_take_type(decoder, FP_INTEGER_TYPES PACKED_TYPES);
    bool larger = decoder->variant & WANTS_LARGER, is_signed = type.kind == FP_SIGNED;
    bool at_least_zero = is_signed && type.bits == 32 && fp_take(decoder, "relu");
    fp_handler *choices[2][2] = {{vector->min_unsigned, vector->min_signed},
                                 {vector->max_unsigned, vector->max_signed}};
    if (type.elements > 1) {
        fp_write(decoder, type, on_halves(decoder, choices[larger][is_signed], type, at_least_zero));
        return;
    }
    struct fp_value a = read_extended(decoder, 1, type), b = read_extended(decoder, 2, type);
    struct fp_value value = type.bits == 64
                                ? fp_select(decoder, is_less(decoder, type, a, b), 64, larger ? b : a, larger ? a : b)
                                : fp_apply(decoder, choices[larger][is_signed], 32, a, b, FP_NOTHING);
    if (at_least_zero)
        value.low = fp_with(decoder, vector->max_signed, value.low, 0);
    fp_write(decoder, type, value);
}

static void decode_dot_of_four(struct fp_decoder *decoder)
{
    struct fp_type first = fp_take_type(decoder, "u32 s32"), second = fp_take_type(decoder, "u32 s32");
    fp_ref a = fp_read(decoder, 1, first).low, b = fp_read(decoder, 2, second).low;
    fp_ref sum = fp_compute(decoder, decoder->vector->dot_bytes, a, b, fp_read(decoder, 3, FP_B32).low);
    fp_last_uop(decoder)->mode =
        (first.kind == FP_SIGNED ? FP_FIRST_SIGNED : 0) | (second.kind == FP_SIGNED ? FP_SECOND_SIGNED : 0);
    fp_write(decoder, FP_B32, fp_word(sum));
}

static void decode_dot_of_two(struct fp_decoder *decoder)
{
    unsigned first_byte = 2 * fp_take_one(decoder, "lo hi");
    struct fp_type first = fp_take_type(decoder, "u32 s32"), second = fp_take_type(decoder, "u32 s32");
    fp_ref a = fp_read(decoder, 1, first).low, b = fp_read(decoder, 2, second).low,
           sum = fp_read(decoder, 3, FP_B32).low;
    for (unsigned i = 0; i < 2; i++) {
        fp_ref half = fp_extend(decoder, fp_with(decoder, decoder->vector->shift_right, a, 16 * i),
                                fp_integer_type(first.kind, 16));
        fp_ref byte = fp_with(decoder, decoder->vector->shift_right, b, 8 * (first_byte + i));
        sum = fp_compute(decoder, decoder->vector->multiply_add, half,
                         fp_extend(decoder, byte, fp_integer_type(second.kind, 8)), sum);
    }
    fp_write(decoder, FP_B32, fp_word(sum));
}

const struct fp_instruction fp_integer_instructions[] = {
    {"add", decode_add, 0, NULL},
    {"sub", decode_add, SUBTRACTS, NULL},
    {"addc", decode_add, TAKES_CARRY, NULL},
    {"subc", decode_add, SUBTRACTS | TAKES_CARRY, NULL},
    {"mul", decode_multiply, 0, NULL},
    {"mad", decode_multiply, ADDS, NULL},
    {"madc", decode_multiply, ADDS | TAKES_CARRY, NULL},
    {"mul24", decode_multiply, IN_24_BITS, NULL},
    {"mad24", decode_multiply, ADDS | IN_24_BITS, NULL},
    {"div", decode_divide, 0, NULL},
    {"rem", decode_divide, WANTS_REMAINDER, NULL},
    {"neg", decode_negate, 0, NULL},
    {"abs", decode_absolute, 0, NULL},
    {"sad", decode_sum_of_distance, 0, NULL},
    {"min", decode_extreme, 0, NULL},
    {"max", decode_extreme, WANTS_LARGER, NULL},
    {"dp4a", decode_dot_of_four, 0, NULL},
    {"dp2a", decode_dot_of_two, 0, NULL},
    {0},
};
