/* What the expressions of operations.h may use. Each works on one lane, and has no branch that a vector could not take.
 */
#ifndef FP_LIB_EMULATOR_ENGINE_VECTOR_LEVEL_WORDS_H
#define FP_LIB_EMULATOR_ENGINE_VECTOR_LEVEL_WORDS_H
#include "lib/emulator/engine/code/floats.h"
#include "lib/emulator/engine/vector/level/simd.h"

#include <math.h>

/* A word as a signed integer or a float, and 64 bits as a double. */
#define S(word) ((int32_t)(word))
#define F(word) fp_as_float(word)
#define D(bits) fp_as_double(bits)
/* A result as bits. A GPU gives one NaN for all in single precision. */
#define R(result) fp_canonical_bits(result)
#define RD(result) fp_double_bits(result)

FP_INLINE uint32_t is_nan(uint32_t word)
{
    return (word & ~FP_SIGN) > 0x7f800000;
}

FP_INLINE uint32_t high_unsigned(uint32_t a, uint32_t b)
{
    return (uint32_t)((uint64_t)a * b >> 32);
}

FP_INLINE uint32_t high_signed(uint32_t a, uint32_t b)
{
    return (uint32_t)((int64_t)S(a) * S(b) >> 32);
}

/* A double holds the quotient of two words closely enough to truncate it, and there are vectors of those. */
FP_INLINE uint32_t divide_signed(uint32_t a, uint32_t b)
{
    uint32_t quotient = (uint32_t)(int32_t)((double)S(a) / S(b + 1 <= 1 ? 1 : b));
    return !b ? UINT32_MAX : b == UINT32_MAX ? -a : quotient;
}

FP_INLINE uint32_t saturate(int64_t value)
{
    return (uint32_t)FP_MAX(FP_MIN(value, INT32_MAX), INT32_MIN);
}

/* PTX's shifts do not wrap their amount. */
FP_INLINE uint32_t shift_left(uint32_t word, uint32_t amount)
{
    return amount < 32 ? word << (amount & 31) : 0;
}

FP_INLINE uint32_t shift_right(uint32_t word, uint32_t amount)
{
    return amount < 32 ? word >> (amount & 31) : 0;
}

FP_INLINE uint32_t shift_signed(uint32_t word, uint32_t amount)
{
    return (uint32_t)(S(word) >> FP_MIN(amount, 31));
}

FP_INLINE uint32_t count_ones(uint32_t word)
{
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    word = (word + (word >> 4)) & 0x0f0f0f0f;
    word += word >> 8;
    return (word + (word >> 16)) & 63;
}

FP_INLINE uint32_t reverse_bits(uint32_t word)
{
    word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
    word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
    return __builtin_bswap32((word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f));
}

/* The selector's low three bits pick one of eight bytes, and its fourth asks for copies of that byte's sign. */
FP_INLINE uint32_t pick_byte(uint32_t a, uint32_t b, uint32_t selector)
{
    uint32_t byte = (selector & 4 ? b : a) >> (selector & 3) * 8 & 255;
    return selector & 8 ? -(byte >> 7) & 255 : byte;
}

FP_INLINE uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selectors)
{
    return pick_byte(a, b, selectors) | pick_byte(a, b, selectors >> 4) << 8 | pick_byte(a, b, selectors >> 8) << 16 |
           pick_byte(a, b, selectors >> 12) << 24;
}

FP_INLINE uint32_t choose_bits(uint32_t by, uint32_t if_set, uint32_t if_clear)
{
    return (by & if_set) | (~by & if_clear);
}

/* Bit 2a + b of the table is the result for the bits a and b. */
FP_INLINE uint32_t look_up_pair(uint32_t a, uint32_t b, uint32_t table)
{
    return choose_bits(a, choose_bits(b, -(table >> 3 & 1), -(table >> 2 & 1)),
                       choose_bits(b, -(table >> 1 & 1), -(table & 1)));
}

FP_INLINE uint32_t look_up_bits(uint32_t a, uint32_t b, uint32_t c, uint32_t table)
{
    return choose_bits(a, look_up_pair(b, c, table >> 4), look_up_pair(b, c, table));
}

FP_INLINE uint32_t byte_product(uint32_t a, uint32_t b, uint32_t signs)
{
    uint32_t a_bias = signs & FP_FIRST_SIGNED ? 128 : 0, b_bias = signs & FP_SECOND_SIGNED ? 128 : 0;
    return (((a & 255) ^ a_bias) - a_bias) * (((b & 255) ^ b_bias) - b_bias);
}

FP_INLINE uint32_t dot_bytes(uint32_t a, uint32_t b, uint32_t signs)
{
    return byte_product(a, b, signs) + byte_product(a >> 8, b >> 8, signs) + byte_product(a >> 16, b >> 16, signs) +
           byte_product(a >> 24, b >> 24, signs);
}

/* For numbers that came from 16 bits. An inexact result gets an odd last bit, so that rounding it to 16 bits gives what
 * rounding the exact one would. */
FP_INLINE float fma_to_odd(float a, float b, float c)
{
    double product = (double)a * b, sum = product + c, part = sum - product;
    double error = (product - (sum - part)) + (c - part);
    float near = (float)sum;
    double rest = (sum - near) + error;
    uint32_t bits = fp_float_bits(near);
    uint32_t moves = (__builtin_fabs(rest) > 0) & (__builtin_fabsf(near) < INFINITY) & ~bits & 1;
    return F(bits + ((rest < 0) == (S(bits) < 0) ? moves : -moves));
}

FP_INLINE uint32_t f32_from_f16(uint32_t half)
{
    uint32_t size = half & 0x7fff, sign = (half & 0x8000) << 16;
    uint32_t finite = size < 0x400 ? fp_float_bits((float)S(size) * 0x1p-24F) : (size << 13) + 0x38000000;
    return size > 0x7c00 ? FP_CANONICAL_NAN : sign | (size == 0x7c00 ? 0x7f800000 : finite);
}

/* Adding one half leaves a subnormal result, rounded, in the low bits. */
FP_INLINE uint32_t f16_from_f32(uint32_t word)
{
    uint32_t size = word & ~FP_SIGN, normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
    uint32_t finite = size < 0x38800000 ? fp_float_bits(F(size) + 0.5F) - 0x3f000000 : normal;
    return is_nan(word) ? FP_CANONICAL_NAN >> 16 : (word >> 16 & 0x8000) | FP_MIN(finite, 0x7c00);
}

FP_INLINE uint32_t s32_from_f32(float value)
{
    bool fits = __builtin_fabsf(value) < 0x1p31F;
    uint32_t truncated = (uint32_t)(int32_t)(fits ? value : 0);
    return value >= 0x1p31F ? INT32_MAX : value <= -0x1p31F ? FP_SIGN : truncated;
}

#endif
