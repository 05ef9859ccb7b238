/* Floating-point arithmetic. An approximate instruction is computed as exactly as the C library can, which lies within
 * PTX's bounds. A multiplication and an addition are never fused, though a GPU's assembler may fuse those without .rn.
 */
#include "lib/emulator/engine/instructions/floating.h"

#include <fenv.h>

enum operation { ADD, SUBTRACT, MULTIPLY, FMA, DIVIDE, RECIPROCAL, SQRT, RSQRT, SIN, COS, LOG2, EXP2, TANH, MIN, MAX };

static struct fp_value unary(struct fp_decoder *decoder, fp_handler *run, unsigned bits, struct fp_value a)
{
    return fp_apply(decoder, run, bits, a, FP_NOTHING, FP_NOTHING);
}

static struct fp_value flush(struct fp_decoder *decoder, struct fp_value value, struct fp_type type)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    return unary(decoder,
                 type.format == FP_F64   ? vector->flush_f64
                 : type.format == FP_F16 ? vector->flush_f16
                                         : vector->flush_f32,
                 fp_working_bits(type), value);
}

struct fp_value fp_unpack_float(struct fp_decoder *decoder, struct fp_value value, struct fp_type type,
                                unsigned element, bool flushes)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    if (type.format == FP_F32)
        value = fp_word(element ? value.high : value.low);
    else if (type.format == FP_BF16)
        value.low = element ? fp_with(decoder, vector->bit_and, value.low, 0xffff0000)
                            : fp_with(decoder, vector->shift_left, value.low, 16);
    else if (element)
        value.low = fp_with(decoder, vector->shift_right, value.low, 16);
    if (flushes)
        value = flush(decoder, value, type);
    return type.format == FP_F16 ? unary(decoder, vector->f32_from_f16, 32, value) : value;
}

struct fp_value fp_pack_floats(struct fp_decoder *decoder, struct fp_value *elements, struct fp_type type, bool flushes)
{
    for (unsigned i = 0; i < type.elements; i++) {
        if (type.format == FP_F16)
            elements[i] = unary(decoder, decoder->vector->f16_from_f32, 32, elements[i]);
        if (flushes)
            elements[i] = flush(decoder, elements[i], type);
        if (type.format == FP_BF16)
            elements[i] = unary(decoder, decoder->vector->bf16_from_f32, 32, elements[i]);
    }
    if (type.elements == 1)
        return elements[0];
    if (type.format == FP_F32)
        return (struct fp_value){elements[0].low, elements[1].low};
    return fp_apply(decoder, decoder->vector->pack_halves, 32, elements[0], elements[1], FP_NOTHING);
}

struct fp_value fp_saturate_float(struct fp_decoder *decoder, struct fp_value value, unsigned bits)
{
    return unary(decoder, bits == 64 ? decoder->vector->saturate_f64 : decoder->vector->saturate_f32, bits, value);
}

static const struct fp_uop *run_rounded(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    fesetround((int)uop->mode);
    (*(fp_handler *const *)uop->detail)(exec, uop, mask);
    fesetround(FE_TONEAREST);
    return uop + 1;
}

void fp_set_rounding(struct fp_decoder *decoder, enum fp_rounding rounding)
{
    struct fp_uop *uop = fp_last_uop(decoder);
    if (rounding == FP_TO_NEAREST)
        return;
    uop->detail = fp_keep(decoder, &uop->run, sizeof uop->run);
    uop->run = run_rounded;
    uop->mode = rounding == FP_TO_ZERO ? FE_TOWARDZERO : rounding == FP_DOWNWARD ? FE_DOWNWARD : FE_UPWARD;
}

struct arithmetic {
    enum operation operation;
    struct fp_type type;
    enum fp_rounding rounding;
    bool flushes, approximates;
    bool keeps_nans, xors_signs, drops_signs; /* for MIN and MAX */
    unsigned operand_count;
};

static fp_handler *handler_for(const struct fp_vector_handlers *vector, const struct arithmetic *how)
{
    fp_handler *of_f32[] = {vector->add_f32,
                            vector->subtract_f32,
                            vector->multiply_f32,
                            how->type.format == FP_F32 ? vector->fma_f32 : vector->fma_odd_f32,
                            how->approximates ? vector->divide_fast_f32 : vector->divide_f32,
                            vector->divide_f32,
                            vector->sqrt_f32,
                            vector->rsqrt_f32,
                            vector->sin_f32,
                            vector->cos_f32,
                            vector->log2_f32,
                            vector->exp2_f32,
                            vector->tanh_f32,
                            vector->min_f32,
                            vector->max_f32};
    fp_handler *of_f64[] = {
        vector->add_f64,    vector->subtract_f64, vector->multiply_f64, vector->fma_f64,         vector->divide_f64,
        vector->divide_f64, vector->sqrt_f64,     vector->divide_f64,   [MIN] = vector->min_f64, vector->max_f64};
    return (how->type.format == FP_F64 ? of_f64 : of_f32)[how->operation];
}

static struct fp_value choose(struct fp_decoder *decoder, const struct arithmetic *how, const struct fp_value *inputs)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    struct fp_value best = FP_NOTHING;
    for (unsigned i = 0; i < how->operand_count; i++) {
        struct fp_value next =
            how->drops_signs ? fp_word(fp_with(decoder, vector->bit_and, inputs[i].low, ~FP_SIGN)) : inputs[i];
        struct fp_value chosen =
            i ? fp_apply(decoder, handler_for(vector, how), fp_working_bits(how->type), best, next, FP_NOTHING) : next;
        best = i && how->keeps_nans ? fp_apply(decoder, vector->keep_nans_f32, 32, chosen, best, next) : chosen;
    }
    if (!how->xors_signs)
        return best;
    fp_ref signs = fp_compute(decoder, vector->bit_xor, inputs[0].low, inputs[1].low, FP_ZEROS);
    fp_ref with_sign = fp_compute(decoder, vector->bit_select, best.low, signs, fp_constant(decoder, FP_SIGN));
    return fp_word(fp_compute(decoder, vector->keep_nans_f32, with_sign, best.low, FP_ZEROS));
}

static struct fp_value compute(struct fp_decoder *decoder, const struct arithmetic *how, struct fp_value *inputs)
{
    if (how->operation >= MIN)
        return choose(decoder, how, inputs);
    unsigned bits = fp_working_bits(how->type);
    /* rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 look at the upper word only, and give only that. */
    bool is_coarse = bits == 64 && how->flushes;
    inputs[0].low = is_coarse ? FP_ZEROS : inputs[0].low;
    if (how->operation == RSQRT && bits == 64)
        inputs[0] = unary(decoder, decoder->vector->sqrt_f64, 64, inputs[0]);
    if (how->operation == RECIPROCAL || (how->operation == RSQRT && bits == 64)) {
        inputs[1] = inputs[0];
        inputs[0] = fp_wide_constant(decoder, bits == 64 ? fp_double_bits(1) : fp_float_bits(1));
    }
    struct fp_value result =
        fp_apply(decoder, handler_for(decoder->vector, how), bits, inputs[0], inputs[1], inputs[2]);
    fp_set_rounding(decoder, how->rounding);
    result.low = is_coarse ? FP_ZEROS : result.low;
    return result;
}

static struct arithmetic take_modifiers(struct fp_decoder *decoder)
{
    enum operation operation = decoder->variant;
    const char *types = operation <= FMA || operation >= MIN ? FP_FLOAT_TYPES
                        : operation <= RSQRT                 ? "f32 f64"
                        : operation <= LOG2                  ? "f32"
                                                             : "f32 f16 f16x2 bf16 bf16x2";
    struct arithmetic how = {operation, fp_take_type(decoder, types), .operand_count = 1};
    bool is_double = how.type.format == FP_F64, is_half = how.type.format > FP_F32;
    how.approximates = operation >= DIVIDE && operation <= TANH && fp_take(decoder, "approx");
    how.flushes = (!is_double || how.approximates) && fp_take(decoder, "ftz");
    if (operation <= SQRT && !how.approximates && !(operation == DIVIDE && fp_take(decoder, "full")))
        how.rounding = fp_take_or_first(decoder, is_half ? "rn" : "rn rz rm rp");
    if (operation <= DIVIDE || operation >= MIN)
        how.operand_count = operation == FMA || (operation >= MIN && fp_operand_count(decoder) == 4) ? 3 : 2;
    if (operation >= MIN && !is_double) {
        how.keeps_nans = fp_take(decoder, "NaN");
        how.xors_signs = fp_take(decoder, "xorsign");
        how.drops_signs = fp_take(decoder, "abs");
    }
    return how;
}

static void decode_arithmetic(struct fp_decoder *decoder)
{
    struct arithmetic how = take_modifiers(decoder);
    bool may_clamp = how.operation <= FMA && how.type.format != FP_F64;
    bool saturates = may_clamp && fp_take(decoder, "sat"), at_least_zero = may_clamp && fp_take(decoder, "relu");
    /* With a second type, all operands but the last are of that. */
    struct fp_type narrow = may_clamp && fp_has(decoder, "f16 bf16") ? fp_take_type(decoder, "f16 bf16") : how.type;
    struct fp_value results[2] = {FP_NOTHING, FP_NOTHING};
    for (unsigned element = 0; element < how.type.elements; element++) {
        struct fp_value inputs[3] = {FP_NOTHING, FP_NOTHING, FP_NOTHING};
        for (unsigned i = 0; i < how.operand_count; i++) {
            struct fp_type type = i + 1 < how.operand_count ? narrow : how.type;
            inputs[i] = fp_unpack_float(decoder, fp_read(decoder, 1 + i, type), type, element, how.flushes);
        }
        results[element] = compute(decoder, &how, inputs);
        if (saturates)
            results[element] = fp_saturate_float(decoder, results[element], 32);
        if (at_least_zero)
            results[element] = unary(decoder, decoder->vector->relu_f32, 32, results[element]);
    }
    fp_write(decoder, how.type, fp_pack_floats(decoder, results, how.type, how.flushes));
}

enum sign_change { NEGATE, ABSOLUTE, COPY_SIGN };

static void decode_sign(struct fp_decoder *decoder)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    struct fp_type type = fp_take_type(decoder, "f32 f64 f16 f16x2 bf16 bf16x2");
    struct fp_value source = fp_read(decoder, 1, type),
                    value = decoder->variant == COPY_SIGN ? fp_read(decoder, 2, type) : source;
    if (type.bits < 64 && fp_take(decoder, "ftz")) {
        struct fp_value elements[2] = {FP_NOTHING, FP_NOTHING};
        for (unsigned i = 0; i < type.elements; i++)
            elements[i] = fp_unpack_float(decoder, value, type, i, true);
        value = fp_pack_floats(decoder, elements, type, false);
    }
    uint32_t signs = type.bits == 16 ? 0x8000 : type.elements == 2 ? 0x80008000 : FP_SIGN;
    fp_ref *top = type.bits == 64 ? &value.high : &value.low;
    if (decoder->variant == COPY_SIGN)
        *top = fp_compute(decoder, vector->bit_select, *top, type.bits == 64 ? source.high : source.low,
                          fp_constant(decoder, signs));
    else
        *top = decoder->variant == NEGATE ? fp_with(decoder, vector->bit_xor, *top, signs)
                                          : fp_with(decoder, vector->bit_and, *top, ~signs);
    fp_write(decoder, type, value);
}

const struct fp_instruction fp_float_instructions[] = {
    {"add", decode_arithmetic, ADD, FP_FLOAT_TYPES},
    {"sub", decode_arithmetic, SUBTRACT, FP_FLOAT_TYPES},
    {"mul", decode_arithmetic, MULTIPLY, FP_FLOAT_TYPES},
    {"fma", decode_arithmetic, FMA, NULL},
    {"mad", decode_arithmetic, FMA, FP_FLOAT_TYPES},
    {"div", decode_arithmetic, DIVIDE, FP_FLOAT_TYPES},
    {"rcp", decode_arithmetic, RECIPROCAL, NULL},
    {"sqrt", decode_arithmetic, SQRT, NULL},
    {"rsqrt", decode_arithmetic, RSQRT, NULL},
    {"sin", decode_arithmetic, SIN, NULL},
    {"cos", decode_arithmetic, COS, NULL},
    {"lg2", decode_arithmetic, LOG2, NULL},
    {"ex2", decode_arithmetic, EXP2, NULL},
    {"tanh", decode_arithmetic, TANH, NULL},
    {"min", decode_arithmetic, MIN, FP_FLOAT_TYPES},
    {"max", decode_arithmetic, MAX, FP_FLOAT_TYPES},
    {"neg", decode_sign, NEGATE, FP_FLOAT_TYPES},
    {"abs", decode_sign, ABSOLUTE, FP_FLOAT_TYPES},
    {"copysign", decode_sign, COPY_SIGN, NULL},
    {0},
};
