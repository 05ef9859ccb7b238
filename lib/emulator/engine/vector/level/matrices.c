/* See vector/matrices.h. */
#include "lib/emulator/engine/vector/matrices.h"

#include "lib/emulator/engine/vector/level/fragments.h"
#include "lib/emulator/engine/vector/level/words.h"

#include <math.h>

/* The most elements in a row of K, with elements of a single bit and of more. */
enum { MOST_BITS = 256, MOST_ELEMENTS = 128 };

/* A tile is worked on in slices of as many rows as one of the processor's vectors holds. */
#if defined __AVX512F__
enum { SLICE_ROWS = 16 };
#elif defined __AVX2__
enum { SLICE_ROWS = 8 };
#else
enum { SLICE_ROWS = 4 };
#endif
enum { SLICES = FP_TILE_ROWS / SLICE_ROWS };

typedef float floats __attribute__((vector_size(SLICE_ROWS * sizeof(float)), may_alias));
typedef int32_t integers __attribute__((vector_size(SLICE_ROWS * sizeof(float)), may_alias));

/* A float with neither infinities nor NaNs, whose bits have been moved to the top of a word. */
FP_INLINE float finite_float(uint32_t top, unsigned exponent_bits, unsigned mantissa_bits)
{
    unsigned bias = (1U << (exponent_bits - 1)) - 1;
    uint32_t size = top << 1 >> (32 - exponent_bits - mantissa_bits);
    uint32_t subnormal = fp_float_bits((float)(int32_t)size / (float)(1U << (bias - 1 + mantissa_bits)));
    uint32_t normal = (size << (23 - mantissa_bits)) + ((127 - bias) << 23);
    return fp_as_float((top & FP_SIGN) | (size >> mantissa_bits ? normal : subnormal));
}

/* The element is in the highest bits of `top`. */
FP_INLINE float value_of(enum fp_element element, uint32_t top)
{
    switch (element) {
    case FP_ELEMENT_F16:
        return fp_as_float(f32_from_f16(top >> 16));
    case FP_ELEMENT_BF16:
        return fp_as_float(top & 0xffff0000);
    case FP_ELEMENT_TF32:
        return fp_as_float(top & 0xffffe000);
    case FP_ELEMENT_E4M3:
        return (top & 0x7f000000) == 0x7f000000 ? NAN : finite_float(top, 4, 3);
    case FP_ELEMENT_E5M2:
        return fp_as_float(f32_from_f16(top >> 24 << 8));
    case FP_ELEMENT_E2M3:
        return finite_float(top << 2, 2, 3);
    case FP_ELEMENT_E3M2:
        return finite_float(top << 2, 3, 2);
    case FP_ELEMENT_E2M1:
        return finite_float(top << 2, 2, 1);
    case FP_ELEMENT_PACKED_E2M1:
        return finite_float(top, 2, 1);
    case FP_ELEMENT_S8:
    case FP_ELEMENT_S4:
        return (float)((int32_t)top >> (32 - fp_element_bits(element)));
    case FP_ELEMENT_SIGN_BIT:
        return top & FP_SIGN ? -1.0F : 1.0F;
    default:
        return (float)(int32_t)(top >> (32 - fp_element_bits(element)));
    }
}

FP_INLINE void widen_as(enum fp_element element, const uint32_t *restrict words, size_t count, float *restrict values)
{
    unsigned bits = fp_element_bits(element);
    for (unsigned end = bits; end <= 32; end += bits)
        for (const uint32_t *word = words; word < words + count; word += FP_TILE_ROWS, values += FP_TILE_ROWS) {
#ifdef __AVX512F__
            if (element == FP_ELEMENT_F16) {
                __m512i halves = _mm512_srli_epi32(_mm512_loadu_si512(word), end - bits);
                _mm512_store_ps(values, _mm512_cvtph_ps(_mm512_cvtepi32_epi16(halves)));
                continue;
            }
#endif
#pragma GCC unroll 1
            for (unsigned i = 0; i < FP_TILE_ROWS; i++)
                values[i] = value_of(element, word[i] << (32 - end));
        }
}

/* The values come in planes: the first element of every word, then the second. `count` is a multiple of 16. */
static void widen(enum fp_element element, const uint32_t *words, size_t count, float *values)
{
    switch (element) {
#define AS(name)                                           \
    case FP_ELEMENT_##name:                                \
        widen_as(FP_ELEMENT_##name, words, count, values); \
        break
        AS(F16);
        AS(BF16);
        AS(TF32);
        AS(E4M3);
        AS(E5M2);
        AS(E2M3);
        AS(E3M2);
        AS(E2M1);
        AS(PACKED_E2M1);
        AS(U8);
        AS(S8);
        AS(U4);
        AS(S4);
        AS(B1);
        AS(SIGN_BIT);
#undef AS
    default:
        break;
    }
}

/* A slice of A and a group of B, widened. */
struct factors {
    const struct fp_product *product;
    const struct fp_tile *tile;
    unsigned first_row;
    const floats *a;
    const float *b;
    const uint32_t *b_scales;
    bool by_word;
};

FP_INLINE void add_products_as(const struct factors *factors, unsigned first, unsigned end, floats *sums, bool sparse,
                               size_t row_step, size_t word_step)
{
    size_t words = factors->product->words;
    unsigned bits = fp_element_bits(factors->product->a);
    floats held[FP_GROUP_ROWS];
    for (unsigned n = 0; n < FP_GROUP_ROWS; n++)
        held[n] = sums[n];
    for (unsigned word = first; word < end; word++) {
        const floats *a = factors->a + word * SLICES;
        const float *b = factors->b + word * word_step;
        for (unsigned shift = 0; shift < 32; shift += bits, a += words * SLICES, b += words * FP_GROUP_ROWS) {
            integers present = ~(integers){0};
            if (sparse)
                present = -(*(const integers *)&factors->tile->present[word].row[factors->first_row] >> shift & 1);
                /* What a sparse A lacks is not a zero, which would make a NaN of an infinity in B. */
#pragma GCC unroll 8
            for (unsigned n = 0; n < FP_GROUP_ROWS; n++)
                held[n] += (floats)((integers)(*a * b[n * row_step]) & present);
        }
    }
    for (unsigned n = 0; n < FP_GROUP_ROWS; n++)
        sums[n] = held[n];
}

/* Over some of the words along K. The commonest forms get loops of their own. */
static void add_products(const struct factors *factors, unsigned first, unsigned end, floats *sums)
{
    size_t words = factors->product->words;
    if (factors->product->sparse)
        add_products_as(factors, first, end, sums, true, factors->by_word ? 1 : words,
                        factors->by_word ? FP_GROUP_ROWS : 1);
    else if (factors->by_word)
        add_products_as(factors, first, end, sums, false, 1, FP_GROUP_ROWS);
    else if (words == FP_MOST_K_WORDS / 2)
        add_products_as(factors, first, end, sums, false, FP_MOST_K_WORDS / 2, 1);
    else
        add_products_as(factors, first, end, sums, false, words, 1);
}

/* A ue4m3 is an e4m3 without its sign. */
static double scale_of(const struct fp_product *product, uint32_t scales, unsigned block)
{
    return fabs(fp_float_value(product->scale_format, (uint8_t)(scales >> 8 * block)));
}

/* The product of two scales may lie outside the range of an f32. */
static void add_scaled_products(const struct factors *factors, floats *sums)
{
    const struct fp_product *product = factors->product;
    unsigned words = product->words / product->scale_blocks;
    for (unsigned block = 0; block < product->scale_blocks; block++) {
        floats parts[FP_GROUP_ROWS] = {0};
        double a_scales[SLICE_ROWS];
        add_products(factors, block * words, (block + 1) * words, parts);
        for (unsigned i = 0; i < SLICE_ROWS; i++)
            a_scales[i] = scale_of(product, factors->tile->scales[factors->first_row + i], block);
        for (unsigned n = 0; n < FP_GROUP_ROWS; n++) {
            double b_scale = scale_of(product, factors->b_scales[n], block);
            for (unsigned i = 0; i < SLICE_ROWS; i++)
                sums[n][i] = (float)(sums[n][i] + parts[n][i] * a_scales[i] * b_scale);
        }
    }
}

/* Sums of integers start from zero, and stay small enough to be exact. */
FP_INLINE void start_sums(const struct fp_product *product, const uint32_t *c, float weight, floats *sums)
{
    if (product->c == FP_ELEMENT_S32 || weight == 0) {
        *sums = (floats){0};
        return;
    }
    *sums = *(const floats *)c;
    if (product->c == FP_ELEMENT_F16)
#pragma GCC unroll 1
        for (unsigned i = 0; i < SLICE_ROWS; i++)
            ((float *)sums)[i] = fp_as_float(f32_from_f16(c[i]));
    *sums *= weight;
}

FP_INLINE void end_integer_sums(const struct fp_product *product, const floats *sums, const integers *c, integers *d)
{
    integers sum = __builtin_convertvector(*sums, integers);
    if (product->a == FP_ELEMENT_SIGN_BIT)
        sum = ((int32_t)product->words * 32 - sum) >> 1;
    for (unsigned i = 0; i < SLICE_ROWS; i++)
        (*d)[i] = (int32_t)((uint32_t)sum[i] + (uint32_t)(*c)[i]);
    if (!product->saturates)
        return;
    integers overflows = ((sum ^ *d) & (*c ^ *d)) >> 31;
    *d = (*d & ~overflows) | ((sum >> 31 ^ INT32_MAX) & overflows);
}

FP_INLINE void end_sums(const struct fp_product *product, const floats *sums, float weight, uint32_t frozen_rows,
                        uint32_t *d)
{
    integers result = *(const integers *)sums;
    if (product->d == FP_ELEMENT_F32) {
        integers is_nan = (result & INT32_MAX) > (int32_t)fp_float_bits(INFINITY);
        result = (result & ~is_nan) | (is_nan & (int32_t)FP_CANONICAL_NAN);
    } else if (product->d == FP_ELEMENT_F16) {
        uint32_t halves[SLICE_ROWS];
#pragma GCC unroll 1
        for (unsigned i = 0; i < SLICE_ROWS; i++)
            halves[i] = f16_from_f32(fp_float_bits(((const float *)sums)[i]));
        memcpy(&result, halves, sizeof result);
    } else {
        integers c = *(integers *)d & -(weight != 0);
        end_integer_sums(product, sums, &c, &result);
    }
    if (!frozen_rows)
        *(integers *)d = result;
    else
        FP_EACH_LANE (i, ~frozen_rows & ((1U << SLICE_ROWS) - 1))
            d[i] = (uint32_t)result[i];
}

/* `d` is the slice's part of the group's first column. */
FP_INLINE void multiply_slice(const struct factors *factors, uint32_t *d, size_t step, float weight)
{
    const struct fp_product product = *factors->product;
    uint32_t frozen_rows = (uint32_t)factors->tile->frozen_rows >> factors->first_row;
    floats sums[FP_GROUP_ROWS];
    for (unsigned n = 0; n < FP_GROUP_ROWS; n++)
        start_sums(&product, d + n * step, weight, &sums[n]);
    if (product.scale_blocks)
        add_scaled_products(factors, sums);
    else
        add_products(factors, 0, product.words, sums);
    for (unsigned n = 0; n < FP_GROUP_ROWS; n++)
        end_sums(&product, &sums[n], weight, frozen_rows, d + n * step);
}

static void multiply(const struct fp_product *product, const struct fp_tile *tiles, unsigned tile_count,
                     const struct fp_b_matrix *b, const struct fp_accumulators *d)
{
    _Alignas(64) floats a_values[FP_MOST_TILES * MOST_ELEMENTS * SLICES];
    _Alignas(64) float b_values[FP_GROUP_ROWS * MOST_BITS];
    size_t words = product->words, tile_size = words * 32 * SLICES >> __builtin_ctz(fp_element_bits(product->a));
    for (unsigned tile = 0; tile < tile_count; tile++)
        widen(product->a, (const uint32_t *)tiles[tile].words, words * FP_TILE_ROWS,
              (float *)(a_values + tile * tile_size));
    for (size_t i = 0; product->negates && i < tile_count * tile_size; i++)
        a_values[i] = -a_values[i];
    for (unsigned first = 0; first < b->rows; first += FP_GROUP_ROWS) {
        widen(product->b, b->words + first * words, words * FP_GROUP_ROWS, b_values);
        for (unsigned tile = 0; tile < tile_count; tile++)
            for (unsigned slice = 0; slice < SLICES; slice++) {
                struct factors factors = {product,
                                          &tiles[tile],
                                          slice * SLICE_ROWS,
                                          a_values + tile * tile_size + slice,
                                          b_values,
                                          product->scale_blocks ? b->scales + first : NULL,
                                          b->by_word};
                struct fp_column *column = d->columns + tile * d->tile_step + first * d->column_step;
                multiply_slice(&factors, column->row + factors.first_row, d->column_step * FP_TILE_ROWS, d->weight);
            }
    }
}

const struct fp_matrix_functions FP_AT_LEVEL(matrices) = {multiply, gather_quads, scatter_quads, transpose};
