#include "lib/emulator/engine/code/floats.h"

#include <math.h>

enum specials { HAS_INFINITIES, HAS_ONE_NAN, ALL_FINITE };

static const struct layout {
    uint8_t exponent_bits, mantissa_bits;
    uint8_t specials;
    uint8_t padding; /* unused bits below it */
} layouts[] = {
    [FP_F32] = {8, 23, HAS_INFINITIES, 0}, [FP_TF32] = {8, 10, HAS_INFINITIES, 13},
    [FP_F16] = {5, 10, HAS_INFINITIES, 0}, [FP_BF16] = {8, 7, HAS_INFINITIES, 0},
    [FP_E4M3] = {4, 3, HAS_ONE_NAN, 0},    [FP_E5M2] = {5, 2, HAS_INFINITIES, 0},
    [FP_E2M3] = {2, 3, ALL_FINITE, 0},     [FP_E3M2] = {3, 2, ALL_FINITE, 0},
    [FP_E2M1] = {2, 1, ALL_FINITE, 0},
};

/* A ue8m0 is an exponent alone: it has no sign and no zero. */
enum { UE8M0_BIAS = 127, UE8M0_NAN = 255, DOUBLE_MANTISSA_BITS = 52, DOUBLE_BIAS = 1023 };

static uint32_t sign_bit(const struct layout *layout)
{
    return 1U << (layout->exponent_bits + layout->mantissa_bits);
}

static uint32_t largest_finite(const struct layout *layout)
{
    uint32_t specials =
        layout->specials == HAS_INFINITIES ? 1U << layout->mantissa_bits : layout->specials == HAS_ONE_NAN;
    return sign_bit(layout) - 1 - specials;
}

static int least_exponent(const struct layout *layout)
{
    return 2 - (1 << (layout->exponent_bits - 1));
}

static double power_of_two(int exponent)
{
    return fp_as_double((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_MANTISSA_BITS);
}

static int exponent_of(double size)
{
    return (int)(fp_double_bits(size) >> DOUBLE_MANTISSA_BITS) - DOUBLE_BIAS;
}

double fp_float_value(enum fp_float_format format, uint64_t bits)
{
    if (format == FP_F64)
        return fp_as_double(bits);
    if (format == FP_UE8M0)
        return (uint8_t)bits == UE8M0_NAN ? NAN : power_of_two((uint8_t)bits - UE8M0_BIAS);
    const struct layout *layout = &layouts[format];
    uint32_t code = (uint32_t)bits >> layout->padding, size = code & (sign_bit(layout) - 1);
    uint32_t steps = size >> layout->mantissa_bits;
    steps -= steps > 0;
    double value = (size - (steps << layout->mantissa_bits)) *
                   power_of_two(least_exponent(layout) + (int)steps - layout->mantissa_bits);
    if (size > largest_finite(layout))
        value = layout->specials == HAS_INFINITIES && size == largest_finite(layout) + 1 ? INFINITY : NAN;
    return code & sign_bit(layout) ? -value : value;
}

static uint32_t round_exponent(double value, enum fp_rounding rounding, enum fp_overflow overflow)
{
    if (isnan(value))
        return UE8M0_NAN;
    double size = fmin(fmax(fabs(value), power_of_two(-UE8M0_BIAS)), power_of_two(UE8M0_NAN - UE8M0_BIAS));
    int exponent = exponent_of(size);
    uint32_t code = (uint32_t)(exponent + UE8M0_BIAS) + (rounding == FP_UPWARD && size > power_of_two(exponent));
    return code - (code == UE8M0_NAN && overflow == FP_TO_LARGEST);
}

/* Counts units in the last place, so a carry into the exponent needs no care. */
static uint64_t round_size(const struct layout *layout, double size, enum fp_rounding rounding, bool away)
{
    int exponent = exponent_of(size) < least_exponent(layout) ? least_exponent(layout) : exponent_of(size);
    double units = size * power_of_two(layout->mantissa_bits - exponent);
    uint64_t whole = (uint64_t)units;
    double rest = units - (double)whole;
    if (rounding == FP_TO_NEAREST)
        whole += rest > 0.5 || (rest == 0.5 && whole & 1);
    else
        whole += rounding == FP_TIES_AWAY ? rest >= 0.5 : away && rest > 0;
    return whole + ((uint64_t)(exponent - least_exponent(layout)) << layout->mantissa_bits);
}

uint32_t fp_round_float(enum fp_float_format format, double value, enum fp_rounding rounding, enum fp_overflow overflow)
{
    if (format == FP_UE8M0)
        return round_exponent(value, rounding, overflow);
    const struct layout *layout = &layouts[format];
    if (isnan(value))
        return (sign_bit(layout) - 1) << layout->padding;
    bool negative = signbit(value), away = rounding == (negative ? FP_DOWNWARD : FP_UPWARD);
    bool reaches_infinity = layout->specials == HAS_INFINITIES && overflow == FP_TO_INFINITY &&
                            (isinf(value) || away || rounding == FP_TO_NEAREST || rounding == FP_TIES_AWAY);
    uint64_t size = round_size(layout, fmin(fabs(value), 0x1p200), rounding, away);
    uint32_t limit = largest_finite(layout) + reaches_infinity;
    return ((negative ? sign_bit(layout) : 0) | (size < limit ? (uint32_t)size : limit)) << layout->padding;
}
