/* cvt. The common conversions have vector handlers, and one slow handler does all the others. */
#include "lib/emulator/engine/instructions/floating.h"

#include <math.h>

#define CONVERTED_TYPES \
    FP_INTEGER_TYPES " s8 u8 f32 f64 f16 f16x2 bf16 bf16x2 tf32 e4m3x2 e5m2x2 e2m3x2 e3m2x2 e2m1x2 ue8m0x2"

struct conversion {
    struct fp_type to, from;
    enum fp_rounding rounding;
    enum fp_overflow overflow;
    int integer_rounding; /* an enum fp_rounding, or -1 */
    bool flushes, saturates, at_least_zero;
};

static __int128 integer_value(struct fp_type type, uint64_t bits)
{
    return type.kind == FP_SIGNED ? (__int128)(int64_t)bits : (__int128)bits;
}

static uint64_t clamp_integer(struct fp_type type, __int128 value)
{
    __int128 end = (__int128)1 << (type.bits - (type.kind == FP_SIGNED)), least = type.kind == FP_SIGNED ? -end : 0;
    return (uint64_t)(value < least ? least : value >= end ? end - 1 : value);
}

/* A double has no room for a long integer's lowest bits, so they are kept as one that says whether any was set. */
static double real_value(struct fp_type type, uint64_t bits)
{
    if (type.kind == FP_FLOAT)
        return fp_float_value(type.format, bits);
    __int128 value = integer_value(type, bits);
    uint64_t size = (uint64_t)(value < 0 ? -value : value);
    if (size >> 53)
        size = (size & ~0xfffULL) | (size & 0xfff ? 0x800 : 0);
    return value < 0 ? -(double)size : (double)size;
}

static uint64_t convert_one(const struct conversion *how, uint64_t bits)
{
    if (how->to.kind != FP_FLOAT && how->from.kind != FP_FLOAT)
        return clamp_integer(how->to, integer_value(how->from, bits));
    double value = real_value(how->from, bits);
    if (how->to.kind == FP_FLOAT)
        return fp_round_float(how->to.format, how->at_least_zero && value <= 0 ? 0 : value, how->rounding,
                              how->overflow);
    if (isnan(value))
        return how->from.bits == 64 || how->to.bits == 64 ? 1ULL << (how->to.bits - 1) : 0;
    return clamp_integer(how->to, (__int128)fmax(fmin(value, 0x1p65), -0x1p65));
}

static const struct fp_uop *convert_lanes(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    FP_EACH_LANE (lane, mask)
        fp_set_wide(exec, uop->refs, lane, convert_one(uop->detail, fp_wide_at(exec, uop->refs + 2, lane)));
    return uop + 1;
}

static struct fp_value convert_slowly(struct fp_decoder *decoder, const struct conversion *how, struct fp_value value)
{
    value = fp_apply(decoder, convert_lanes, 64, value, FP_NOTHING, FP_NOTHING);
    fp_last_uop(decoder)->detail = fp_keep(decoder, how, sizeof *how);
    return value;
}

static struct fp_value convert_rounded(struct fp_decoder *decoder, fp_handler *run, const struct conversion *how,
                                       struct fp_value value)
{
    value = fp_apply(decoder, run, how->to.bits, value, FP_NOTHING, FP_NOTHING);
    fp_set_rounding(decoder, how->rounding);
    return value;
}

static struct fp_value from_integer(struct fp_decoder *decoder, const struct conversion *how, struct fp_value value)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    bool is_signed = how->from.kind == FP_SIGNED, is_wide = how->from.bits == 64;
    if (how->to.kind != FP_FLOAT && !how->saturates && how->to.bits <= how->from.bits)
        return value;
    if (how->to.kind != FP_FLOAT && !how->saturates)
        return how->to.bits == 64 ? fp_widen(decoder, value, how->from)
                                  : fp_word(fp_extend(decoder, value.low, how->from));
    if (how->to.kind == FP_FLOAT && how->saturates) {
        value = fp_widen(decoder, value, how->from);
        fp_ref positive = fp_test(decoder, is_signed ? vector->less : vector->below, FP_NOTHING, value);
        value = fp_select(decoder, positive, 32, fp_wide_constant(decoder, 1), FP_NOTHING);
    }
    if (how->to.kind != FP_FLOAT || how->to.format > FP_F32)
        return convert_slowly(decoder, how, fp_widen(decoder, value, how->from));
    fp_handler *handlers[2][2][2] = {
        {{vector->f64_from_s64, vector->f64_from_s32}, {vector->f64_from_u64, vector->f64_from_s64}},
        {{vector->f32_from_u32, vector->f32_from_s32}, {vector->f32_from_u64, vector->f32_from_s64}}};
    value.low = fp_extend(decoder, value.low, how->from);
    return convert_rounded(decoder, handlers[how->to.format == FP_F32][is_wide][is_signed], how, value);
}

/* One element. The result is in the low bits. */
static struct fp_value from_float(struct fp_decoder *decoder, struct conversion how, struct fp_value value,
                                  unsigned element)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    if (how.from.format > FP_BF16)
        return convert_slowly(decoder, &how,
                              fp_word(fp_with(decoder, vector->shift_right, value.low, element * how.from.bits / 2)));
    value = fp_unpack_float(decoder, value, how.from, element, how.flushes && how.from.format == FP_F32);
    unsigned bits = fp_working_bits(how.from);
    how.from = (struct fp_type){FP_FLOAT, (uint8_t)bits, 1, bits == 64 ? FP_F64 : FP_F32};
    fp_handler *roundings[2][4] = {{vector->round_f32, vector->truncate_f32, vector->floor_f32, vector->ceil_f32},
                                   {vector->round_f64, vector->truncate_f64, vector->floor_f64, vector->ceil_f64}};
    if (how.integer_rounding >= 0 && (how.to.kind == FP_FLOAT || how.integer_rounding != FP_TO_ZERO))
        value = fp_apply(decoder, roundings[bits == 64][how.integer_rounding], bits, value, FP_NOTHING, FP_NOTHING);
    if (how.to.kind != FP_FLOAT)
        return how.to.kind == FP_SIGNED && how.to.bits == 32 && bits == 32
                   ? fp_apply(decoder, vector->s32_from_f32, 32, value, FP_NOTHING, FP_NOTHING)
                   : convert_slowly(decoder, &how, value);
    if (how.saturates)
        value = fp_saturate_float(decoder, value, bits);
    if (how.to.format <= FP_F32 && how.to.bits != bits)
        value = convert_rounded(decoder, bits == 64 ? vector->f32_from_f64 : vector->f64_from_f32, &how, value);
    bool is_plain = !how.rounding && !how.overflow && !how.at_least_zero;
    if (how.to.format > FP_F32 && !(is_plain && bits == 32 && (how.to.format == FP_F16 || how.to.format == FP_BF16)))
        return convert_slowly(decoder, &how, value);
    how.to.elements = 1;
    return fp_pack_floats(decoder, &value, how.to, how.flushes && how.to.format == FP_F32);
}

static struct conversion take_conversion(struct fp_decoder *decoder)
{
    struct conversion how = {.to = fp_take_type(decoder, CONVERTED_TYPES), .integer_rounding = -1};
    how.from = fp_take_type(decoder, CONVERTED_TYPES);
    bool is_narrow = how.to.kind == FP_FLOAT && how.to.format > FP_F32;
    if (how.from.kind == FP_FLOAT)
        how.integer_rounding = fp_take_any(decoder, "rni rzi rmi rpi");
    if (how.to.kind == FP_FLOAT)
        how.rounding = fp_take_or_first(decoder, is_narrow ? "rn rz rm rp rna" : "rn rz rm rp");
    how.flushes = fp_take(decoder, "ftz");
    how.saturates = fp_take(decoder, "sat");
    how.at_least_zero = is_narrow && fp_take(decoder, "relu");
    how.overflow = is_narrow && fp_take(decoder, "satfinite") ? FP_TO_LARGEST : FP_TO_INFINITY;
    if (how.from.elements > how.to.elements || (how.from.format > FP_BF16 && how.to.format <= FP_F32))
        fp_refuse_instruction(decoder, "the emulator does not know this conversion");
    return how;
}

/* A pair comes from another pair, or from two operands of which the first is its upper half. */
static void decode_convert(struct fp_decoder *decoder)
{
    struct conversion how = take_conversion(decoder);
    struct fp_value results[2] = {FP_NOTHING, FP_NOTHING};
    for (unsigned i = 0; i < how.to.elements; i++) {
        struct fp_value value = fp_read(decoder, how.to.elements > how.from.elements ? 2 - i : 1, how.from);
        results[i] = how.from.kind == FP_FLOAT ? from_float(decoder, how, value, i % how.from.elements)
                                               : from_integer(decoder, &how, value);
    }
    if (how.to.elements == 2)
        results[0].low = fp_compute(decoder, decoder->vector->multiply_add, results[1].low,
                                    fp_constant(decoder, (uint32_t)(1ULL << how.to.bits / 2)), results[0].low);
    fp_write(decoder, how.to, results[0]);
}

static void decode_convert_and_pack(struct fp_decoder *decoder)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    fp_take_one(decoder, "pack");
    fp_take_one(decoder, "sat");
    struct fp_type to = fp_take_type(decoder, "u16 s16 u8 s8 u4 s4 u2 s2"), from = fp_take_type(decoder, "s32");
    fp_ref packed = to.bits < 16 ? fp_read(decoder, 3, fp_take_type(decoder, "b32")).low : FP_ZEROS;
    for (unsigned i = 1; i <= 2; i++) {
        fp_ref value =
            fp_with(decoder, vector->max_signed, fp_read(decoder, i, from).low, (uint32_t)clamp_integer(to, INT32_MIN));
        value = fp_with(decoder, vector->min_signed, value, (uint32_t)clamp_integer(to, INT32_MAX));
        value = fp_extend(decoder, value, fp_integer_type(FP_BITS, to.bits));
        packed = fp_compute(decoder, vector->multiply_add, packed, fp_constant(decoder, 1U << to.bits), value);
    }
    fp_write(decoder, FP_B32, fp_word(packed));
}

const struct fp_instruction fp_convert_instructions[] = {
    {"cvt", decode_convert_and_pack, 0, "pack"},
    {"cvt", decode_convert, 0, NULL},
    {0},
};
